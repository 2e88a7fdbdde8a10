#include "kernels/likelihood/model/model_string.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "kernels/likelihood/model/gamma_rates.h"
#include "kernels/likelihood/model/syntax.h"

namespace quern::likelihood {
namespace {

constexpr double kTypicalShape = 0.7;
constexpr double kTypicalInvariantShare = 0.2;

// RAxML-NG's spellings, and IQ-TREE's second ones.
std::string PlainName(std::string_view written) {
  constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
      {"FC", "F"}, {"FU", "F"}, {"F61", "F"},         {"FE", "FQ"},
      {"IO", "I"}, {"IU", "I"}, {"ASC_LEWIS", "ASC"},
  };
  std::string name = absl::AsciiStrToUpper(written);
  for (const auto& [alias, plain] : kAliases) {
    if (name == alias) return std::string(plain);
  }
  if (name.starts_with('G') && name.ends_with('M')) name.pop_back();
  return name;
}

bool GivesFrequencies(const Term& term) { return absl::ascii_toupper(term.name[0]) == 'F'; }

absl::StatusOr<DataKind> KindOf(const Scanner& in, const Term& term, const Matrices& matrices) {
  if (const std::optional<DataKind> kind = Family::KindOf(term.name, matrices)) return *kind;
  return in.ErrorAt(term.start,
                    absl::StrCat(Quote(term.name),
                                 " is neither a model, such as GTR, LG, GY, GTR2 or MK, nor one of "
                                 "the request's matrices"));
}

// `positions` is 3 for the bases at each position of the codons, or 1 for all together.
std::vector<double> CountBases(const Alphabet& codons, std::span<const double> counted,
                               size_t positions) {
  std::vector<double> bases(4 * positions);
  for (size_t state = 0; state < codons.size(); ++state) {
    for (const int position : {0, 1, 2}) {
      bases[position % positions * 4 + BaseAt(codons.CodonOf(state), position)] +=
          counted[state] * positions / 3;
    }
  }
  return bases;
}

class ModelParser {
 public:
  ModelParser(std::string_view text, const Alphabet& alphabet, std::span<const double> counted,
              const Matrices& matrices)
      : in_("model", text), alphabet_(alphabet), counted_(counted), matrices_(matrices) {}

  absl::StatusOr<ModelSpec> Parse() {
    ASSIGN_OR_RETURN(const ModelSyntax syntax, ReadModelSyntax(in_));
    const std::span<const Term> terms = syntax.whole.terms;
    spec_.category_weights.numbers = spec_.category_rates.numbers = {1};
    for (const Term& term : terms.subspan(1)) RETURN_IF_ERROR(ApplyModifier(term));
    RETURN_IF_ERROR(NormaliseCategories());

    const size_t components = std::max<size_t>(syntax.mixed.size(), 1);
    if (spec_.pairs_categories && components != spec_.category_count) {
      return in_.ErrorAt(rates_->start,
                         "after \"*\" there must be a category for each mixed model");
    }
    if (!spec_.pairs_categories && components * spec_.category_count > kMaxSiteClasses) {
      return in_.ErrorAt(
          0, absl::StrCat("mixed models times rate categories may be at most ", kMaxSiteClasses));
    }
    if (spec_.omits_constant_sites && !spec_.invariant_share.numbers.empty()) {
      return in_.ErrorAt(0, "+ASC says that there are no constant sites, so it cannot go with +I");
    }
    if (syntax.mixed.empty()) {
      RETURN_IF_ERROR(AddComponent(terms[0], frequencies_));
      spec_.component_weights.numbers = spec_.component_rates.numbers = {1};
    } else {
      RETURN_IF_ERROR(AddMixture(syntax.mixed));
    }
    return std::move(spec_);
  }

 private:
  absl::Status ExpectValues(const Term& term, size_t count) const {
    if (term.values.size() == count) return absl::OkStatus();
    return in_.ErrorAt(
        term.start, absl::StrFormat("%s takes %d value%s in braces, not %d", Shorten(term.name, 40),
                                    count, count == 1 ? "" : "s", term.values.size()));
  }

  absl::StatusOr<Values> GivenOrFree(const Term& term, const std::vector<double>& start) const {
    if (term.values.empty()) return Values{.numbers = start, .is_free = !start.empty()};
    RETURN_IF_ERROR(ExpectValues(term, start.size()));
    return Values{term.values};
  }

