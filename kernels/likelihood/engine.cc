#include "kernels/likelihood/engine.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/work_context.h"
#include "kernels/likelihood/inquiry.h"

namespace quern::likelihood {
namespace {

constexpr uint32_t kCheckpointVersion = 1;

// A wave is large enough to fill any device, and small enough that a checkpoint loses little.
constexpr size_t kMaxWaveQuestions = 2048;
constexpr double kMaxWaveCost = 1e6;  // Of a round, on each compute unit.

constexpr double kTypicalFitRounds = 50;
constexpr double kStepsPerBranchInTwoPasses = 7;

bool TakesTwoPasses(const Request& request) {
  return request.fits_lengths || request.scheme->has_free_rates || request.details.gradient ||
         request.details.ancestors;
}

// Of one inquiry, in the units of StepCost.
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
  const size_t by_questions = kMaxWaveQuestions / Inquiry::QuestionCount(*request.scheme);
  return PiecesWithin(kMaxWaveCost * device.info().compute_units, RoundCost(request),
                      std::clamp<size_t>(by_questions, 1, request.result_count()));
}

// Takes the results in waves. The inquiries of a wave ask their questions together, round by round.
class LikelihoodTask final : public TaskFor<std::vector<Result>> {
 public:
  LikelihoodTask(Device& device, SlicePacer& pacer, Request request)
      : device_(device),
        pacer_(pacer),
        request_(std::move(request)),
        machine_(device.AsGpu() != nullptr ? MakeGpuMachine(*device.AsGpu())
                                           : MakeCpuMachine(*device.AsCpu())) {}

  absl::Status RunSlice() override {
    RETURN_IF_ERROR(PrepareMore());
    RETURN_IF_ERROR(pacer_.Run([&](double budget) { return round_->Advance(budget); }));
    if (round_->done()) EndRound();
    return absl::OkStatus();
  }

  bool done() const override { return results_.size() == request_.result_count(); }

