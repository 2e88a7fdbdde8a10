#include "kernels/likelihood/engine.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/work_context.h"
#include "kernels/likelihood/analysis.h"

namespace quern::likelihood {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

// A wave is the analyses that run together. It is large enough to fill any device, and small enough
// that a restart loses little.
constexpr size_t kMaxWaveQueries = 2048;
constexpr double kMaxWaveCost = 1e6;  // Of a round, on each compute unit.

constexpr double kTypicalFitRounds = 50;
constexpr double kStepsPerBranchInTwoPasses = 7;

bool TakesTwoPasses(const Request& request) {
  return request.fits_lengths || request.scheme->has_free_rates || request.details.gradient ||
         request.details.ancestors;
}

// The cost of one round of one analysis, in the units of StepCost.
double RoundCost(const Request& request) {
  const double branches = 2.0 * request.scheme->alignment->taxa().size();
  double cost = 0;
  for (const Partition& partition : request.scheme->partitions) {
    const double passes =
        (TakesTwoPasses(request) ? kStepsPerBranchInTwoPasses : 1) + 2.0 * partition.free_count;
    cost += passes * branches * partition.model->classes().size() * partition.group->tile_count() *
            StepCost(partition.model->stride());
  }
  return cost;
}

size_t WaveSize(const Request& request, const Device& device) {
  const size_t by_queries = kMaxWaveQueries / Analysis::MaxQueryCount(*request.scheme);
  return PiecesWithin(kMaxWaveCost * device.info().compute_units, RoundCost(request),
                      std::clamp<size_t>(by_queries, 1, request.result_count()));
}

// Computes the results in waves. In each round, the queries of all of a wave's analyses are
// evaluated together.
class LikelihoodTask final : public TaskFor<std::vector<Result>> {
 public:
  LikelihoodTask(Device& device, SliceSizer& sizer, Request request)
      : device_(device),
        sizer_(sizer),
        request_(std::move(request)),
        machine_(device.AsGpu() != nullptr ? MakeGpuMachine(*device.AsGpu())
                                           : MakeCpuMachine(*device.AsCpu())) {}

  absl::Status RunSlice() override {
    RETURN_IF_ERROR(PrepareMore());
    RETURN_IF_ERROR(sizer_.Run([&](double budget) { return round_->Advance(budget); }));
    if (round_->done()) EndRound();
    return absl::OkStatus();
  }

  bool done() const override { return results_.size() == request_.result_count(); }

  double progress() const override {
    double finished = results_.size();
    for (const Analysis& analysis : wave_) {
      // A fit's length is not known in advance, so its share only approaches 1.
      const double rounds = analysis.fit_rounds();
      finished += request_.fits_anything() ? rounds / (rounds + kTypicalFitRounds)
                  : round_                 ? round_->progress()
                                           : 0;
    }
    return finished / request_.result_count();
  }

  absl::Status Save(ArchiveWriter& checkpoint) const override {
    checkpoint.PutVersion(kCheckpointVersion);
    checkpoint.Put(uint64_t{results_.size()});
    for (const Result& result : results_) result.Save(checkpoint);
    checkpoint.Put(uint64_t{wave_.size()});
    for (const Analysis& analysis : wave_) analysis.Save(checkpoint);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("likelihood checkpoint", kCheckpointVersion);
    std::vector<Result> results(checkpoint.Get<uint64_t>());
    for (Result& result : results) result = Result::Load(checkpoint);
    std::vector<Analysis> wave = BeginWave(results.size(), checkpoint.Get<uint64_t>());
    const bool matches =
        results.size() <= request_.result_count() &&
        std::ranges::all_of(results,
                            [&](const Result& result) { return request_.Matches(result); }) &&
        std::ranges::all_of(wave, [&](Analysis& analysis) { return analysis.Restore(checkpoint); });
    RETURN_IF_ERROR(checkpoint.status());
    if (!matches) return absl::FailedPreconditionError("it was saved for other models or sites");
    results_ = std::move(results);
    wave_ = std::move(wave);
    return absl::OkStatus();
  }

  std::vector<Result> TakeResult() override { return std::move(results_); }

 private:
  absl::Status PrepareMore() override {
    if (wave_.empty()) wave_ = BeginWave(results_.size(), WaveSize(request_, device_));
    if (!round_) {
      std::vector<Query> queries;
      for (const Analysis& analysis : wave_) {
        if (!analysis.done()) RETURN_IF_ERROR(analysis.AppendQueries(queries));
        Yield();
      }
      round_.emplace(device_, *machine_, std::move(queries));
    }
    return round_->Prepare();
  }

  std::vector<Analysis> BeginWave(size_t first, size_t size) const {
    std::vector<Analysis> wave;
    for (size_t i = first; i < std::min(first + size, request_.result_count()); ++i) {
      wave.emplace_back(request_, i);
    }
    return wave;
  }

