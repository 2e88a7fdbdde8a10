#include "kernels/likelihood/engine.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "kernels/likelihood/model/decomposition.h"
#include "kernels/likelihood/pruner.h"

namespace quern::likelihood {
namespace {

constexpr size_t kMaxBatchTrees = 65'535;            // The most rows of blocks in a launch.
constexpr size_t kMaxBatchTables = size_t{1} << 20;  // About 0.5 GB, at most.
constexpr double kLogarithmCost = 20;                // Relative to plain arithmetic.

constexpr uint32_t kCheckpointVersion = 1;

// The unit of work is one step of one rate category over one tile.
class LikelihoodTask final : public TaskFor<std::vector<TreeLikelihood>> {
 public:
  LikelihoodTask(Device& device, SlicePacer& pacer, Request request)
      : device_(device),
        pacer_(pacer),
        tiles_(request.alignment->padded_patterns / TILE_PATTERNS),
        job_{.alignment = std::move(request.alignment),
             .model = Decompose(request.model),
             .category_count = request.model.categories.size(),
             .wants_patterns = request.include_sites},
        results_(request.trees.size()) {
    const Planner planner(request.model);
    for (Tree& tree : request.trees) job_.plans.push_back(planner.Plan(std::exchange(tree, {})));
  }

  absl::Status RunSlice() override {
    return pacer_.Run([&](double budget) -> absl::StatusOr<double> {
      const PruningBatch batch = NextBatch(budget);
      ASSIGN_OR_RETURN(const BatchLikelihoods likelihoods, pruner_->Prune(batch));
      Collect(batch, likelihoods);
      return TileCost(batch) * batch.tile_count * batch.plans.size();
    });
  }

  bool done() const override { return next_tree_ == results_.size(); }

  double progress() const override {
    return (next_tree_ + static_cast<double>(next_tile_) / tiles_) / results_.size();
  }

  // Holds the trees that are finished.
  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(uint64_t{next_tree_});
    for (const TreeLikelihood& result : std::span(results_).first(next_tree_)) {
      checkpoint.Put(result.total);
      checkpoint.PutArray(result.sites);
    }
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("likelihood checkpoint", kCheckpointVersion);
    std::vector<TreeLikelihood> finished(checkpoint.Get<uint64_t>());
    for (TreeLikelihood& result : finished) {
      checkpoint.Get(result.total);
      result.sites = checkpoint.GetArray<std::vector<double>>();
    }
    RETURN_IF_ERROR(checkpoint.status());
    next_tree_ = finished.size();
    std::ranges::move(finished, results_.begin());
    return absl::OkStatus();
  }

  std::vector<TreeLikelihood> TakeResult() override { return std::move(results_); }

 private:
  absl::Status PrepareMore() override {
    if (Gpu* gpu = device_.AsGpu()) {
      ASSIGN_OR_RETURN(pruner_, MakeGpuPruner(*gpu, job_));
    } else {
      pruner_ = MakeCpuPruner(*device_.AsCpu(), job_);
    }
    return absl::OkStatus();
  }
  double TileCost(const PruningBatch& batch) const {
    return batch.max_steps * job_.category_count *
           (batch.plans.front().needs_logarithms ? kLogarithmCost : 1);
  }

  // Several whole trees if they fit the budget, or else a part of one.
  PruningBatch NextBatch(double budget) const {
    const std::span<const PruningPlan> left = std::span(job_.plans).subspan(next_tree_);
    PruningBatch batch{left.first(1), next_tile_, 0, left.front().steps.size()};
    // Fewer tiles than compute units would take just as long.
    budget = std::max(budget, TileCost(batch) * device_.info().compute_units);
    batch.tile_count = PiecesWithin(budget, TileCost(batch), tiles_ - next_tile_);
    if (batch.tile_count < tiles_) return batch;

    for (size_t trees = 2; trees <= std::min(left.size(), kMaxBatchTrees); ++trees) {
      const PruningPlan& added = left[trees - 1];
      const PruningBatch larger{left.first(trees), 0, tiles_,
                                std::max(batch.max_steps, added.steps.size())};
      if (added.needs_logarithms != left.front().needs_logarithms ||
          trees * tiles_ * TileCost(larger) > budget ||
          trees * larger.max_steps * job_.category_count > kMaxBatchTables) {
        break;
      }
      batch = larger;
    }
    return batch;
  }

