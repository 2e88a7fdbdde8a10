#include "kernels/likelihood/model/model_string.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/scanner.h"
#include "base/status_macros.h"
#include "kernels/likelihood/model/gamma_rates.h"
#include "kernels/likelihood/pruning.h"

namespace quern::likelihood {
namespace {

// Published values are rounded, so shares may miss 1 by this much before they are normalised.
constexpr double kSumTolerance = 0.01;
// Beyond this ratio the small rates drown in the rounding of the large ones.
constexpr double kMaxValue = 1e6;

constexpr Frequencies kEqual = {0.25, 0.25, 0.25, 0.25};

struct NamedModel {
  std::string_view name;
  // For AC, AG, AT, CG, CT and GT, which parameter it is, from 1; 0 is fixed at 1.
  std::string_view parameters;
  bool has_equal_frequencies;
};

constexpr NamedModel kNamedModels[] = {
    {"JC", "000000", true},     {"JC69", "000000", true},  {"F81", "000000", false},
    {"K80", "010010", true},    {"K2P", "010010", true},   {"HKY", "010010", false},
    {"HKY85", "010010", false}, {"TNe", "010020", true},   {"TN", "010020", false},
    {"TN93", "010020", false},  {"K81", "012210", true},   {"K3P", "012210", true},
    {"K81u", "012210", false},  {"K3Pu", "012210", false}, {"TPM2", "121020", true},
    {"TPM2u", "121020", false}, {"TPM3", "120120", true},  {"TPM3u", "120120", false},
    {"TIMe", "012230", true},   {"TIM", "012230", false},  {"TIM2e", "121030", true},
    {"TIM2", "121030", false},  {"TIM3e", "120130", true}, {"TIM3", "120130", false},
    {"TVMe", "123420", true},   {"TVM", "123420", false},  {"SYM", "123450", true},
    {"GTR", "123450", false},
};

// A piece between plus signs, such as G4{0.5}.
struct Part {
  size_t start;
  std::string_view name;
  std::vector<double> values;
};

class ModelParser {
 public:
  ModelParser(std::string_view text, const Frequencies& empirical)
      : in_("model", text), empirical_(empirical) {}

  absl::StatusOr<Model> Parse() {
    model_.categories = {{.rate = 1, .weight = 1}};
    ASSIGN_OR_RETURN(const Part base, ReadPart());
    RETURN_IF_ERROR(ApplyBase(base));
    std::string kinds_seen;
    while (in_.Consume('+')) {
      ASSIGN_OR_RETURN(const Part part, ReadPart());
      const char letter = absl::ascii_toupper(part.name.front());
      const char kind = letter == 'R' ? 'G' : letter;
      if (absl::StrContains(kinds_seen, kind)) {
        return in_.ErrorAt(part.start, "a model takes one +F, one +I and one of +G and +R");
      }
      kinds_seen += kind;
      RETURN_IF_ERROR(ApplyModifier(part));
    }
    if (!in_.AtEnd()) return in_.Expected("\"+\"");
    RETURN_IF_ERROR(NormaliseRates());
    if (model_.UnscaledRate() == 0) {
      return in_.ErrorAt(base.start, "with these rates and frequencies no base can ever change");
    }
    return std::move(model_);
  }

 private:
  absl::StatusOr<Part> ReadPart() {
    in_.SkipWhitespace();
    Part part{.start = in_.offset(), .name = in_.TakeWhile(absl::ascii_isalnum)};
    if (part.name.empty()) return in_.Expected("a name such as GTR, F, I or G4");
    in_.SkipWhitespace();
    if (!in_.Consume('{')) return part;
    do {
      in_.SkipWhitespace();
      const size_t start = in_.offset();
      const std::optional<double> value = in_.TakeNumber();
      if (!value) return in_.Expected("a number");
      if (*value < 0 || *value > kMaxValue) {
        return in_.ErrorAt(start, absl::StrFormat("a value must be from 0 to %.0f", kMaxValue));
      }
      part.values.push_back(*value);
      in_.SkipWhitespace();
    } while (in_.Consume(',') || in_.Consume('/'));
    if (!in_.Consume('}')) return in_.Expected("\",\" or \"}\"");
    in_.SkipWhitespace();
    return part;
  }

  absl::Status ExpectValues(const Part& part, size_t count) const {
    if (part.values.size() == count) return absl::OkStatus();
    return in_.ErrorAt(part.start,
                       absl::StrFormat("%s takes %d value%s in braces, not %d", part.name, count,
                                       count == 1 ? "" : "s", part.values.size()));
  }