  void EndRound() {
    std::vector<QueryResult> query_results = round_->TakeResults();
    round_.reset();
    std::span<QueryResult> unconsumed = query_results;
    for (Analysis& analysis : wave_) {
      if (!analysis.done()) analysis.ConsumeResults(unconsumed);
      YieldAfter(request_.scheme->alignment->taxa().size());
    }
    if (!std::ranges::all_of(wave_, &Analysis::done)) return;
    for (Analysis& analysis : wave_) results_.push_back(analysis.TakeResult());
    wave_.clear();
  }

  Device& device_;
  SliceSizer& sizer_;
  const Request request_;
  const std::unique_ptr<Machine> machine_;
  std::vector<Result> results_;
  std::vector<Analysis> wave_;
  std::optional<Evaluation> round_;
};

// A batch shape at least as large as that of any job for this partition, for trees of up to `nodes`
// nodes.
Batch LargestShape(const Request& request, const Partition& partition, u32 nodes) {
  const u32 taxa = request.scheme->alignment->taxa().size();
  const u32 inner_nodes = std::max(taxa, nodes - taxa);
  Traversal traversal{.slot_count = static_cast<u32>(std::bit_width(taxa))};
  if (TakesTwoPasses(request)) {
    traversal = {.slot_count = inner_nodes + 2, .slope_count = nodes};
    if (request.details.ancestors)
      traversal.marginal_count = (nodes - taxa) * partition.model->states();
  }
  Batch shape = ShapeOf(traversal, *partition.model, *partition.patterns);
  shape.table_count = (TakesTwoPasses(request) ? nodes + inner_nodes : nodes) + 16;
  return shape;
}

}  // namespace

Engine::Engine(Device& device) : device_(device), sizer_(1e4 * device.info().compute_units) {}

ResourceEstimate Engine::Estimate(const Request& request) const {
  constexpr double kOperationsPerStep = 30 * int{TILE_PATTERNS};
  constexpr double kFitBytesPerCoordinate = 600;
  const Scheme& scheme = *request.scheme;
  const double rounds = request.fits_anything() ? kTypicalFitRounds : 1;
  const double wave = WaveSize(request, device_);
  const double limit = BatchMemoryLimit(device_);
  const u32 nodes = std::ranges::max_element(request.trees, {}, &Tree::branch_count)->nodes.size();
  const double value_bytes = request.value_count() * sizeof(double);

  ResourceEstimate estimate{.double_operations = kOperationsPerStep * rounds *
                                                 request.result_count() * RoundCost(request),
                            .width = 0,
                            .launches = 5 * rounds * request.result_count() / wave,
                            .copied_bytes = value_bytes};
  // A batch takes the memory that all jobs need, up to its limit, but at least what one job needs.
  struct MemoryNeed {
    double one = 0;
    double all = 0;

    void Add(double bytes, double count) {
      one = std::max(one, bytes);
      all += bytes * count;
    }
    double Within(double limit) const { return std::max(one, std::min(all, limit)); }
  } tables, tiles;
  double models = 0;
  std::set<const Patterns*> inputs;
  for (const Partition& partition : scheme.partitions) {
    const Batch shape = LargestShape(request, partition, nodes);
    const double jobs =
        wave * (1 + 2 * partition.free_count) * (1 + partition.spec.omits_constant_sites);
    tables.Add(TableBytes(shape), jobs);
    tiles.Add(TileBytes(shape), jobs * partition.group->tile_count());
    models += (partition.free_count > 0 ? jobs : 1) * partition.model->constants()->size();
    estimate.width += jobs * partition.group->tile_count();
    if (inputs.insert(partition.patterns.get()).second)
      estimate.AddInput(partition.patterns->codes, device_);
  }
  const double fits = scheme.linkage == Linkage::kSeparate ? scheme.partitions.size() : 1;
  const double fit_bytes =
      request.fits_anything()
          ? kFitBytesPerCoordinate * wave * (fits * nodes + Analysis::MaxQueryCount(scheme))
          : 0;
  const double text_bytes = request.fits_lengths || request.fits_scale()
                                ? 40.0 * nodes * fits * request.result_count()
                                : 0;
  estimate.checkpoint_bytes =
      value_bytes + text_bytes + fit_bytes +
      sizeof(PartitionResult) * 1.0 * request.result_count() * scheme.partitions.size();
  // The host holds the steps, which are reckoned at a quarter of the size of their tables.
  estimate.host_bytes = 2 * (estimate.checkpoint_bytes + models) + std::min(tables.all / 4, limit);
  estimate.device_bytes += models + 1.25 * tables.Within(limit) + tiles.Within(2 * limit);
  return estimate;
}

absl::StatusOr<std::unique_ptr<TaskFor<std::vector<Result>>>> Engine::Compute(Request request) {
  RETURN_IF_ERROR(request.Check());
  return std::make_unique<LikelihoodTask>(device_, sizer_, std::move(request));
}

}  // namespace quern::likelihood
