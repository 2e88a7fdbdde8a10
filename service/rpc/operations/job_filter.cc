#include "service/rpc/operations/job_filter.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"

namespace quern::service {
namespace {

bool ReadStates(std::string_view term, JobStore::Filter& filter) {
  const std::string plain = absl::StrReplaceAll(
      absl::AsciiStrToUpper(term), {{" ", ""}, {"\"", ""}, {"METADATA.", ""}, {"JOB_STATE_", ""}});
  v1::JobState least = v1::JobState_MIN;
  v1::JobState greatest = v1::JobState_MAX;
  if (std::string_view name = plain; absl::ConsumePrefix(&name, "STATE=")) {
    if (!v1::JobState_Parse(absl::StrCat("JOB_STATE_", name), &least)) return false;
    greatest = least;
  } else if (plain == "DONE=TRUE") {
    least = v1::JOB_STATE_SUCCEEDED;
  } else if (plain == "DONE=FALSE") {
    greatest = v1::JOB_STATE_RUNNING;
  } else if (!plain.empty()) {
    return false;
  }
  filter.least_state = std::max(filter.least_state, least);
  filter.greatest_state = std::min(filter.greatest_state, greatest);
  return true;
}

// The name may be in double quotes.
std::optional<std::string_view> ReadOwner(std::string_view term) {
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(term, absl::MaxSplits('=', 1));
  const std::string field = absl::AsciiStrToLower(absl::StripAsciiWhitespace(sides.first));
  const std::string_view name = absl::StripAsciiWhitespace(sides.second);
  if (absl::StripPrefix(field, "metadata.") != "owner" || name.empty()) return std::nullopt;
  return absl::StripSuffix(absl::StripPrefix(name, "\""), "\"");
}

}  // namespace

absl::StatusOr<JobStore::Filter> ParseFilter(const Caller& caller, std::string_view text) {
  JobStore::Filter filter{.owners = {caller.identity}};
  if (caller.owns_unowned_jobs && !caller.identity.empty()) filter.owners.emplace_back();
  std::optional<std::string_view> owner;
  for (const std::string_view term : absl::StrSplit(text, " AND ")) {
    if (ReadStates(term, filter)) continue;
    const bool has_owner = std::exchange(owner, ReadOwner(term)).has_value();
    if (owner && !has_owner) continue;
    return InvalidInput("filter",
                        absl::StrCat(Quote(term),
                                     " is not \"done = true\", \"done = false\" or such as "
                                     "\"state = RUNNING\" or \"owner = NAME\""));
  }
  if (!owner) return filter;
  if (!caller.is_admin && (*owner == "*" || !caller.Owns(*owner))) {
    return WithReason(absl::PermissionDeniedError("only an administrator may list others' jobs"),
                      "NOT_ADMINISTRATOR");
  }
  filter.owners.assign(*owner == "*" ? 0 : 1, std::string(*owner));
  return filter;
}

}  // namespace quern::service
