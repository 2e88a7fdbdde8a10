#include "kernels/likelihood/inquiry.h"

#include <algorithm>
#include <cmath>

#include "kernels/likelihood/formats/trees.h"

namespace quern::likelihood {
namespace {

// `by_pattern` has the same number of values for each pattern.
std::vector<double> BySite(const Patterns::Group& group, std::span<const double> by_pattern) {
  const size_t width = by_pattern.size() / group.pattern_count;
  std::vector<double> by_site(group.site_count() * width);
  for (size_t site = 0; site < group.site_count(); ++site) {
    std::copy_n(&by_pattern[group.pattern_of_site[site] * width], width, &by_site[site * width]);
  }
  return by_site;
}

}  // namespace

Inquiry::Inquiry(const Request& request, size_t result_index)
    : request_(request),
      trees_(std::span(request.trees)
                 .subspan(result_index * request.trees_per_result(), request.trees_per_result())),
      needs_patterns_(request.details.any_by_site()) {
  if (!request.fits_anything()) return;
  const Scheme& scheme = *request.scheme;
  const Fit::Freedom freedom{.lengths = request.fits_lengths,
                             .rates = scheme.has_free_rates,
                             .scale = request.fits_scale()};
  if (scheme.linkage != Linkage::kSeparate && (freedom.lengths || freedom.rates)) {
    fits_.emplace_back(scheme.partitions, trees_[0], freedom);
    return;
  }
  for (size_t i = 0; i < scheme.partitions.size(); ++i) {
    fits_.emplace_back(std::span(scheme.partitions).subspan(i, 1), trees_[i % trees_.size()],
                       freedom);
  }
}

size_t Inquiry::QuestionCount(const Scheme& scheme) {
  size_t count = 0;
  for (const Partition& partition : scheme.partitions) count += 1 + 2 * partition.free_count;
  return count;
}

bool Inquiry::is_fitting() const { return !std::ranges::all_of(fits_, &Fit::done); }

size_t Inquiry::fit_rounds() const {
  size_t rounds = 0;
  for (const Fit& fit : fits_)
    rounds = std::max<size_t>(rounds, fit.minimiser().evaluation_count());
  return rounds;
}

Inquiry::Setting Inquiry::SettingOf(size_t partition) const {
  if (fits_.empty()) {
    return {trees_[partition % trees_.size()], request_.scheme->partitions[partition].rate};
  }
  const Fit& fit = fits_[partition % fits_.size()];
  const size_t place = partition / fits_.size();
  return {fit.tree(), fit.rate(place), fit.coordinates(place)};
}

absl::Status Inquiry::Ask(std::vector<Question>& questions) const {
  if (is_fitting()) {
    for (const Fit& fit : fits_) {
      if (!fit.done()) RETURN_IF_ERROR(fit.Ask(questions));
    }
    return absl::OkStatus();
  }
  const Wanted wanted{.patterns = needs_patterns_,
                      .slopes = request_.details.gradient,
                      .marginals = request_.details.ancestors};
  for (size_t i = 0; i < request_.scheme->partitions.size(); ++i) {
    const Partition& partition = request_.scheme->partitions[i];
    const Setting setting = SettingOf(i);
    ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, partition.ModelAt(setting.coordinates));
    questions.push_back({partition.patterns.get(), partition.group, std::move(model), &setting.tree,
                         setting.rate, wanted});
  }
  return absl::OkStatus();
}

void Inquiry::Hear(std::span<Answer>& answers) {
  if (is_fitting()) {
    for (Fit& fit : fits_) {
      if (!fit.done()) fit.Hear(answers);
    }
    return;
  }
  const size_t partitions = request_.scheme->partitions.size();
  result_ = {.evaluation_count = static_cast<uint32_t>(fit_rounds()),
             .converged = std::ranges::all_of(
                 fits_, [](const Fit& fit) { return fit.minimiser().converged(); })};
  for (size_t i = 0; i < partitions; ++i) Record(i, std::move(answers[i]));
  answers = answers.subspan(partitions);
  std::vector<uint32_t>& impossible = result_.impossible_columns;
  std::ranges::sort(impossible);
  impossible.resize(std::min(impossible.size(), Result::kMaxImpossibleColumns));
  done_ = needs_patterns_ || std::isfinite(result_.log_likelihood);
  needs_patterns_ = true;
}

void Inquiry::Record(size_t index, Answer answer) {
  const Scheme& scheme = *request_.scheme;
  const Request::Details& details = request_.details;
  const Patterns::Group& group = *scheme.partitions[index].group;
  const Setting setting = SettingOf(index);
  result_.log_likelihood += answer.log_likelihood;
  PartitionResult& part = result_.partitions.emplace_back(PartitionResult{
      .log_likelihood = answer.log_likelihood,
      .rate = setting.rate,
      .coordinates = {setting.coordinates.begin(), setting.coordinates.end()},
      .gradient = std::move(answer.slopes),
  });
  if ((request_.fits_lengths || request_.fits_scale() || details.ancestors) &&
      (index == 0 || scheme.linkage == Linkage::kSeparate)) {
    part.tree = WriteNewick(setting.tree, scheme.alignment->taxa(), details.ancestors);
  }
  if (details.sites) part.sites = BySite(group, answer.log_likelihoods);
  for (size_t site = 0; site < part.sites.size(); ++site) part.sites[site] *= group.WeightOf(site);
  if (details.site_rates) part.site_rates = BySite(group, answer.rates);
  if (details.ancestors) part.ancestors = BySite(group, answer.marginals);
  if (!needs_patterns_ || std::isfinite(answer.log_likelihood)) return;
  for (size_t site = 0; site < group.site_count(); ++site) {
    if (std::isfinite(answer.log_likelihoods[group.pattern_of_site[site]])) continue;
    result_.impossible_columns.push_back(group.column_of_site[site]);
  }
}

void Inquiry::Save(ArchiveWriter& archive) const {
  for (const Fit& fit : fits_) fit.Save(archive);
}

bool Inquiry::Restore(ArchiveReader& archive) {
  return std::ranges::all_of(fits_, [&](Fit& fit) { return fit.Restore(archive); });
}

}  // namespace quern::likelihood
