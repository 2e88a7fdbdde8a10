// MergeRanges: reads responses back into the engine's terms, and joins them as a job's parts are.

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "service/rpc/collatz/collatz_messages.h"

namespace quern::service {
namespace {

// Reads the numbers of one response. The first failure sticks.
class Numbers {
 public:
  mpz_class Big(const std::string& text) {
    const absl::StatusOr<mpz_class> number = ParseBigInteger("result", text.empty() ? "0" : text);
    status_.Update(number.status());
    return number.value_or(0);
  }

  collatz::u128 Narrow(const std::string& text) { return collatz::FromBig(Big(text)); }

  collatz::Record Record(const v1::CollatzRecord& record) {
    return {Narrow(record.n()), Big(record.value())};
  }

  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

template <typename Request, typename Result>
struct Answered {
  Request request;
  Result result;
};

absl::StatusOr<Answered<collatz::VerifyRequest, collatz::Verification>> ReadResponse(
    const v1::VerifyResponse& response) {
  v1::VerifyRequest asked;
  asked.set_start(response.start());
  asked.set_end(response.end());
  asked.set_sieve(response.sieve());
  asked.set_step_limit(response.step_limit());
  *asked.mutable_map() = response.map();
  asked.set_peak_threshold(response.peak_threshold());
  ASSIGN_OR_RETURN(const collatz::VerifyRequest request, ReadRequest(asked));

  Numbers read;
  collatz::Verification result{read.Record(response.glide_peak()), read.Record(response.glide())};
  for (const std::string& n : response.undecided()) result.undecided.push_back(read.Narrow(n));
  for (const v1::CollatzException& exception : response.exceptions()) {
    if (exception.ending() == v1::WALK_ENDING_ESCAPES) {
      return InvalidInput("result",
                          "it comes from a release that listed undecided walks as never falling; "
                          "verify its range again");
    }
    const collatz::u128 n = read.Narrow(exception.n());
    const mpz_class minimum = read.Big(exception.cycle_minimum());
    result.exceptions.push_back({n,
                                 minimum == collatz::ToBig(n) ? collatz::Ending::kCycleMinimum
                                                              : collatz::Ending::kEntersCycle,
                                 static_cast<uint32_t>(exception.steps()), minimum});
  }
  for (const v1::CollatzRecord& peak : response.high_peaks()) {
    result.high_peaks.push_back(read.Record(peak));
  }
  for (const v1::CollatzRecord& escape : response.escapes()) {
    result.escapes.push_back(read.Record(escape));
  }
  result.long_walks = {response.long_walks().count(), response.long_walks().sum()};
  const v1::SieveCounts& removed = response.removed();
  result.removed = {read.Narrow(removed.by_residue()), read.Narrow(removed.by_mod_9()),
                    read.Narrow(removed.by_lookahead()), read.Narrow(removed.by_jumps()),
                    read.Narrow(removed.by_exact_walk())};
  RETURN_IF_ERROR(read.status());
  if (result.Checksum(request) != response.checksum()) {
    return InvalidInput("result", "it does not match its checksum, so it has been changed");
  }
  return {{request, std::move(result)}};
}

absl::StatusOr<Answered<collatz::ScanRequest, collatz::ScanResult>> ReadResponse(
    const v1::ScanResponse& response) {
  ASSIGN_OR_RETURN(const collatz::Range range,
                   collatz::ParseRange(response.start(), response.end()));
  const collatz::Measures measures{response.has_peak(),      response.has_delay(),
                                   response.has_glide(),     response.has_glide_peak(),
                                   response.has_delay_sum(), response.has_glide_sum()};
  Numbers read;
  collatz::ScanResult result{read.Record(response.peak()),   read.Record(response.delay()),
                             read.Record(response.glide()),  read.Record(response.glide_peak()),
                             read.Big(response.delay_sum()), read.Big(response.glide_sum())};
  RETURN_IF_ERROR(read.status());
  return {{{range, measures}, std::move(result)}};
}

absl::Status Join(auto& whole,
                  const Answered<collatz::VerifyRequest, collatz::Verification>& part) {
  if (part.request.options != whole.request.options ||
      part.request.peak_threshold != whole.request.peak_threshold) {
    return InvalidInput("ranges", "their sieves, step limits, maps or peak thresholds differ");
  }
  return whole.result.Merge(part.result, whole.request);
}

absl::Status Join(auto& whole, const Answered<collatz::ScanRequest, collatz::ScanResult>& part) {
  if (part.request.measures != whole.request.measures) {
    return InvalidInput("ranges", "they were scanned for different measures");
  }
  whole.result.Merge(part.result);
  return absl::OkStatus();
}

absl::Status CheckAdjacent(const collatz::Range& before, const collatz::Range& after) {
  const std::string start = collatz::ToBig(after.first).get_str();
  if (after.first <= before.last) return InvalidInput("ranges", "they overlap at " + start);
  if (after.first == before.last + 1) return absl::OkStatus();
  return InvalidInput(
      "ranges",
      absl::StrCat("none covers [", collatz::ToBig(before.last + 1).get_str(), ", ", start, ")"));
}

template <typename Response>
absl::Status MergeAll(const google::protobuf::RepeatedPtrField<Response>& responses,
                      Response& merged) {
  std::vector<typename decltype(ReadResponse(merged))::value_type> parts;
  for (const Response& response : responses) {
    Yield();
    auto part = ReadResponse(response);
    if (!part.ok()) return WithContext(part.status(), absl::StrCat("result ", parts.size() + 1));
    parts.push_back(*std::move(part));
  }
  std::ranges::sort(parts, {}, [](const auto& part) { return part.request.range.first; });
  auto& whole = parts.front();
  for (const auto& part : std::span(parts).subspan(1)) {
    Yield();
    RETURN_IF_ERROR(CheckAdjacent(whole.request.range, part.request.range));
    RETURN_IF_ERROR(Join(whole, part));
    whole.request.range.last = part.request.range.last;
  }
  if constexpr (std::is_same_v<Response, v1::VerifyResponse>) whole.result.Finish(whole.request);
  ToProto(whole.request, whole.result, merged);
  return absl::OkStatus();
}

}  // namespace

absl::Status MergeRanges(const v1::MergeRangesRequest& request, v1::MergeRangesResponse& response) {
  if (request.verifications().empty() == request.scans().empty()) {
    return InvalidInput("request", "it must hold either verifications or scans");
  }
  if (!request.scans().empty()) return MergeAll(request.scans(), *response.mutable_scan());
  RETURN_IF_ERROR(MergeAll(request.verifications(), *response.mutable_verification()));
  *response.mutable_warnings() = response.verification().warnings();
  return absl::OkStatus();
}

}  // namespace quern::service
