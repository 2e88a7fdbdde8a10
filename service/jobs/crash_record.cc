#include "service/jobs/crash_record.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <string>

namespace quern::service {
namespace {

constexpr int64_t kAnyRunningJob = 0;
constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

// The file is two int64_t, and never grows, so it can be written on a full disk.
enum Field : uint8_t { kCulprit, kMemoryKills };

std::atomic<int> record_file = -1;
std::atomic_flag has_blamed;
thread_local int64_t this_threads_job = kAnyRunningJob;
std::array<struct sigaction, NSIG> earlier_handlers;

void WriteField(Field field, int64_t value) {
  [[maybe_unused]] const ssize_t best_effort =
      pwrite(record_file, &value, sizeof value, field * sizeof value);
}

int64_t ReadField(Field field, int64_t otherwise) {
  int64_t value = 0;
  return pread(record_file, &value, sizeof value, field * sizeof value) > 0 ? value : otherwise;
}

void OnFatalSignal(int signal) {
  CrashRecord::Blame(this_threads_job);
  sigaction(signal, &earlier_handlers[signal], nullptr);
  raise(signal);
}

}  // namespace

CrashRecord::Scope::Scope(int64_t job) {
  this_threads_job = job;
  if (job == kNoJob) return;
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (stack.ss_flags != SS_DISABLE) return;
  signal_stack_.resize(size_t{64} << 10);
  stack = {.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
  sigaltstack(&stack, nullptr);
}

CrashRecord::Scope::~Scope() {
  this_threads_job = kAnyRunningJob;
  const stack_t none{.ss_flags = SS_DISABLE};
  if (!signal_stack_.empty()) sigaltstack(&none, nullptr);
}

absl::StatusOr<std::unique_ptr<CrashRecord>> CrashRecord::Open(
    const std::filesystem::path& folder, std::filesystem::path kernel_counters) {
  const std::filesystem::path path = folder / "last-crash";
  record_file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (record_file < 0) return absl::ErrnoToStatus(errno, "cannot open " + path.string());

  std::unique_ptr<CrashRecord> record(new CrashRecord(std::move(kernel_counters)));
  record->memory_kills_ = record->CountMemoryKills();
  record->last_culprit_ = ReadField(kCulprit, Scope::kNoJob);
  if (record->last_culprit_ == Scope::kNoJob &&
      record->memory_kills_ > ReadField(kMemoryKills, INT64_MAX)) {
    record->last_culprit_ = kAnyRunningJob;
  }
  WriteField(kCulprit, Scope::kNoJob);
  WriteField(kMemoryKills, record->memory_kills_);
  has_blamed.clear();

  struct sigaction action = {};
  action.sa_handler = OnFatalSignal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : kFatalSignals) sigaction(signal, &action, &earlier_handlers[signal]);
  return record;
}

CrashRecord::~CrashRecord() {
  for (const int signal : kFatalSignals) sigaction(signal, &earlier_handlers[signal], nullptr);
  close(record_file.exchange(-1));
}

bool CrashRecord::Blames(int64_t job, bool was_running) const {
  return last_culprit_ == job || (last_culprit_ == kAnyRunningJob && was_running);
}

void CrashRecord::Blame(int64_t job) {
  if (!has_blamed.test_and_set()) WriteField(kCulprit, job);
}

void CrashRecord::Refresh() {
  const int64_t kills = CountMemoryKills();
  if (std::exchange(memory_kills_, kills) != kills) WriteField(kMemoryKills, kills);
}

int64_t CrashRecord::CountMemoryKills() const {
  std::ifstream counters(kernel_counters_);
  int64_t count = 0;
  for (std::string name; counters >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

}  // namespace quern::service
