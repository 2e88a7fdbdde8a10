#include "kernels/collatz/engine.h"

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"

namespace quern::collatz {

absl::StatusOr<ChecksumRequest> ChecksumRequest::Parse(std::string_view task_id, int task_size) {
  if (task_size < 2 || task_size > 64) {
    return InvalidInput("task size", absl::StrCat("it must be from 2 to 64, not ", task_size));
  }
  ASSIGN_OR_RETURN(const mpz_class id, ParseBigInteger("task id", task_id));
  if (id < 0 || id >= mpz_class(1) << (128 - task_size)) {
    return InvalidInput("task id", absl::StrCat(Quote(task_id), " is not from 0 to 2^",
                                                128 - task_size, "-1, where tasks reach 2^128"));
  }
  const u128 first = FromBig(id) << task_size;
  return ChecksumRequest{{std::max<u128>(first, 1), first + ((u128{1} << task_size) - 1)}};
}

ResourceEstimate Engine::Estimate(const VerifyRequest& request) const {
  const int table_bits = TableBits(request);
  if (table_bits == 0) return {};  // The host walks them, whatever the device.
  const bool is_full = request.options.sieve == Sieve::kFull;
  const double operations_per_number = (is_full ? 0.1 : 0.3) * (device_.AsGpu() ? 1 : 8);
  const double table_bytes = filters_.TableBytes(table_bits, is_full);
  return {.integer_operations = operations_per_number * request.range.size(),
          .launches = 10,
          .host_bytes = table_bytes,
          .device_bytes = table_bytes};
}

ResourceEstimate Engine::Estimate(const ScanRequest& request) const {
  const std::optional<VerifyRequest> verification = request.verification();
  ResourceEstimate estimate = verification ? Estimate(*verification) : ResourceEstimate();
  for (const int kind : request.sweeps()) AddSweep(kind, request.range, estimate);
  return estimate;
}

ResourceEstimate Engine::Estimate(const ChecksumRequest& request) const {
  ResourceEstimate estimate;
  AddSweep(SWEEP_ALPHA, request.range, estimate);
  return estimate;
}

void Engine::AddSweep(int kind, const Range& range, ResourceEstimate& estimate) const {
  const double per_number = kind <= SWEEP_DELAY_AND_PEAK ? BitLength(range.last) : 5;
  estimate.integer_operations += per_number * (device_.AsGpu() ? 1 : 8) * range.size();
  estimate.launches += 20;
  estimate.host_bytes += sweeps_.TableBytes(kind, range);
  estimate.device_bytes += sweeps_.TableBytes(kind, range);
}

absl::StatusOr<std::unique_ptr<TaskFor<Verification>>> Engine::Start(VerifyRequest request,
                                                                     Part part) {
  RETURN_IF_ERROR(request.options.Check());
  request.range = PartOf(request.range, part);
  return MakeVerifyTask(filters_, host_, request);
}

absl::StatusOr<std::unique_ptr<TaskFor<ScanResult>>> Engine::Start(ScanRequest request, Part part) {
  request.range = PartOf(request.range, part);
  return MakeScanTask(filters_, sweeps_, host_, request);
}

absl::StatusOr<std::unique_ptr<TaskFor<SweepResult>>> Engine::Start(ChecksumRequest request,
                                                                    Part part) {
  return MakeSweepTask(sweeps_, SWEEP_ALPHA, PartOf(request.range, part));
}

}  // namespace quern::collatz
