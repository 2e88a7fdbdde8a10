#include "clients/cli/load_generator.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::cli {

void LoadGenerator::Run(double seconds) {
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return Seconds(std::chrono::steady_clock::now() - start).count(); };
  std::atomic<size_t> next_call = 0;
  std::mutex recording;

  const auto keep_calling = [&] {
    Caller call = make_caller_();
    while (true) {
      const double due = options_.rate > 0 ? next_call++ / options_.rate : elapsed();
      if (std::max(due, elapsed()) >= seconds) return;
      std::this_thread::sleep_for(Seconds(due - elapsed()));
      const absl::Status status = call();
      const double latency = elapsed() - due;
      const std::scoped_lock lock(recording);
      if (status.ok()) {
        latencies_.push_back(latency);
      } else {
        ++failures_[absl::StrCat(absl::StatusCodeToString(status.code()), "/", ReasonOf(status))];
      }
    }
  };
  {
    std::vector<std::jthread> threads(options_.concurrency);
    for (std::jthread& thread : threads) thread = std::jthread(keep_calling);
  }
  seconds_ += std::max(seconds, elapsed());
  std::ranges::sort(latencies_);
}

double LoadGenerator::Percentile(double share) const {
  return latencies_.empty() ? 0 : latencies_[std::ceil(share * latencies_.size()) - 1];
}

}  // namespace quern::cli
