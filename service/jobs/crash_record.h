// Records which job was running when the daemon crashed.

#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"

namespace quern::service {

// Tells a daemon what the one before it died of, so that a job which keeps killing daemons can be
// told from one that was merely running when an operator or a power cut struck.
//
// A fatal signal or a lost device is noted in a file as it happens. The kernel's out-of-memory
// killer gives no such chance, so the file also holds its count of kills. A process has at most
// one.
class CrashRecord {
 public:
  // What a thread does, while this lives. A crash on any other thread counts against every job that
  // is running.
  class Scope {
   public:
    static constexpr int64_t kNoJob = -1;

    explicit Scope(int64_t job);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    std::vector<char> signal_stack_;  // So that a job's stack overflow is noted too.
  };

  // Reads and clears the folder's record, and starts to catch fatal signals.
  static absl::StatusOr<std::unique_ptr<CrashRecord>> Open(
      const std::filesystem::path& folder, std::filesystem::path kernel_counters = "/proc/vmstat");
  ~CrashRecord();

  // Whether the last daemon died of this job.
  bool Blames(int64_t job, bool was_running) const;

  // For a job that broke a device, which the daemon will not survive.
  static void Blame(int64_t job);

  // Called every second or so, so that other processes' kills before then are not counted.
  void Refresh();

 private:
  explicit CrashRecord(std::filesystem::path kernel_counters)
      : kernel_counters_(std::move(kernel_counters)) {}

  int64_t CountMemoryKills() const;

  const std::filesystem::path kernel_counters_;
  int64_t last_culprit_ = Scope::kNoJob;
  int64_t memory_kills_ = 0;
};

}  // namespace quern::service
