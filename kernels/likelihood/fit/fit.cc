#include "kernels/likelihood/fit/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/work_context.h"

namespace quern::likelihood {
namespace {

constexpr double kShortest = 1e-8;
constexpr double kLongest = 100;
// A start outside this range lies where the likelihood is too steep or too flat to guide a search.
constexpr double kShortestStart = 1e-4;
constexpr double kLongestStart = 2;

constexpr double kMaxLogRate = 10;
constexpr double kLogarithmReach = 1.5;
constexpr double kLengthReach = 0.7;

// How far a model's neighbours lie from it.
constexpr double kNudge = 1e-3;
constexpr double kLeastCurvature = 1e-3;

// A length is fitted as its square root, in which the curvature is about the same for all branches.
// The offset, a tenth of a change in the whole alignment, keeps 0 from being a flat spot.
double OffsetFor(double sites) { return 0.1 / sites; }

}  // namespace

Fit::Fit(std::span<const Partition> partitions, Tree tree, Freedom freedom)
    : partitions_(partitions), tree_(std::move(tree)), freedom_(freedom), minimiser_(Begin()) {
  Move();
}

Minimiser Fit::Begin() {
  for (const Partition& partition : partitions_) {
    site_count_ += partition.group->weight;
    rates_.push_back(partition.rate);
  }
  std::vector<double> start;
  std::vector<Minimiser::Range> ranges;
  if (freedom_.lengths) {
    const std::span branches = std::span(tree_.nodes).first(tree_.branch_count());
    double mean = 0;
    for (const Tree::Node& node : branches) mean += node.length / branches.size();
    // Such lengths are times, of which only the proportions tell anything.
    const double scale = mean > 1 ? 0.1 / mean : 1;
    const auto coordinate = [&](double length) {
      return std::sqrt(length + OffsetFor(site_count_));
    };
    for (const Tree::Node& node : branches) {
      start.push_back(coordinate(std::clamp(node.length * scale, kShortestStart, kLongestStart)));
      ranges.push_back({coordinate(kShortest), coordinate(kLongest), kLengthReach});
    }
  }
  if (freedom_.scale) {
    for (const Tree::Node& node : tree_.nodes) unscaled_lengths_.push_back(node.length);
  }
  first_rate_ = start.size();
  if (freedom_.rates) {
    for (const double rate : rates_)
      start.push_back(std::clamp(std::log(rate), -kMaxLogRate, kMaxLogRate));
    ranges.resize(start.size(), {-kMaxLogRate, kMaxLogRate, kLogarithmReach});
  }
  for (const Partition& partition : partitions_) {
    first_of_model_.push_back(start.size());
    for (const auto [value, lowest, highest] : partition.spec.Coordinates()) {
      start.push_back(value);
      ranges.push_back({lowest, highest, kLogarithmReach});
    }
  }
  return {std::move(start), std::move(ranges)};
}

void Fit::Move() {
  const std::span<const double> point = minimiser_.point();
  for (size_t branch = 0; branch < first_rate_; ++branch) {
    const double length = point[branch] * point[branch] - OffsetFor(site_count_);
    tree_.nodes[branch].length = length < kShortest * (1 + 1e-6) ? kShortest : length;
  }
  if (!freedom_.rates) return;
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

absl::Status Fit::Ask(std::vector<Question>& questions) const {
  for (size_t i = 0; i < partitions_.size(); ++i) {
    const Partition& partition = partitions_[i];
    std::vector<double> point(coordinates(i).begin(), coordinates(i).end());
    const auto ask = [&](Wanted wanted) -> absl::Status {
      ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model, partition.ModelAt(point));
      questions.push_back(
          {partition.patterns.get(), partition.group, model, &tree_, rates_[i], wanted});
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(ask({.slopes = freedom_.lengths || freedom_.rates}));
    for (double& coordinate : point) {
      const double centre = coordinate;
      for (const double side : {-kNudge, kNudge}) {
        Yield();
        coordinate = centre + side;
        RETURN_IF_ERROR(ask({}));
      }
      coordinate = centre;
    }
  }
  return absl::OkStatus();
}

void Fit::AddLengths(const Answer& answer, Minimiser::Sample& sample) const {
  const std::span<const double> point = minimiser_.point();
  for (size_t branch = 0; branch < first_rate_; ++branch) {
    const double stretch = 2 * point[branch];
    sample.gradient[branch] -= stretch * answer.slopes[branch];
    sample.curvature[branch] += stretch * stretch * answer.information[branch];
  }
}

void Fit::Hear(std::span<Answer>& answers) {
  const size_t size = minimiser_.point().size();
  Minimiser::Sample sample{0, std::vector<double>(size),
                           std::vector<double>(size, kLeastCurvature)};
  double by_all_rates = 0;
  for (size_t i = 0; i < partitions_.size(); ++i) {
    const Answer& centre = answers[0];
    sample.value -= centre.log_likelihood;
    AddLengths(centre, sample);
    for (size_t branch = 0; freedom_.rates && branch < tree_.branch_count(); ++branch) {
      const double length = tree_.nodes[branch].length;
      sample.gradient[first_rate_ + i] -= length * centre.slopes[branch];
      sample.curvature[first_rate_ + i] += length * length * centre.information[branch];
      by_all_rates -= length * centre.slopes[branch];
    }
    for (size_t k = 0; k < partitions_[i].free_count; ++k) {
      const double below = answers[1 + 2 * k].log_likelihood,
                   above = answers[2 + 2 * k].log_likelihood;
      sample.gradient[first_of_model_[i] + k] = (below - above) / (2 * kNudge);
      sample.curvature[first_of_model_[i] + k] +=
          std::abs(below + above - 2 * centre.log_likelihood) / (kNudge * kNudge);
    }
    answers = answers.subspan(1 + 2 * partitions_[i].free_count);
  }
  // The rates keep their mean, so raising one lowers them all, unless the scale makes up for it.
  for (size_t i = 0; freedom_.rates && !freedom_.scale && i < partitions_.size(); ++i) {
    sample.gradient[first_rate_ + i] -=
        by_all_rates * rates_[i] * partitions_[i].group->weight / site_count_;
  }
  // Far from the maximum, this keeps a step within the coordinate's own scale.
  for (size_t i = 0; i < size; ++i) {
    const double scale = i < first_rate_ ? minimiser_.point()[i] : 1;
    sample.curvature[i] = std::max(sample.curvature[i], std::abs(sample.gradient[i]) / scale);
  }
  minimiser_.Tell(std::move(sample));
  Move();
}

bool Fit::Restore(ArchiveReader& archive) {
  const size_t size = minimiser_.point().size();
  minimiser_.Restore(archive);
  if (!archive.status().ok() || minimiser_.point().size() != size) return false;
  Move();
  return true;
}

}  // namespace quern::likelihood
