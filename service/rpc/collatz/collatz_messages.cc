#include "service/rpc/collatz/collatz_messages.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"

namespace quern::service {
namespace {

using collatz::Measures;
using collatz::ScanResult;

template <typename Integer>
std::string Decimal(Integer value) {
  return collatz::ToBig(value).get_str();
}

template <typename Response>
void SetRangeFields(const collatz::Range& range, Response& response) {
  response.set_start(Decimal(range.first));
  response.set_end(mpz_class(collatz::ToBig(range.last) + 1).get_str());
}

void ToProto(const collatz::RemovalCounts& removed, v1::SieveCounts& counts) {
  counts.set_by_residue(Decimal(removed.by_residue));
  counts.set_by_mod_9(Decimal(removed.by_mod_9));
  counts.set_by_lookahead(Decimal(removed.by_lookahead));
  counts.set_by_jumps(Decimal(removed.by_jumps));
  counts.set_by_exact_walk(Decimal(removed.by_exact_walk));
}

}  // namespace

absl::StatusOr<collatz::WalkOptions> ReadWalkOptions(v1::Sieve sieve, int32_t step_limit,
                                                     const v1::CollatzMap& map) {
  if (!v1::Sieve_IsValid(sieve)) return InvalidInput("request", "its sieve is unknown");
  collatz::WalkOptions options;
  if (sieve == v1::SIEVE_FULL) options.sieve = collatz::Sieve::kFull;
  if (step_limit != 0) options.step_limit = step_limit;
  ASSIGN_OR_RETURN(options.map, collatz::ParseMap(map.multiplier(), map.addend()));
  RETURN_IF_ERROR(options.Check());
  return options;
}

absl::StatusOr<collatz::VerifyRequest> ReadRequest(const v1::VerifyRequest& request) {
  collatz::VerifyRequest read;
  ASSIGN_OR_RETURN(read.range, collatz::ParseRange(request.start(), request.end()));
  ASSIGN_OR_RETURN(read.options,
                   ReadWalkOptions(request.sieve(), request.step_limit(), request.map()));
  if (const std::string& text = request.peak_threshold(); !text.empty()) {
    ASSIGN_OR_RETURN(read.peak_threshold, ParseBigInteger("peak threshold", text));
    if (read.peak_threshold < 1) return InvalidInput("peak threshold", Quote(text) + " is below 1");
  }
  return read;
}

absl::StatusOr<collatz::ScanRequest> ReadRequest(const v1::ScanRequest& request) {
  const std::map<int, bool Measures::*> choices = {
      {v1::COLLATZ_MEASURE_PEAK, &Measures::peak},
      {v1::COLLATZ_MEASURE_DELAY, &Measures::delay},
      {v1::COLLATZ_MEASURE_GLIDE, &Measures::glide},
      {v1::COLLATZ_MEASURE_GLIDE_PEAK, &Measures::glide_peak},
      {v1::COLLATZ_MEASURE_DELAY_SUM, &Measures::delay_sum},
      {v1::COLLATZ_MEASURE_GLIDE_SUM, &Measures::glide_sum}};
  collatz::ScanRequest read;
  ASSIGN_OR_RETURN(read.range, collatz::ParseRange(request.start(), request.end()));
  if (!request.measures().empty()) read.measures = {};
  for (const int measure : request.measures()) {
    if (!choices.contains(measure))
      return InvalidInput("request", "one of its measures is unknown");
    read.measures.*choices.at(measure) = true;
  }
  return read;
}

absl::StatusOr<collatz::ChecksumRequest> ReadRequest(const v1::ComputeChecksumRequest& request) {
  return collatz::ChecksumRequest::Parse(request.task_id(), request.task_size());
}

absl::StatusOr<collatz::RecordSearch> ReadRequest(const v1::StreamRecordsRequest& request) {
  const std::map<int, collatz::Record ScanResult::*> choices = {
      {v1::COLLATZ_MEASURE_PEAK, &ScanResult::peak},
      {v1::COLLATZ_MEASURE_DELAY, &ScanResult::delay},
      {v1::COLLATZ_MEASURE_GLIDE, &ScanResult::glide},
      {v1::COLLATZ_MEASURE_GLIDE_PEAK, &ScanResult::glide_peak}};
  if (!choices.contains(request.measure())) {
    return InvalidInput("request", "its measure must be the peak, delay, glide or glide peak");
  }
  ASSIGN_OR_RETURN(const collatz::Range range, collatz::ParseRange(request.start(), request.end()));
  ASSIGN_OR_RETURN(const mpz_class above,
                   ParseBigInteger("above", request.above().empty() ? "0" : request.above()));
  return collatz::RecordSearch(range, choices.at(request.measure()), above);
}

v1::WalkEnding ToProto(collatz::Ending ending) {
  switch (ending) {
    case collatz::Ending::kFalls:
      return v1::WALK_ENDING_FALLS;
    case collatz::Ending::kMerges:
      return v1::WALK_ENDING_MERGES;
    case collatz::Ending::kCycleMinimum:
      return v1::WALK_ENDING_CYCLE_MINIMUM;
    case collatz::Ending::kEntersCycle:
      return v1::WALK_ENDING_ENTERS_CYCLE;
    case collatz::Ending::kEscapes:
      return v1::WALK_ENDING_ESCAPES;
    case collatz::Ending::kUndecided:
      return v1::WALK_ENDING_UNDECIDED;
  }
  return v1::WALK_ENDING_UNSPECIFIED;
}

std::string EscapeWarning(size_t walks) {
  return absl::StrCat(walks, walks == 1 ? " walk is" : " walks are", " undecided: past 2^",
                      collatz::kEscapeBits,
                      " a walk is followed no further, though it may yet climb higher or fall");
}

void ToProto(const collatz::Record& record, v1::CollatzRecord& message) {
  message.set_n(Decimal(record.n));
  message.set_value(record.value.get_str());
}

void ToProto(const collatz::VerifyRequest& request, const collatz::Verification& result,
             v1::VerifyResponse& response) {
  const collatz::WalkOptions& options = request.options;
  SetRangeFields(request.range, response);
  response.set_sieve(options.sieve == collatz::Sieve::kFull ? v1::SIEVE_FULL : v1::SIEVE_DESCENT);
  response.set_step_limit(options.step_limit);
  response.mutable_map()->set_multiplier(absl::StrCat(options.map.multiplier));
  response.mutable_map()->set_addend(Decimal(options.map.addend));
  if (request.peak_threshold) response.set_peak_threshold(request.peak_threshold->get_str());

  ToProto(result.glide_peak, *response.mutable_glide_peak());
  if (result.glide.n != 0) ToProto(result.glide, *response.mutable_glide());
  for (const collatz::u128 n : result.undecided) response.add_undecided(Decimal(n));
  for (const collatz::Record& peak : result.high_peaks) ToProto(peak, *response.add_high_peaks());
  for (const collatz::Exception& exception : result.exceptions) {
    v1::CollatzException& message = *response.add_exceptions();
    message.set_n(Decimal(exception.n));
    message.set_ending(ToProto(exception.ending));
    message.set_steps(exception.steps);
    message.set_cycle_minimum(exception.cycle_minimum.get_str());
  }
  for (const collatz::Record& escape : result.escapes) ToProto(escape, *response.add_escapes());
  if (!result.escapes.empty()) response.add_warnings(EscapeWarning(result.escapes.size()));
  response.set_verified(result.undecided.empty() &&
                        (result.exceptions.empty() || result.exceptions.back().n == 1));
  if (request.range.first > 2) {
    response.add_assumptions(absl::StrCat("every number below ", response.start(), " reaches 1"));
  }
  if (options.map.multiplier + options.map.addend < 0) {
    response.add_assumptions("no walk falls below 1");
  }
  response.mutable_long_walks()->set_count(result.long_walks.count);
  response.mutable_long_walks()->set_sum(result.long_walks.sum);
  response.set_checksum(result.Checksum(request));
  ToProto(result.removed, *response.mutable_removed());
}

void ToProto(const collatz::ScanRequest& request, const ScanResult& result,
             v1::ScanResponse& response) {
  const Measures& wanted = request.measures;
  SetRangeFields(request.range, response);
  if (wanted.peak) ToProto(result.peak, *response.mutable_peak());
  if (wanted.delay) ToProto(result.delay, *response.mutable_delay());
  if (wanted.glide) ToProto(result.glide, *response.mutable_glide());
  if (wanted.glide_peak) ToProto(result.glide_peak, *response.mutable_glide_peak());
  if (wanted.delay_sum) response.set_delay_sum(result.delay_sum.get_str());
  if (wanted.glide_sum) response.set_glide_sum(result.glide_sum.get_str());
}

void ToProto(const collatz::ChecksumRequest& /*request*/, const collatz::SweepResult& result,
             v1::ComputeChecksumResponse& response) {
  response.set_checksum_alpha(result.sum.get_str());
  response.set_overflow_count(result.overflow_count);
  for (const collatz::u128 n : result.overflows) response.add_overflows(Decimal(n));
}

}  // namespace quern::service
