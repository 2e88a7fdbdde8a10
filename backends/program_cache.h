#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/program.h"

namespace quern {

// Compiles each program once for a device, and keeps it in memory and on disk.
//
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

  absl::StatusOr<std::shared_ptr<Program>> Get(const ProgramSource& source);
  // Null if the program is not ready by the deadline. It is then built in the background.
  absl::StatusOr<std::shared_ptr<Program>> GetBy(absl::Time deadline, const ProgramSource& source);

  const Counters& counters() const { return counters_; }

 private:
  struct Entry {
    absl::Mutex building;
    std::shared_ptr<Program> program ABSL_GUARDED_BY(building);
    // These are guarded by the cache's mutex.
    uint64_t last_use = 0;
    bool is_ordered = false;
    bool is_attempted = false;
  };

  std::shared_ptr<Entry> FindOrAddEntry(const std::string& text);
  absl::StatusOr<std::shared_ptr<Program>> Build(Entry& entry, const std::string& text);
  absl::StatusOr<std::shared_ptr<Program>> LoadOrCompile(const std::string& text);
  void BuildOrders();

  const std::unique_ptr<Compiler> compiler_;
  const Options options_;
  Counters counters_;

  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<Entry>> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t uses_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<std::pair<std::shared_ptr<Entry>, std::string>> orders_ ABSL_GUARDED_BY(mutex_);
  bool is_closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread builder_;  // Starts with the first order.
};

}  // namespace quern