  double progress() const override {
    double finished = results_.size();
    for (const Inquiry& inquiry : wave_) {
      // Nobody knows how long a search will take, so its share only ever approaches 1.
      const double rounds = inquiry.fit_rounds();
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
    for (const Inquiry& inquiry : wave_) inquiry.Save(checkpoint);
    return absl::OkStatus();
  }

  absl::Status Restore(ArchiveReader& checkpoint) override {
    checkpoint.GetVersion("likelihood checkpoint", kCheckpointVersion);
    std::vector<Result> results(checkpoint.Get<uint64_t>());
    for (Result& result : results) result = Result::Load(checkpoint);
    std::vector<Inquiry> wave = BeginWave(results.size(), checkpoint.Get<uint64_t>());
    const bool suits =
        results.size() <= request_.result_count() &&
        std::ranges::all_of(results,
                            [&](const Result& result) { return request_.Suits(result); }) &&
        std::ranges::all_of(wave, [&](Inquiry& inquiry) { return inquiry.Restore(checkpoint); });
    RETURN_IF_ERROR(checkpoint.status());
    if (!suits) return absl::FailedPreconditionError("it was saved for other models or sites");
    results_ = std::move(results);
    wave_ = std::move(wave);
    return absl::OkStatus();
  }

  std::vector<Result> TakeResult() override { return std::move(results_); }

 private:
  absl::Status PrepareMore() override {
    if (wave_.empty()) wave_ = BeginWave(results_.size(), WaveSize(request_, device_));
    if (!round_) {
      std::vector<Question> questions;
      for (const Inquiry& inquiry : wave_) {
        if (!inquiry.done()) RETURN_IF_ERROR(inquiry.Ask(questions));
        Yield();
      }
      round_.emplace(device_, *machine_, std::move(questions));
    }
    return round_->Prepare();
  }

  std::vector<Inquiry> BeginWave(size_t first, size_t size) const {
    std::vector<Inquiry> wave;
    for (size_t i = first; i < std::min(first + size, request_.result_count()); ++i) {
      wave.emplace_back(request_, i);
    }
    return wave;
  }

  void EndRound() {
    std::vector<Answer> answers = round_->TakeAnswers();
    round_.reset();
    std::span<Answer> unheard = answers;
    for (Inquiry& inquiry : wave_) {
      if (!inquiry.done()) inquiry.Hear(unheard);
      YieldAfter(request_.scheme->alignment->taxa().size());
    }
    if (!std::ranges::all_of(wave_, &Inquiry::done)) return;
    for (Inquiry& inquiry : wave_) results_.push_back(inquiry.TakeResult());
    wave_.clear();
  }

  Device& device_;
  SlicePacer& pacer_;
  const Request request_;
  const std::unique_ptr<Machine> machine_;
  std::vector<Result> results_;
  std::vector<Inquiry> wave_;
  std::optional<Evaluation> round_;
};

// At least as large as any job's, for trees of up to `nodes` nodes.
Batch LargestShape(const Request& request, const Partition& partition, u32 nodes) {
  const u32 taxa = request.scheme->alignment->taxa().size();
  const u32 forks = std::max(taxa, nodes - taxa);
  Plan plan{.slot_count = static_cast<u32>(std::bit_width(taxa))};
  if (TakesTwoPasses(request)) {
    plan = {.slot_count = forks + 2, .slope_count = nodes};
    if (request.details.ancestors) plan.marginal_count = (nodes - taxa) * partition.model->states();
  }
  Batch shape = ShapeOf(plan, *partition.model, *partition.patterns);
  shape.table_count = (TakesTwoPasses(request) ? nodes + forks : nodes) + 16;
  return shape;
}

}  // namespace

Engine::Engine(Device& device) : device_(device), pacer_(1e4 * device.info().compute_units) {}

Demand Engine::Estimate(const Request& request) const {
  constexpr double kOperationsPerStep = 30 * int{TILE_PATTERNS};
  constexpr double kFitBytesPerCoordinate = 600;
  const Scheme& scheme = *request.scheme;
  const double rounds = request.fits_anything() ? kTypicalFitRounds : 1;
  const double wave = WaveSize(request, device_);
  const double limit = BatchMemoryLimit(device_);
  const u32 nodes = std::ranges::max_element(request.trees, {}, &Tree::branch_count)->nodes.size();
  const double value_bytes = request.value_count() * sizeof(double);

  Demand demand{.double_operations =
                    kOperationsPerStep * rounds * request.result_count() * RoundCost(request),
                .width = 0,
                .launches = 5 * rounds * request.result_count() / wave,
                .copied_bytes = value_bytes};
  // A batch takes what all jobs need, up to its limit, or else what its one job needs.
  struct Need {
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
    demand.width += jobs * partition.group->tile_count();
    if (inputs.insert(partition.patterns.get()).second)
      demand.AddInput(partition.patterns->codes, device_);
  }
  const double searches = scheme.linkage == Linkage::kSeparate ? scheme.partitions.size() : 1;
  const double fit_bytes =
      request.fits_anything()
          ? kFitBytesPerCoordinate * wave * (searches * nodes + Inquiry::QuestionCount(scheme))
          : 0;
  const double text_bytes = request.fits_lengths || request.fits_scale()
                                ? 40.0 * nodes * searches * request.result_count()
                                : 0;
  demand.checkpoint_bytes =
      value_bytes + text_bytes + fit_bytes +
      sizeof(PartitionResult) * 1.0 * request.result_count() * scheme.partitions.size();
  // Steps take less than their tables.
  demand.host_bytes = 2 * (demand.checkpoint_bytes + models) + std::min(tables.all / 4, limit);
  demand.device_bytes += models + 1.25 * tables.Within(limit) + tiles.Within(2 * limit);
  return demand;
}

absl::StatusOr<std::unique_ptr<TaskFor<std::vector<Result>>>> Engine::Compute(Request request) {
  RETURN_IF_ERROR(request.Check());
  return std::make_unique<LikelihoodTask>(device_, pacer_, std::move(request));
}

}  // namespace quern::likelihood
