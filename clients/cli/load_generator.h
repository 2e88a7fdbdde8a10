// Makes one kind of call over and over for `quern load`, and keeps the statistics.

#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"

namespace quern::cli {

class LoadGenerator {
 public:
  using Caller = absl::AnyInvocable<absl::Status()>;

  struct Options {
    size_t concurrency = 1;
    // Calls a second, or 0 for each caller to go on as soon as it has an answer. With a rate, a
    // call is timed from when it was due, so a stall counts against every call that it delayed.
    double rate = 0;
  };

  // Each thread makes one caller.
  LoadGenerator(std::function<Caller()> make_caller, Options options)
      : make_caller_(std::move(make_caller)), options_(options) {}

  // Connects, compiles and so on, without counting. Fails if that call does.
  absl::Status WarmUp() { return make_caller_()(); }

  // Adds to what earlier runs found.
  void Run(double seconds);

  // These are of the calls that succeeded.
  size_t calls() const { return latencies_.size(); }
  double calls_per_second() const { return calls() / seconds_; }
  // In seconds; `share` is 0.5 for the median.
  double Percentile(double share) const;

  // By status code and reason.
  const std::map<std::string, size_t>& failures() const { return failures_; }

 private:
  const std::function<Caller()> make_caller_;
  const Options options_;
  double seconds_ = 0;
  std::vector<float> latencies_;  // Ascending.
  std::map<std::string, size_t> failures_;
};

}  // namespace quern::cli