  // `other_sum` is a second total that will do.
  absl::Status Normalise(size_t start, std::string_view subject, std::span<double> shares,
                         double other_sum = 1) const {
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    if (sum == 0 || std::min(std::abs(sum - 1), std::abs(sum - other_sum)) > kSumTolerance) {
      return in_.ErrorAt(start, absl::StrCat("the ", subject, " sum to ", sum, ", not to 1"));
    }
    for (double& share : shares) share /= sum;
    return absl::OkStatus();
  }

  absl::Status TakeOnce(const Term& term, const Term*& seen) const {
    if (std::exchange(seen, &term) == nullptr) return absl::OkStatus();
    return in_.ErrorAt(term.start, "a model takes one +F, one +I and one of +G and +R");
  }

  absl::Status ApplyModifier(const Term& term) {
    const std::string name = PlainName(term.name);
    int count = 4;
    if ((name[0] == 'G' || name[0] == 'R') &&
        (name.size() == 1 || absl::SimpleAtoi(name.substr(1), &count))) {
      RETURN_IF_ERROR(TakeOnce(term, rates_));
      if (count < 1 || std::cmp_greater(count, kMaxCategories)) {
        return in_.ErrorAt(term.start, absl::StrCat("there may be from 1 to ", kMaxCategories,
                                                    " rate categories"));
      }
      spec_.category_count = count;
      spec_.pairs_categories = term.follows_star;
      return name[0] == 'G' ? ApplyGamma(term) : ApplyFreeRates(term);
    }
    if (term.follows_star) return in_.ErrorAt(term.start, "only G and R may follow \"*\"");
    if (GivesFrequencies(term)) return TakeOnce(term, frequencies_);
    if (name == "ASC") {
      spec_.omits_constant_sites = true;
      return ExpectValues(term, 0);
    }
    if (name != "I") {
      return in_.ErrorAt(term.start,
                         absl::StrCat(Quote(term.name), " is not one of F, I, G, R and ASC"));
    }
    RETURN_IF_ERROR(TakeOnce(term, invariant_));
    ASSIGN_OR_RETURN(spec_.invariant_share, GivenOrFree(term, {kTypicalInvariantShare}));
    if (spec_.InvariantShare() < 1) return absl::OkStatus();
    return in_.ErrorAt(term.start, "the invariant share must be below 1");
  }

  absl::Status ApplyGamma(const Term& term) {
    ASSIGN_OR_RETURN(spec_.gamma_shape, GivenOrFree(term, {kTypicalShape}));
    if (spec_.gamma_shape.numbers[0] >= kMinGammaShape) return absl::OkStatus();
    return in_.ErrorAt(term.start, absl::StrCat("the shape must be at least ", kMinGammaShape));
  }

  absl::Status ApplyFreeRates(const Term& term) {
    std::vector<double> typical;
    for (const auto [rate, weight] : GammaCategories(kTypicalShape, spec_.category_count)) {
      typical.insert(typical.end(), {weight, rate});
    }
    ASSIGN_OR_RETURN(const Values pairs, GivenOrFree(term, typical));
    spec_.category_weights = spec_.category_rates = {.is_free = pairs.is_free};
    for (size_t i = 0; i < pairs.numbers.size(); i += 2) {
      spec_.category_weights.numbers.push_back(pairs.numbers[i]);
      spec_.category_rates.numbers.push_back(pairs.numbers[i + 1]);
    }
    return absl::OkStatus();
  }

  // Beside +I, IQ-TREE reports weights that leave room for the invariant share.
  absl::Status NormaliseCategories() {
    return Normalise(rates_ == nullptr ? 0 : rates_->start, "weights",
                     spec_.category_weights.numbers, 1 - spec_.InvariantShare());
  }

  absl::Status AddMixture(std::span<const Phrase> phrases) {
    const bool has_weights =
        std::ranges::any_of(phrases, [](auto& one) { return one.weight.has_value(); });
    spec_.component_weights.is_free = !has_weights && !spec_.pairs_categories && phrases.size() > 1;
    double weight_sum = 0;
    for (const Phrase& phrase : phrases) {
      const Term* own_frequencies = nullptr;
      for (const Term& term : std::span(phrase.terms).subspan(1)) {
        if (!GivesFrequencies(term))
          return in_.ErrorAt(term.start, "inside MIX, only +F may follow a model");
        RETURN_IF_ERROR(TakeOnce(term, own_frequencies));
      }
      RETURN_IF_ERROR(AddComponent(phrase.terms[0],
                                   own_frequencies != nullptr ? own_frequencies : frequencies_));
      spec_.component_rates.numbers.push_back(phrase.rate.value_or(1));
      weight_sum += spec_.component_weights.numbers.emplace_back(phrase.weight.value_or(1));
    }
    if (weight_sum == 0) return in_.ErrorAt(0, "the weights of the mixture are all 0");
    for (double& weight : spec_.component_weights.numbers) weight /= weight_sum;
    TellComponentsApart();
    return absl::OkStatus();
  }