  void Collect(const PruningBatch& batch, const BatchLikelihoods& likelihoods) {
    const size_t sums_per_tree = likelihoods.partial_sums.size() / batch.plans.size();
    const size_t patterns_per_tree = likelihoods.patterns.size() / batch.plans.size();
    for (size_t i = 0; i < batch.plans.size(); ++i) {
      TreeLikelihood& result = results_[next_tree_];
      const auto sums =
          std::span(likelihoods.partial_sums).subspan(i * sums_per_tree, sums_per_tree);
      result.total = std::accumulate(sums.begin(), sums.end(), result.total);
      const auto patterns =
          std::span(likelihoods.patterns).subspan(i * patterns_per_tree, patterns_per_tree);
      pattern_values_.insert(pattern_values_.end(), patterns.begin(), patterns.end());

      next_tile_ += batch.tile_count;
      if (next_tile_ < tiles_) return;
      if (job_.wants_patterns) {
        for (const uint32_t pattern : job_.alignment->pattern_of_site) {
          result.sites.push_back(pattern_values_[pattern]);
        }
      }
      pattern_values_.clear();
      next_tile_ = 0;
      ++next_tree_;
    }
  }

  Device& device_;
  SlicePacer& pacer_;
  const size_t tiles_;
  PruningJob job_;
  std::unique_ptr<Pruner> pruner_;

  size_t next_tree_ = 0;
  size_t next_tile_ = 0;
  std::vector<double> pattern_values_;  // Of the tiles before next_tile_.
  std::vector<TreeLikelihood> results_;
};

}  // namespace

Engine::Engine(Device& device) : device_(device), pacer_(1e4 * device.info().compute_units) {}

absl::Status Request::CheckLimits() const {
  const size_t site_values = trees.size() * alignment->site_count();
  if (!include_sites || site_values <= kMaxSiteValues) return absl::OkStatus();
  return InvalidInput(
      "request", absl::StrCat("it asks for ", site_values, " site values, and one call returns ",
                              kMaxSiteValues, "; send fewer trees"));
}

Demand Engine::Estimate(const Request& request) const {
  constexpr double kOperationsPerPattern = 30;  // For one branch and one rate category.
  const Alignment& alignment = *request.alignment;
  const double trees = request.trees.size();
  const double tables = 2.0 * alignment.taxa.size() * request.model.categories.size();
  const double site_bytes =
      request.include_sites ? trees * alignment.site_count() * sizeof(double) : 0;
  Demand demand{
      .double_operations = kOperationsPerPattern * trees * tables * alignment.padded_patterns,
      .width = trees * alignment.padded_patterns / int{TILE_PATTERNS},
      .launches = 5,
      .copied_bytes = site_bytes,
      .host_bytes = 2 * (site_bytes + trees * alignment.taxa.size() * sizeof(Step)),
      .device_bytes = site_bytes + std::clamp<double>(kMaxBatchTables, tables, trees * tables) *
                                       alignment.code_count * int{STATES} * sizeof(double),
      .checkpoint_bytes = site_bytes,
  };
  demand.AddInput(alignment.codes, device_);
  return demand;
}

absl::StatusOr<std::unique_ptr<TaskFor<std::vector<TreeLikelihood>>>> Engine::Compute(
    Request request) {
  RETURN_IF_ERROR(request.CheckLimits());
  return std::make_unique<LikelihoodTask>(device_, pacer_, std::move(request));
}

}  // namespace quern::likelihood
