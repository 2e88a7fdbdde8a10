#include "kernels/likelihood/analysis.h"

#include <algorithm>
#include <cmath>

#include "kernels/likelihood/formats/trees.h"

namespace quern::likelihood {
namespace {

// Expands values for each pattern to values for each site. Every pattern has equally many.
std::vector<double> BySite(const Patterns::Group& group, std::span<const double> by_pattern) {
  const size_t width = by_pattern.size() / group.pattern_count;
  std::vector<double> by_site(group.site_count() * width);
  for (size_t site = 0; site < group.site_count(); ++site) {
    std::copy_n(&by_pattern[group.pattern_of_site[site] * width], width, &by_site[site * width]);
  }
  return by_site;
}

}  // namespace

Analysis::Analysis(const Request& request, size_t result_index)
    : request_(request),
      trees_(std::span(request.trees)
                 .subspan(result_index * request.trees_per_result(), request.trees_per_result())),
      needs_patterns_(request.details.any_by_site()) {
  if (!request.fits_anything()) return;
  const Scheme& scheme = *request.scheme;
  const Fit::FreeValues free_values{.lengths = request.fits_lengths,
                                    .rates = scheme.has_free_rates,
                                    .scale = request.fits_scale()};
  if (scheme.linkage != Linkage::kSeparate && (free_values.lengths || free_values.rates)) {
    fits_.emplace_back(scheme.partitions, trees_[0], free_values);
    return;
  }
  for (size_t i = 0; i < scheme.partitions.size(); ++i) {
    fits_.emplace_back(std::span(scheme.partitions).subspan(i, 1), trees_[i % trees_.size()],
                       free_values);
  }
}

size_t Analysis::MaxQueryCount(const Scheme& scheme) {
  size_t count = 0;
  for (const Partition& partition : scheme.partitions) count += 1 + 2 * partition.free_count;
  return count;
}

bool Analysis::is_fitting() const { return !std::ranges::all_of(fits_, &Fit::done); }

size_t Analysis::fit_rounds() const {
  size_t rounds = 0;
  for (const Fit& fit : fits_)
    rounds = std::max<size_t>(rounds, fit.minimiser().evaluation_count());
  return rounds;
}

Analysis::PartitionValues Analysis::ValuesOf(size_t partition) const {
  if (fits_.empty()) {
    return {trees_[partition % trees_.size()], request_.scheme->partitions[partition].rate};
  }
  const Fit& fit = fits_[partition % fits_.size()];
  const size_t place = partition / fits_.size();
  return {fit.tree(), fit.rate(place), fit.coordinates(place)};
}

absl::Status Analysis::AppendQueries(std::vector<Query>& queries) const {
  if (is_fitting()) {
    for (const Fit& fit : fits_) {
      if (!fit.done()) RETURN_IF_ERROR(fit.AppendQueries(queries));
    }
    return absl::OkStatus();
  }
  const Wanted wanted{.patterns = needs_patterns_,
                      .slopes = request_.details.gradient,
                      .marginals = request_.details.ancestors};
  for (size_t i = 0; i < request_.scheme->partitions.size(); ++i) {
    const Partition& partition = request_.scheme->partitions[i];
    const PartitionValues values = ValuesOf(i);
    ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, partition.ModelAt(values.coordinates));
    queries.push_back({partition.patterns.get(), partition.group, std::move(model), &values.tree,
                       values.rate, wanted});
  }
  return absl::OkStatus();
}

void Analysis::ConsumeResults(std::span<QueryResult>& query_results) {
  if (is_fitting()) {
    for (Fit& fit : fits_) {
      if (!fit.done()) fit.ConsumeResults(query_results);
    }
    return;
  }
  const size_t partitions = request_.scheme->partitions.size();
  result_ = {.evaluation_count = static_cast<uint32_t>(fit_rounds()),
             .converged = std::ranges::all_of(
                 fits_, [](const Fit& fit) { return fit.minimiser().converged(); })};
  for (size_t i = 0; i < partitions; ++i) Record(i, std::move(query_results[i]));
  query_results = query_results.subspan(partitions);
  std::vector<uint32_t>& impossible = result_.impossible_columns;
  std::ranges::sort(impossible);
  impossible.resize(std::min(impossible.size(), Result::kMaxImpossibleColumns));
  done_ = needs_patterns_ || std::isfinite(result_.log_likelihood);
  needs_patterns_ = true;
}

void Analysis::Record(size_t index, QueryResult query_result) {
  const Scheme& scheme = *request_.scheme;
  const Request::Details& details = request_.details;
  const Patterns::Group& group = *scheme.partitions[index].group;
  const PartitionValues values = ValuesOf(index);
  result_.log_likelihood += query_result.log_likelihood;
  PartitionResult& part = result_.partitions.emplace_back(PartitionResult{
      .log_likelihood = query_result.log_likelihood,
      .rate = values.rate,
      .coordinates = {values.coordinates.begin(), values.coordinates.end()},
      .gradient = std::move(query_result.slopes),
  });
  if ((request_.fits_lengths || request_.fits_scale() || details.ancestors) &&
      (index == 0 || scheme.linkage == Linkage::kSeparate)) {
    part.tree = WriteNewick(values.tree, scheme.alignment->taxa(), details.ancestors);
  }
  if (details.sites) part.sites = BySite(group, query_result.log_likelihoods);
  for (size_t site = 0; site < part.sites.size(); ++site) part.sites[site] *= group.WeightOf(site);
  if (details.site_rates) part.site_rates = BySite(group, query_result.rates);
  if (details.ancestors) part.ancestors = BySite(group, query_result.marginals);
  if (!needs_patterns_ || std::isfinite(query_result.log_likelihood)) return;
  for (size_t site = 0; site < group.site_count(); ++site) {
    if (std::isfinite(query_result.log_likelihoods[group.pattern_of_site[site]])) continue;
    result_.impossible_columns.push_back(group.column_of_site[site]);
  }
}

void Analysis::Save(ArchiveWriter& archive) const {
  for (const Fit& fit : fits_) fit.Save(archive);
}

bool Analysis::Restore(ArchiveReader& archive) {
  return std::ranges::all_of(fits_, [&](Fit& fit) { return fit.Restore(archive); });
}

}  // namespace quern::likelihood
