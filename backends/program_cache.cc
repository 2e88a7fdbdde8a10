#include "backends/program_cache.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "base/status_macros.h"

namespace quern {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".quern-program";

std::optional<std::string> ReadIntact(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string digest(kSha256Bytes, '\0');
  if (!file.read(digest.data(), kSha256Bytes)) return std::nullopt;
  std::string binary(std::istreambuf_iterator<char>(file), {});
  if (Sha256(binary) != digest) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return binary;
}

void WriteAtomically(const fs::path& path, std::string_view binary) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft = absl::StrCat(path.string(), ".", ::syscall(SYS_gettid));
  std::ofstream file(draft, std::ios::binary);
  file << Sha256(binary) << binary;
  file.close();
  if (file) fs::rename(draft, path, error);
  if (!file || error) {
    LOG_FIRST_N(WARNING, 1) << "cannot write the program cache in " << path.parent_path();
    fs::remove(draft, error);
  }
}

void Prune(const fs::path& folder, uintmax_t max_bytes) {
  std::error_code ignored;  // Another process may be pruning too.
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == kExtension) {
      files.emplace_back(entry.last_write_time(ignored), entry.path());
    }
  }
  std::ranges::sort(files, std::greater());
  uintmax_t bytes = 0;
  for (const auto& [time, path] : files) {
    std::error_code gone;
    if (const uintmax_t size = fs::file_size(path, gone); !gone) bytes += size;
    if (bytes > max_bytes) fs::remove(path, ignored);
  }
}

std::string TextOf(const ProgramSource& source) {
  std::string text;
  for (const auto& [name, value] : source.defines) {
    absl::StrAppend(&text, "#define ", name, " ", value, "\n");
  }
  return text + source.text;
}

}  // namespace

ProgramCache::ProgramCache(std::unique_ptr<Compiler> compiler, Options options)
    : compiler_(std::move(compiler)), options_(std::move(options)) {}

ProgramCache::~ProgramCache() {
  const absl::MutexLock lock(mutex_);
  is_closing_ = true;
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::Get(const ProgramSource& source) {
  const std::string text = TextOf(source);
  return Build(*FindOrAddEntry(text), text);
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::GetBy(absl::Time deadline,
                                                             const ProgramSource& source) {
  const std::string text = TextOf(source);
  const std::shared_ptr<Entry> entry = FindOrAddEntry(text);
  {
    const absl::MutexLock lock(mutex_);
    if (!entry->is_attempted && !entry->is_ordered &&
        orders_.size() < options_.max_loaded_programs) {
      entry->is_ordered = true;
      orders_.emplace_back(entry, text);
      if (!builder_.joinable()) builder_ = std::jthread(&ProgramCache::BuildOrders, this);
    }
    if (!mutex_.AwaitWithDeadline(absl::Condition(&entry->is_attempted), deadline)) return nullptr;
  }
  return Build(*entry, text);
}

void ProgramCache::BuildOrders() {
  const auto is_wanted = [&]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    return is_closing_ || !orders_.empty();
  };
  while (true) {
    absl::ReleasableMutexLock lock(mutex_, absl::Condition(&is_wanted));
    if (is_closing_) return;
    const auto [entry, text] = std::move(orders_.front());
    orders_.pop_front();
    lock.Release();
    Build(*entry, text).IgnoreError();  // The next caller meets the same failure.
  }
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::Build(Entry& entry,
                                                             const std::string& text) {
  const absl::MutexLock building(entry.building);
  if (entry.program) {
    ++counters_.memory_hits;
    return entry.program;
  }
  const absl::StatusOr<std::shared_ptr<Program>> program = LoadOrCompile(text);
  entry.program = program.value_or(nullptr);
  const absl::MutexLock lock(mutex_);
  entry.is_attempted = true;
  return program;
}

std::shared_ptr<ProgramCache::Entry> ProgramCache::FindOrAddEntry(const std::string& text) {
  const absl::MutexLock lock(mutex_);
  if (entries_.size() >= options_.max_loaded_programs && !entries_.contains(text)) {
    entries_.erase(std::ranges::min_element(
        entries_, {}, [](const auto& item) { return item.second->last_use; }));
  }
  std::shared_ptr<Entry>& entry = entries_[text];
  if (!entry) entry = std::make_shared<Entry>();
  entry->last_use = ++uses_;
  return entry;
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::LoadOrCompile(const std::string& text) {
  const bool uses_disk = !options_.folder.empty();
  const std::string key = Sha256(Sha256(compiler_->Identity()) + text);
  const fs::path path = options_.folder / absl::StrCat(absl::BytesToHexString(key), kExtension);

  if (const std::optional<std::string> stored = uses_disk ? ReadIntact(path) : std::nullopt) {
    if (absl::StatusOr<std::shared_ptr<Program>> program = compiler_->Load(*stored); program.ok()) {
      ++counters_.disk_hits;
      return program;
    }
  }
  ASSIGN_OR_RETURN(const std::string binary, compiler_->Compile(text));
  ++counters_.compilations;
  if (uses_disk) {
    WriteAtomically(path, binary);
    Prune(options_.folder, options_.max_disk_bytes);
  }
  return compiler_->Load(binary);
}

}  // namespace quern
