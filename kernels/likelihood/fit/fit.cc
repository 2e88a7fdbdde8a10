#include "kernels/likelihood/fit/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/work_context.h"

namespace quern::likelihood {
namespace {

constexpr double kMinLength = 1e-8;
constexpr double kMaxLength = 100;
// Outside this range the likelihood is too steep or too flat to guide the search, so starting
// lengths are clamped to it.
constexpr double kMinStartLength = 1e-4;
constexpr double kMaxStartLength = 2;

constexpr double kMaxLogRate = 10;
constexpr double kMaxLogStep = 1.5;
constexpr double kMaxLengthStep = 0.7;

// The step of the central differences for model parameters.
constexpr double kDifferenceStep = 1e-3;
constexpr double kMinCurvature = 1e-3;

// A length is optimised as the square root of (length + offset), in which the curvature is about
// the same for all branches. The offset, a tenth of a substitution in the whole alignment, keeps
// the gradient from vanishing at length 0.
double OffsetFor(double sites) { return 0.1 / sites; }

}  // namespace

Fit::Fit(std::span<const Partition> partitions, Tree tree, FreeValues free_values)
    : partitions_(partitions),
      tree_(std::move(tree)),
      free_(free_values),
      minimiser_(MakeMinimiser()) {
  ApplyPoint();
}

Minimiser Fit::MakeMinimiser() {
  for (const Partition& partition : partitions_) {
    site_count_ += partition.group->weight;
    rates_.push_back(partition.rate);
  }
  std::vector<double> start;
  std::vector<Minimiser::Range> ranges;
  if (free_.lengths) {
    const std::span branches = std::span(tree_.nodes).first(tree_.branch_count());
    double mean = 0;
    for (const Tree::Node& node : branches) mean += node.length / branches.size();
    // Such long branches are probably in units of time, so only their proportions are used.
    const double scale = mean > 1 ? 0.1 / mean : 1;
    const auto coordinate = [&](double length) {
      return std::sqrt(length + OffsetFor(site_count_));
    };
    for (const Tree::Node& node : branches) {
      start.push_back(
          coordinate(std::clamp(node.length * scale, kMinStartLength, kMaxStartLength)));
      ranges.push_back({coordinate(kMinLength), coordinate(kMaxLength), kMaxLengthStep});
    }
  }
  if (free_.scale) {
    for (const Tree::Node& node : tree_.nodes) unscaled_lengths_.push_back(node.length);
  }
  first_rate_ = start.size();
  if (free_.rates) {
    for (const double rate : rates_)
      start.push_back(std::clamp(std::log(rate), -kMaxLogRate, kMaxLogRate));
    ranges.resize(start.size(), {-kMaxLogRate, kMaxLogRate, kMaxLogStep});
  }
  for (const Partition& partition : partitions_) {
    first_of_model_.push_back(start.size());
    for (const auto [value, lowest, highest] : partition.spec.Coordinates()) {
      start.push_back(value);
      ranges.push_back({lowest, highest, kMaxLogStep});
    }
  }
  return {std::move(start), std::move(ranges)};
}

void Fit::ApplyPoint() {
  const std::span<const double> point = minimiser_.point();
  for (size_t branch = 0; branch < first_rate_; ++branch) {
    const double length = point[branch] * point[branch] - OffsetFor(site_count_);
    tree_.nodes[branch].length = length < kMinLength * (1 + 1e-6) ? kMinLength : length;
  }
  if (!free_.rates) return;
  double mean = 0;
  for (size_t i = 0; i < rates_.size(); ++i) {
    rates_[i] = std::exp(point[first_rate_ + i]);
    mean += rates_[i] * partitions_[i].group->weight / site_count_;
  }
  for (double& rate : rates_) rate /= mean;
  for (size_t node = 0; node < unscaled_lengths_.size(); ++node) {
    tree_.nodes[node].length = unscaled_lengths_[node] * mean;
  }
}

std::span<const double> Fit::coordinates(size_t partition) const {
  return minimiser_.point().subspan(first_of_model_[partition], partitions_[partition].free_count);
}

absl::Status Fit::AppendQueries(std::vector<Query>& queries) const {
  for (size_t i = 0; i < partitions_.size(); ++i) {
    const Partition& partition = partitions_[i];
    std::vector<double> point(coordinates(i).begin(), coordinates(i).end());
    const auto add_query = [&](Wanted wanted) -> absl::Status {
      ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model, partition.ModelAt(point));
      queries.push_back(
          {partition.patterns.get(), partition.group, model, &tree_, rates_[i], wanted});
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(add_query({.slopes = free_.lengths || free_.rates}));
    for (double& coordinate : point) {
      const double centre = coordinate;
      for (const double side : {-kDifferenceStep, kDifferenceStep}) {
        Yield();
        coordinate = centre + side;
        RETURN_IF_ERROR(add_query({}));
      }
      coordinate = centre;
    }
  }
  return absl::OkStatus();
}

void Fit::AddLengthDerivatives(const QueryResult& query_result, Minimiser::Sample& sample) const {
  const std::span<const double> point = minimiser_.point();
  for (size_t branch = 0; branch < first_rate_; ++branch) {
    const double jacobian = 2 * point[branch];
    sample.gradient[branch] -= jacobian * query_result.slopes[branch];
    sample.curvature[branch] += jacobian * jacobian * query_result.information[branch];
  }
}

void Fit::ConsumeResults(std::span<QueryResult>& query_results) {
  const size_t size = minimiser_.point().size();
  Minimiser::Sample sample{0, std::vector<double>(size), std::vector<double>(size, kMinCurvature)};
  double by_all_rates = 0;
  for (size_t i = 0; i < partitions_.size(); ++i) {
    const QueryResult& centre = query_results[0];
    sample.value -= centre.log_likelihood;
    AddLengthDerivatives(centre, sample);
    for (size_t branch = 0; free_.rates && branch < tree_.branch_count(); ++branch) {
      const double length = tree_.nodes[branch].length;
      sample.gradient[first_rate_ + i] -= length * centre.slopes[branch];
      sample.curvature[first_rate_ + i] += length * length * centre.information[branch];
      by_all_rates -= length * centre.slopes[branch];
    }
    for (size_t k = 0; k < partitions_[i].free_count; ++k) {
      const double below = query_results[1 + 2 * k].log_likelihood,
                   above = query_results[2 + 2 * k].log_likelihood;
      sample.gradient[first_of_model_[i] + k] = (below - above) / (2 * kDifferenceStep);
      sample.curvature[first_of_model_[i] + k] +=
          std::abs(below + above - 2 * centre.log_likelihood) / (kDifferenceStep * kDifferenceStep);
    }
    query_results = query_results.subspan(1 + 2 * partitions_[i].free_count);
  }
  // The rates are normalised to a mean of 1, so raising one lowers the others, unless the scale is
  // free to compensate.
  for (size_t i = 0; free_.rates && !free_.scale && i < partitions_.size(); ++i) {
    sample.gradient[first_rate_ + i] -=
        by_all_rates * rates_[i] * partitions_[i].group->weight / site_count_;
  }
  // Far from the maximum, this keeps a step within the coordinate's own scale.
  for (size_t i = 0; i < size; ++i) {
    const double scale = i < first_rate_ ? minimiser_.point()[i] : 1;
    sample.curvature[i] = std::max(sample.curvature[i], std::abs(sample.gradient[i]) / scale);
  }
  minimiser_.Update(std::move(sample));
  ApplyPoint();
}

bool Fit::Restore(ArchiveReader& archive) {
  const size_t size = minimiser_.point().size();
  minimiser_.Restore(archive);
  if (!archive.status().ok() || minimiser_.point().size() != size) return false;
  ApplyPoint();
  return true;
}

}  // namespace quern::likelihood