  absl::Status ApplyBase(const Part& part) {
    const NamedModel* named = std::ranges::find_if(kNamedModels, [&](const NamedModel& model) {
      return absl::EqualsIgnoreCase(model.name, part.name);
    });
    if (named == std::end(kNamedModels)) {
      return in_.ErrorAt(part.start, absl::StrCat(Quote(part.name),
                                                  " is not a DNA model; try JC, "
                                                  "F81, K80, HKY, TN, SYM or GTR"));
    }
    const bool gives_all_six = named->parameters == "123450" && part.values.size() == 6;
    const std::string_view parameters = gives_all_six ? "123456" : named->parameters;
    RETURN_IF_ERROR(ExpectValues(part, std::ranges::max(parameters) - '0'));
    std::ranges::transform(parameters, model_.exchangeabilities.begin(),
                           [&](char which) { return which == '0' ? 1 : part.values[which - '1']; });
    model_.frequencies = named->has_equal_frequencies ? kEqual : empirical_;
    return absl::OkStatus();
  }

  absl::Status ApplyModifier(const Part& part) {
    const std::string name = absl::AsciiStrToUpper(part.name);
    if (name == "F" || name == "FU") return ApplyFrequencies(part);
    if (name == "FQ") {
      model_.frequencies = kEqual;
      return ExpectValues(part, 0);
    }
    if (name == "I") {
      RETURN_IF_ERROR(ExpectValues(part, 1));
      if (part.values[0] >= 1) {
        return in_.ErrorAt(part.start, "the invariant share must be below 1");
      }
      model_.invariant_share = part.values[0];
      return absl::OkStatus();
    }
    int count = 4;
    if ((name[0] == 'G' || name[0] == 'R') &&
        (name.size() == 1 || absl::SimpleAtoi(name.substr(1), &count))) {
      if (count < 1 || count > MAX_CATEGORIES) {
        return in_.ErrorAt(part.start, absl::StrCat("there may be from 1 to ", int{MAX_CATEGORIES},
                                                    " rate categories"));
      }
      rates_start_ = part.start;
      return name[0] == 'G' ? ApplyGamma(part, count) : ApplyFreeRates(part, count);
    }
    return in_.ErrorAt(part.start,
                       absl::StrCat(Quote(part.name), " is not one of F, FQ, I, G and R"));
  }

  absl::Status ApplyFrequencies(const Part& part) {
    model_.frequencies = empirical_;
    if (part.values.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(ExpectValues(part, STATES));
    const double sum = std::accumulate(part.values.begin(), part.values.end(), 0.0);
    if (std::abs(sum - 1) > kSumTolerance) {
      return in_.ErrorAt(part.start, absl::StrCat("the frequencies sum to ", sum, ", not to 1"));
    }
    std::ranges::transform(part.values, model_.frequencies.begin(),
                           [&](double value) { return value / sum; });
    return absl::OkStatus();
  }

  absl::Status ApplyGamma(const Part& part, int count) {
    RETURN_IF_ERROR(ExpectValues(part, 1));
    if (part.values[0] < kMinGammaShape) {
      return in_.ErrorAt(part.start, absl::StrCat("the shape must be at least ", kMinGammaShape));
    }
    model_.categories = GammaCategories(part.values[0], count);
    return absl::OkStatus();
  }

  absl::Status ApplyFreeRates(const Part& part, size_t count) {
    RETURN_IF_ERROR(ExpectValues(part, 2 * count));
    model_.categories.clear();
    for (size_t i = 0; i < count; ++i) {
      model_.categories.push_back({.rate = part.values[2 * i + 1], .weight = part.values[2 * i]});
    }
    return absl::OkStatus();
  }

  absl::Status NormaliseRates() {
    double weight_sum = 0;
    double weighted_rates = 0;
    for (const RateCategory& category : model_.categories) {
      weight_sum += category.weight;
      weighted_rates += category.weight * category.rate;
    }
    // Beside +I, IQ-TREE reports weights that leave room for the invariant share.
    const double variable_share = 1 - model_.invariant_share;
    if (std::min(std::abs(weight_sum - 1), std::abs(weight_sum - variable_share)) > kSumTolerance) {
      return in_.ErrorAt(rates_start_,
                         absl::StrCat("the weights sum to ", weight_sum, ", not to 1"));
    }
    if (!std::isnormal(weighted_rates)) return in_.ErrorAt(rates_start_, "the mean rate is 0");
    for (RateCategory& category : model_.categories) {
      category.rate *= weight_sum / weighted_rates / variable_share;
      category.weight *= variable_share / weight_sum;
    }
    return absl::OkStatus();
  }

  Scanner in_;
  const Frequencies& empirical_;
  Model model_{};
  size_t rates_start_ = 0;
};

}  // namespace

absl::StatusOr<Model> ParseModel(std::string_view text, const Frequencies& empirical) {
  return ModelParser(text, empirical).Parse();
}

}  // namespace quern::likelihood