  // Components that began a fit alike would stay alike.
  void TellComponentsApart() {
    for (size_t i = 1; i < spec_.components.size(); ++i) {
      for (Values* values : {&spec_.components[i].parameters, &spec_.components[i].frequencies}) {
        if (values->is_free)
          values->numbers[i / 2 % std::max<size_t>(1, values->numbers.size() - 1)] *= 1 + i;
      }
    }
  }

  absl::Status AddComponent(Term term, const Term* frequencies) {
    ASSIGN_OR_RETURN(const DataKind kind, KindOf(in_, term, matrices_));
    if (kind != alphabet_.kind()) {
      return in_.ErrorAt(term.start,
                         absl::StrCat(Quote(term.name), " is for another kind of data"));
    }
    auto found = Family::Find(term.name, alphabet_, matrices_);
    if (!found.ok()) return in_.ErrorAt(term.start, found.status().message());
    Component& component = spec_.components.emplace_back(*std::move(found));
    const Family& family = *component.family;
    if (family.has_reference_parameter && !term.values.empty() &&
        term.values.size() != family.typical_parameters.size()) {
      RETURN_IF_ERROR(ExpectValues(term, family.typical_parameters.size() - 1));
      term.values.push_back(1);
    }
    ASSIGN_OR_RETURN(component.parameters, GivenOrFree(term, family.typical_parameters));
    if (family.target == Family::Target::kBase) {
      component.mutation_bias = CountBases(alphabet_, counted_, 1);
      for (double& base : component.mutation_bias) base = std::max(base, kLeastBias);
    }

    const Term implied{.start = term.start, .name = family.frequency_modifier};
    if (frequencies != nullptr || !implied.name.empty()) {
      ASSIGN_OR_RETURN(component.frequencies,
                       ReadFrequencies(frequencies != nullptr ? *frequencies : implied));
    } else {
      component.frequencies.numbers = family.frequencies;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Values> ReadFrequencies(const Term& term) const {
    const std::string name = PlainName(term.name);
    const bool is_of_bases =
        (name == "F1X4" || name == "F3X4") && alphabet_.kind() == DataKind::kCodon;
    if (!is_of_bases && name != "F" && name != "FO" && name != "FQ") {
      return in_.ErrorAt(term.start,
                         absl::StrCat(Quote(term.name),
                                      " is not one of F, FO, FQ and, for codons, F1X4 and F3X4"));
    }
    Values values{.numbers = {counted_.begin(), counted_.end()}, .is_free = name == "FO"};
    if (is_of_bases) values.numbers = CountBases(alphabet_, counted_, name[1] - '0');
    if (name == "FQ") std::ranges::fill(values.numbers, 1.0 / alphabet_.size());
    if (term.values.empty()) return values;

    RETURN_IF_ERROR(ExpectValues(term, name == "FO" || name == "FQ" ? 0 : values.numbers.size()));
    values.numbers = term.values;
    const size_t run = is_of_bases ? 4 : alphabet_.size();
    for (size_t first = 0; first < values.numbers.size(); first += run) {
      RETURN_IF_ERROR(
          Normalise(term.start, "frequencies", std::span(values.numbers).subspan(first, run)));
    }
    return values;
  }

  // Keeps a base that the data lack from making given codon frequencies unreachable.
  static constexpr double kLeastBias = 1e-4;

  Scanner in_;
  const Alphabet& alphabet_;
  const std::span<const double> counted_;
  const Matrices& matrices_;
  ModelSpec spec_;
  // The modifiers of the whole model.
  const Term* frequencies_ = nullptr;
  const Term* invariant_ = nullptr;
  const Term* rates_ = nullptr;
};

}  // namespace

absl::StatusOr<DataNeeded> DataNeededBy(std::string_view model, const Matrices& matrices) {
  Scanner in("model", model);
  ASSIGN_OR_RETURN(const ModelSyntax syntax, ReadModelSyntax(in));
  ASSIGN_OR_RETURN(const DataKind kind, KindOf(in, syntax.first_matrix(), matrices));
  const auto own = matrices.find(syntax.first_matrix().name);
  return DataNeeded{kind, own == matrices.end() ? 0 : own->second.states};
}

absl::StatusOr<ModelSpec> ParseModel(std::string_view model, const Alphabet& alphabet,
                                     std::span<const double> counted, const Matrices& matrices) {
  return ModelParser(model, alphabet, counted, matrices).Parse();
}

}  // namespace quern::likelihood
