// Compiles each program once for a device, and keeps it in memory and on disk.

#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "backends/program.h"

namespace quern {

// A file is named by the SHA-256 of the compiler's identity, the defines and the source, and starts
// with the SHA-256 of its binary. One that is damaged, or that the driver refuses, is rebuilt. Any
// number of caches and processes may share a folder, and a folder that cannot be written only costs
// compile time. Thread-safe; callers that ask for the same program share one compilation.
class ProgramCache {
 public:
  struct Options {
    std::filesystem::path folder;  // Empty for no disk cache.
    // Past either limit, the least recently used entries go.
    size_t max_loaded_programs = 256;
    uintmax_t max_disk_bytes = uintmax_t{512} << 20;
  };

  struct Counters {
    std::atomic<uint64_t> memory_hits;
    std::atomic<uint64_t> disk_hits;
    std::atomic<uint64_t> compilations;
  };

  ProgramCache(std::unique_ptr<Compiler> compiler, Options options);

  ~ProgramCache();

  // A compiler cannot be interrupted, so one thread in the background runs it while callers yield.
  absl::StatusOr<std::shared_ptr<Program>> Get(const ProgramSource& source);
  // Null if the program is not ready by the deadline. It is then built in the background.
  absl::StatusOr<std::shared_ptr<Program>> GetBy(absl::Time deadline, const ProgramSource& source);

  const Counters& counters() const { return counters_; }

 private:
  // The cache's mutex guards its fields.
  struct Entry {
    absl::StatusOr<std::shared_ptr<Program>> program = nullptr;  // Null until it is built.
    uint64_t last_use = 0;
    bool is_queued = false;  // Or being built.
    bool is_wanted_later = false;
    size_t waiters = 0;
  };

  std::shared_ptr<Entry> FindOrAddEntry(const std::string& text)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::filesystem::path PathOf(const std::string& text) const;
  // Null unless the disk has it.
  std::shared_ptr<Program> Load(const std::string& text);
  absl::StatusOr<std::shared_ptr<Program>> Compile(const std::string& text);
  void CompileQueued();

  const std::unique_ptr<Compiler> compiler_;
  const Options options_;
  Counters counters_;

  std::mutex mutex_;
  std::condition_variable queue_changed_;
  absl::flat_hash_map<std::string, std::shared_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t uses_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<std::pair<std::shared_ptr<Entry>, std::string>> queue_ ABSL_GUARDED_BY(mutex_);
  bool is_closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread compiling_;  // Starts when it is first needed.
};

}  // namespace quern
