#include "kernels/life/rules/unsupported_rules.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace quern::life {
namespace {

bool HasOnly(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

bool StartsWithNumberAfter(std::string_view rule, std::string_view prefix) {
  return rule.size() > prefix.size() && rule.starts_with(prefix) &&
         absl::ascii_isdigit(rule[prefix.size()]);
}

// The family whose notation `rule` uses, or empty. `rule` is in lower case and has no grid.
std::string_view FamilyOf(std::string_view rule) {
  const bool has_commas = absl::StrContains(rule, ',');
  const bool has_slash = absl::StrContains(rule, '/');
  if (rule.ends_with("history")) return "a History rule";
  if (rule.ends_with("super")) return "a Super rule";
  if (rule.ends_with("investigator")) return "an Investigator rule";
  if (rule == "jvn29" || rule == "nobili32" || rule == "hutton32") {
    return "a rule of John von Neumann's automaton (Golly's JvN)";
  }
  if ((StartsWithNumberAfter(rule, "r") && has_commas) ||
      (HasOnly(rule, "0123456789,") && std::ranges::count(rule, ',') == 4)) {
    return "a Larger than Life rule";
  }
  if (StartsWithNumberAfter(rule, "w") && HasOnly(rule.substr(1), "0123456789")) {
    return "one of Wolfram's one-dimensional rules";
  }
  if (has_commas && (StartsWithNumberAfter(rule, "m") || rule.starts_with("ms,d"))) {
    return "a Margolus rule";
  }
  if (!has_slash) return "";
  if (StartsWithNumberAfter(rule, "3d")) return "a three-dimensional rule";
  if (absl::StrContains(rule, '|')) return "an alternating rule";
  if (absl::StrContains(rule, "/f") && absl::StrContains(rule, "/k")) return "a BSFKL rule";
  for (const std::string_view suffix : {"l", "le", "lv", "li", "lo"}) {
    if (rule.ends_with(suffix)) return "a triangular rule";
  }
  if (rule.ends_with('h') && rule.find_first_of("omp") != std::string_view::npos) {
    return "an isotropic hexagonal rule";
  }
  return "";
}

// Whether Golly would look the text up as the name of a .rule file.
bool IsName(std::string_view rule) {
  if (rule.empty() || !absl::ascii_isalpha(rule.front()) || absl::StrContains(rule, '/')) {
    return false;
  }
  const bool is_birth_and_survival =
      (StartsWithNumberAfter(rule, "b") || StartsWithNumberAfter(rule, "s") ||
       StartsWithNumberAfter(rule, "g") || StartsWithNumberAfter(rule, "bs")) &&
      HasOnly(rule, "0123456789bsghv_- aceijknqrtwyz");
  return !is_birth_and_survival;
}

}  // namespace

std::optional<std::string> DescribeUnsupportedRule(std::string_view text) {
  const std::string_view name = absl::StripAsciiWhitespace(text.substr(0, text.find(':')));
  if (name.starts_with("MAP")) return std::nullopt;
  const std::string rule = absl::AsciiStrToLower(name);
  if (const std::string_view family = FamilyOf(rule); !family.empty()) {
    return absl::StrCat(Quote(name), " is ", family, ", a family that is not supported");
  }
  if (rule == "life" || !IsName(rule)) return std::nullopt;
  return absl::StrCat(Quote(name),
                      " names a rule table (a .rule file), and rule tables are not supported; give "
                      "a rule such as B3/S23, B2-a/S12 or 345/2/4");
}

}  // namespace quern::life
