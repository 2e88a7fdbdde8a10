// The readable reports of `quern collatz`.

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/cli/printing.h"

namespace quern::cli {
namespace {

void PrintRecord(std::string_view name, const v1::CollatzRecord& record) {
  if (!record.n().empty()) PrintField(name, absl::StrCat(record.value(), " from ", record.n()));
}

std::string Verdict(const v1::VerifyResponse& response) {
  if (response.verified()) {
    return response.assumptions().empty()
               ? "all reach 1"
               : "all reach 1, if " + absl::StrJoin(response.assumptions(), " and ");
  }
  const int escapes = response.escapes_size();
  const int at_the_limit = response.undecided_size() - escapes;
  return absl::StrFormat("not verified: %d never fall, and %d are undecided%s",
                         response.exceptions_size(), response.undecided_size(),
                         escapes == 0 ? " at the step limit"
                                      : absl::StrFormat(": %d past 2^256, and %d at the step limit",
                                                        escapes, at_the_limit));
}

std::string CycleOf(const v1::CollatzException& exception) {
  return exception.ending() == v1::WALK_ENDING_CYCLE_MINIMUM
             ? absl::StrCat("is the least of a cycle of ", exception.steps(), " steps")
             : "enters the cycle of " + exception.cycle_minimum();
}

// A job that the first release finished has its escapes among the exceptions.
v1::VerifyResponse WithEscapesUndecided(const v1::VerifyResponse& stored) {
  v1::VerifyResponse response = stored;
  response.clear_exceptions();
  for (const v1::CollatzException& exception : stored.exceptions()) {
    if (exception.ending() != v1::WALK_ENDING_ESCAPES) {
      *response.add_exceptions() = exception;
      continue;
    }
    response.add_undecided(exception.n());
    v1::CollatzRecord& escape = *response.add_escapes();
    escape.set_n(exception.n());
    escape.set_value(absl::StrCat(exception.steps()));
  }
  return response;
}

void PrintUndecided(const v1::VerifyResponse& response) {
  std::map<std::string, std::string> notes;
  for (const v1::CollatzRecord& escape : response.escapes()) {
    notes[escape.n()] = absl::StrCat(" passes 2^256 after ", escape.value(), " steps");
  }
  for (const std::string& n : response.undecided()) PrintField("undecided", n + notes[n]);
}

std::string Reason(const v1::ExplainResponse& response) {
  const std::string arrival =
      absl::StrFormat("after %d steps it is %s", response.steps(), response.value());
  switch (response.ending()) {
    case v1::WALK_ENDING_FALLS:
      return "falls: " + arrival;
    case v1::WALK_ENDING_MERGES:
      return absl::StrFormat("merges: %s, as %s is after %d", arrival, response.smaller(),
                             response.smaller_steps());
    case v1::WALK_ENDING_CYCLE_MINIMUM:
      return "is the least of a cycle: " + arrival + " again";
    case v1::WALK_ENDING_ENTERS_CYCLE:
      return "enters a cycle: " + arrival + " again";
    case v1::WALK_ENDING_ESCAPES:
      return "is undecided, having passed 2^256: " + arrival;
    default:
      return "is undecided: " + arrival;
  }
}

}  // namespace

absl::Status Print(const v1::VerifyResponse& response) {
  const v1::VerifyResponse lists = WithEscapesUndecided(response);
  const v1::CollatzMap& map = response.map();
  PrintField("range", absl::StrFormat("[%s, %s), map %sn%s%s, sieve %s", response.start(),
                                      response.end(), map.multiplier(),
                                      map.addend().starts_with('-') ? "" : "+", map.addend(),
                                      response.sieve() == v1::SIEVE_FULL ? "full" : "descent"));
  PrintField("verdict", Verdict(lists));
  PrintRecord("glide peak", response.glide_peak());
  PrintRecord("longest glide", response.glide());
  PrintUndecided(lists);
  for (const v1::CollatzException& exception : lists.exceptions()) {
    PrintField("never falls", absl::StrCat(exception.n(), " ", CycleOf(exception)));
  }
  for (const v1::CollatzRecord& record : response.high_peaks()) PrintRecord("high peak", record);
  const v1::SieveCounts& removed = response.removed();
  PrintField("sieved out",
             absl::StrFormat("%s by residue, %s mod 9, %s by looking ahead", removed.by_residue(),
                             removed.by_mod_9(), removed.by_lookahead()));
  PrintField("walked", absl::StrFormat("%s in jumps, %s exactly; %d lasted over 256 halvings",
                                       removed.by_jumps(), removed.by_exact_walk(),
                                       response.long_walks().count()));
  PrintField("checksum", response.checksum());
  if (response.has_execution()) PrintExecution(response.execution());
  return absl::OkStatus();
}

absl::Status Print(const v1::ScanResponse& response) {
  PrintField("range", absl::StrCat("[", response.start(), ", ", response.end(), ")"));
  PrintRecord("highest peak", response.peak());
  PrintRecord("longest delay", response.delay());
  PrintRecord("longest glide", response.glide());
  PrintRecord("glide peak", response.glide_peak());
  if (response.has_delay_sum()) PrintField("sum of delays", response.delay_sum());
  if (response.has_glide_sum()) PrintField("sum of glides", response.glide_sum());
  if (response.has_execution()) PrintExecution(response.execution());
  return absl::OkStatus();
}

absl::Status Print(const v1::ComputeChecksumResponse& response) {
  PrintField("checksum_alpha", response.checksum_alpha());
  PrintField("overflow_count", absl::StrCat(response.overflow_count()));
  for (const std::string& n : response.overflows()) PrintField("overflows", n);
  PrintExecution(response.execution());
  return absl::OkStatus();
}

absl::Status Print(const v1::ExplainResponse& response) {
  PrintField("reason", absl::StrCat(response.n(), " ", Reason(response)));
  const bool is_decided = response.ending() != v1::WALK_ENDING_ESCAPES &&
                          response.ending() != v1::WALK_ENDING_UNDECIDED;
  PrintField(is_decided ? "decided by" : "steps fixed by",
             response.steps() == 0 ? "its residue mod 9"
                                   : absl::StrCat("its residue mod 2^", response.halvings()));
  PrintField("peak", response.peak());
  PrintField("walk", absl::StrJoin(response.walk(), " ") +
                         (response.walk_size() <= response.steps() ? " ..." : ""));
  return absl::OkStatus();
}

absl::Status Print(const v1::TraceTrajectoryResponse& response) {
  PrintField("start", response.n());
  PrintField("delay",
             absl::StrFormat("%d steps, %d of them odd", response.delay(), response.odd_steps()));
  PrintField("glide", absl::StrCat(response.glide(), " steps"));
  PrintField("peak", absl::StrCat(response.peak(), " at step ", response.peak_step()));
  return absl::OkStatus();
}

absl::Status Print(const v1::CountSurvivorsResponse& response) {
  PrintField("survivors", response.survivors());
  if (response.has_residue_sum()) PrintField("their sum", response.residue_sum());
  return absl::OkStatus();
}

}  // namespace quern::cli
