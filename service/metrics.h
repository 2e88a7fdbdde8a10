#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "service/runtime.h"

namespace quern::service {

// Prometheus metrics. No label ever holds a user's text. Thread-safe.
class Metrics {
 public:
  explicit Metrics(const Runtime& runtime);
  ~Metrics();

  // Serves /metrics on HOST:PORT, where port 0 picks a free one. Returns the port.
  absl::StatusOr<int> Listen(const std::string& address);

  void CountCall(std::string_view method, absl::StatusCode code);
  void ObserveTask(std::string_view method, const Device& device, const Timing& timing);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quern::service
