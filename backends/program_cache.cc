#include "backends/program_cache.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/work_context.h"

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
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  queue_changed_.notify_all();
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::Get(const ProgramSource& source) {
  return GetBy(absl::InfiniteFuture(), source);
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::GetBy(absl::Time deadline,
                                                             const ProgramSource& source) {
  constexpr absl::Duration kYieldInterval = absl::Milliseconds(5);
  const std::string text = TextOf(source);
  std::unique_lock looking(mutex_);
  const std::shared_ptr<Entry> entry = FindOrAddEntry(text);
  if (entry->program.ok() && *entry->program != nullptr) {
    ++counters_.memory_hits;
    return entry->program;
  }
  ++entry->waiters;
  const bool was_queued = entry->is_queued;
  looking.unlock();
  const absl::Cleanup stop_waiting = [&] {
    const std::scoped_lock lock(mutex_);
    --entry->waiters;
  };

  // Loading is quick, so it does not wait behind the compiler.
  std::shared_ptr<Program> stored = was_queued ? nullptr : Load(text);
  {
    const std::scoped_lock lock(mutex_);
    const bool is_ready = entry->program.ok() && *entry->program != nullptr;
    if (is_ready || entry->is_queued) ++counters_.memory_hits;
    if (is_ready) return entry->program;
    if (stored != nullptr && !entry->is_queued) {
      ++counters_.disk_hits;
      return entry->program = std::move(stored);
    }
    if (deadline != absl::InfiniteFuture()) {
      if (queue_.size() >= options_.max_loaded_programs) return nullptr;
      entry->is_wanted_later = true;
    }
    if (!entry->is_queued) {
      if (!compiling_.joinable()) compiling_ = std::jthread(&ProgramCache::CompileQueued, this);
      queue_.emplace_back(entry, text);
      entry->is_queued = true;
      queue_changed_.notify_all();
    }
  }
  const auto is_built = [&] { return !entry->is_queued; };
  while (true) {
    YieldWhileWaiting();
    const absl::Time next = std::min(deadline, absl::Now() + kYieldInterval);
    std::unique_lock lock(mutex_);
    if (queue_changed_.wait_until(lock, absl::ToChronoTime(std::max(next, absl::Now())),
                                  is_built) ||
        next == deadline) {
      return entry->program;
    }
  }
}

void ProgramCache::CompileQueued() {
  std::unique_lock lock(mutex_);
  while (true) {
    queue_changed_.wait(lock, [&] { return is_closing_ || !queue_.empty(); });
    if (is_closing_) return;
    // Those that somebody is waiting for come first.
    auto next = std::ranges::find_if(queue_, [](const auto& it) { return it.first->waiters > 0; });
    if (next == queue_.end()) next = queue_.begin();
    const auto [entry, text] = std::move(*next);
    queue_.erase(next);
    if (entry->waiters > 0 || entry->is_wanted_later) {
      lock.unlock();
      std::shared_ptr<Program> program;
      const absl::Status status = CatchExceptions([&]() -> absl::Status {
        ASSIGN_OR_RETURN(program, Compile(text));
        return absl::OkStatus();
      });
      lock.lock();
      entry->program = program;
      if (!status.ok()) entry->program = status;
    }
    entry->is_queued = false;
    queue_changed_.notify_all();
  }
}

std::shared_ptr<ProgramCache::Entry> ProgramCache::FindOrAddEntry(const std::string& text) {
  const Uninterruptible shared_by_all;
  if (entries_.size() >= options_.max_loaded_programs && !entries_.contains(text)) {
    entries_.erase(std::ranges::min_element(
        entries_, {}, [](const auto& item) { return item.second->last_use; }));
  }
  std::shared_ptr<Entry>& entry = entries_[text];
  if (!entry) entry = std::make_shared<Entry>();
  entry->last_use = ++uses_;
  return entry;
}

fs::path ProgramCache::PathOf(const std::string& text) const {
  const std::string key = Sha256(Sha256(compiler_->Identity()) + text);
  return options_.folder / absl::StrCat(absl::BytesToHexString(key), kExtension);
}

std::shared_ptr<Program> ProgramCache::Load(const std::string& text) {
  if (options_.folder.empty()) return nullptr;
  const Uninterruptible in_driver;
  const std::optional<std::string> stored = ReadIntact(PathOf(text));
  return stored ? compiler_->Load(*stored).value_or(nullptr) : nullptr;
}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::Compile(const std::string& text) {
  ASSIGN_OR_RETURN(const std::string binary, compiler_->Compile(text));
  ++counters_.compilations;
  if (!options_.folder.empty()) {
    WriteAtomically(PathOf(text), binary);
    Prune(options_.folder, options_.max_disk_bytes);
  }
  return compiler_->Load(binary);
}

}  // namespace quern
