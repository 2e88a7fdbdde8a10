#include "tests/reference/collatz.h"

#include "benchmarks/workloads.h"
#include "kernels/collatz/engine.h"

namespace quern::benchmarks {
namespace {

using collatz::u128;

// Any sieve must find a published path record, here the one just below 2^71, in a range of the same
// length.
absl::Status Check(collatz::Engine& engine, collatz::VerifyRequest request) {
  const mpz_class record("2358909599867980429759");
  const u128 span = request.range.last - request.range.first;
  request.range.first = collatz::FromBig(record) - span / 3;
  request.range.last = request.range.first + span;
  ASSIGN_OR_RETURN(const collatz::Verification result, RunAlone(engine.Verify(request)));
  const mpz_class peak = reference::WalkEveryNumber(record, 1, request.step_limit).highest_peak;
  return CheckAnswer(result == collatz::Verification{{collatz::FromBig(record), peak}});
}

Workload Verification(std::string id, Workload::Scale scale, int length_bits,
                      collatz::Sieve sieve) {
  return {std::move(id), scale, [=](Device& device, Cpu&) -> absl::StatusOr<TimedCall> {
            const u128 first = u128{1} << 71;
            const collatz::VerifyRequest request{{first, first + (u128{1} << length_bits) - 1},
                                                 sieve};
            const auto engine = std::make_shared<collatz::Engine>(device);
            RETURN_IF_ERROR(Check(*engine, request));
            return [=] { return RunAlone(engine->Verify(request)).status(); };
          }};
}

}  // namespace

std::vector<Workload> CollatzWorkloads() {
  return {Verification("C1", Workload::Scale::kAccelerator, 40, collatz::Sieve::kFull),
          Verification("C2", Workload::Scale::kAccelerator, 40, collatz::Sieve::kDescent),
          Verification("C1-small", Workload::Scale::kCpu, 38, collatz::Sieve::kFull)};
}

}  // namespace quern::benchmarks
