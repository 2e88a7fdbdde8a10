#include "tests/reference/collatz.h"

#include "benchmarks/workloads.h"
#include "kernels/collatz/engine.h"

namespace quern::benchmarks {
namespace {

using collatz::Engine;
using collatz::Range;
using collatz::Record;
using collatz::u128;

constexpr Range From(int first_bits, int length_bits) {
  return {u128{1} << first_bits, (u128{1} << first_bits) + (u128{1} << length_bits) - 1};
}

Range Around(const mpz_class& n, const Range& as_long_as) {
  const u128 first = collatz::FromBig(n) - as_long_as.count() / 3;
  return {first, first + as_long_as.count() - 1};
}

// Any sieve must find a published path record, here the one just below 2^71, in a range of the same
// length.
absl::Status Check(Engine& engine, collatz::VerifyRequest request) {
  const mpz_class record("2358909599867980429759");
  request.range = Around(record, request.range);
  ASSIGN_OR_RETURN(const collatz::Verification result, RunAlone(engine.Start(request)));
  const mpz_class peak = reference::WalkEveryGlide(record, 1).peak.value;
  return CheckAnswer(result.glide_peak == Record{collatz::FromBig(record), peak} &&
                     result.undecided.empty());
}

// The same with the last published delay record.
absl::Status Check(Engine& engine, collatz::ScanRequest request) {
  const mpz_class record("28019077177231758495");
  request.range = Around(record, request.range);
  ASSIGN_OR_RETURN(const collatz::ScanResult result, RunAlone(engine.Start(request)));
  const mpz_class delay = reference::WalkEveryTrajectory(record, 1).delay.value;
  return CheckAnswer(result.delay == Record{collatz::FromBig(record), delay});
}

// What the original kernel gives for task 2^31 of size 40.
absl::Status Check(Engine& engine, const collatz::ChecksumRequest& request) {
  ASSIGN_OR_RETURN(const collatz::SweepResult result, RunAlone(engine.Start(request)));
  return CheckAnswer(result.sum == 1645228160485 && result.overflow_count == 0);
}

template <typename Request>
Workload Timing(std::string id, Workload::Scale scale, const Request& request) {
  return {std::move(id), scale, [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            const auto engine = std::make_shared<Engine>(device, host);
            RETURN_IF_ERROR(Check(*engine, request));
            return [=] { return RunAlone(engine->Start(request)).status(); };
          }};
}

}  // namespace

std::vector<Workload> CollatzWorkloads() {
  using collatz::ScanRequest, collatz::VerifyRequest;
  using enum Workload::Scale;
  constexpr collatz::WalkOptions kFull{collatz::Sieve::kFull};
  return {Timing("C1", kAccelerator, VerifyRequest{From(71, 40), kFull}),
          Timing("C2", kAccelerator, VerifyRequest{From(71, 40)}),
          Timing("C3", kAccelerator, ScanRequest{From(71, 36), {.delay = true}}),
          Timing("C4", kAccelerator, collatz::ChecksumRequest{From(71, 40)}),
          Timing("C1-high", kAccelerator, VerifyRequest{From(100, 40), kFull}),
          Timing("C2-high", kAccelerator, VerifyRequest{From(100, 40)}),
          Timing("C3-all", kAccelerator, ScanRequest{From(71, 36)}),
          Timing("C1-small", kCpu, VerifyRequest{From(71, 38), kFull}),
          Timing("C3-small", kCpu, ScanRequest{From(71, 28), {.delay = true}})};
}

}  // namespace quern::benchmarks
