#include "kernels/likelihood/machine/evaluation.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/arithmetic.h"
#include "base/work_context.h"
#include "kernels/likelihood/machine/mixing.h"
#include "kernels/slice_sizer.h"

namespace quern::likelihood {
namespace {

constexpr size_t kMaxBatchJobs = 65'535;  // The most rows of blocks in a launch.
// For one tile of every job, on each compute unit: a few milliseconds at most.
constexpr double kMaxBatchCost = 2e4;
constexpr double kLogarithmCost = 10;  // Relative to plain arithmetic.

// Queries with the same key can share a batch.
auto KeyOf(const Query& query) {
  return std::tuple(query.patterns, query.model->classes().size(), query.wanted);
}

// For one tile of each job.
double TileCost(const Batch& shape, bool needs_logarithms) {
  return StepCost(shape.stride) * shape.job_count * shape.class_count * shape.step_count *
         (needs_logarithms ? kLogarithmCost : 1);
}

void AddSums(const Query& query, const double* sums, QueryResult& answer) {
  answer.log_likelihood += sums[0];
  if (!query.wanted.slopes) return;
  answer.slopes.resize(query.tree->branch_count());
  answer.information.resize(answer.slopes.size());
  for (size_t branch = 0; branch < answer.slopes.size(); ++branch) {
    answer.slopes[branch] += sums[1 + 2 * branch];
    answer.information[branch] += sums[2 + 2 * branch];
  }
}

// The kernels leave out the invariant class, which gives every node the state of all the tips.
absl::Status AddMarginals(const Query& query, const double* mixed, QueryResult& answer) {
  const size_t states = query.model->states();
  const size_t inner_nodes =
      std::ranges::count_if(query.tree->nodes, [](auto& node) { return node.child_count > 0; });
  ASSIGN_OR_RETURN(const auto terms, query.model->constants()->OnHost<double>());
  ASSIGN_OR_RETURN(const auto common_states, query.patterns->common_states.OnHost<StateSet>());
  const size_t first = answer.marginals.size() / inner_nodes / states;
  for (size_t pattern = first; pattern < answer.rates.size(); ++pattern, ++mixed) {
    const StateSet common = common_states[query.group->first_pattern + pattern];
    const double invariant = mixed[size_t{MIXED_INVARIANT} * TILE_PATTERNS];
    const double share = invariant > 0 ? invariant / invariant_likelihood(terms.data(), common) : 0;
    for (size_t row = 0; row < inner_nodes * states; ++row) {
      const size_t state = row % states;
      answer.marginals.push_back(mixed[(MIXED_MARGINALS + row) * TILE_PATTERNS] +
                                 (common >> state & 1 ? share * terms[state] : 0));
    }
  }
  return absl::OkStatus();
}

absl::Status AddPatterns(const Query& query, const double* mixed, QueryResult& answer) {
  const size_t count =
      std::min<size_t>(TILE_PATTERNS, query.group->pattern_count - answer.rates.size());
  const auto append = [&](size_t row, std::vector<double>& to) {
    to.insert(to.end(), mixed + row * TILE_PATTERNS, mixed + row * TILE_PATTERNS + count);
  };
  append(MIXED_LOG_LIKELIHOOD, answer.log_likelihoods);
  append(MIXED_RATE, answer.rates);
  return query.wanted.marginals ? AddMarginals(query, mixed, answer) : absl::OkStatus();
}

// Lewis (2001): each site's likelihood is divided by the chance that a site varies. The sums of
// `constants` are of plain likelihoods.
void ConditionOnVariation(const QueryResult& constants, double sites, QueryResult& answer) {
  const double variable = 1 - constants.log_likelihood;
  if (variable <= 0) {
    answer.log_likelihood = IMPOSSIBLE;
    std::ranges::fill(answer.log_likelihoods, IMPOSSIBLE);
    return;
  }
  const double correction = -std::log(variable);
  answer.log_likelihood += sites * correction;
  for (double& value : answer.log_likelihoods) value += correction;
  for (size_t branch = 0; branch < answer.slopes.size(); ++branch) {
    answer.slopes[branch] += sites * constants.slopes[branch] / variable;
  }
}

}  // namespace

double StepCost(size_t stride) { return std::max(stride / 4.0, stride * stride / 48.0); }

size_t BatchMemoryLimit(Device& device) {
  const Gpu* gpu = device.AsGpu();
  const size_t memory = gpu != nullptr ? gpu->memory_limit() : HostBuffer::limit();
  return std::min(memory / 16, size_t{device.info().is_accelerator ? 512U : 64U} << 20);
}

Evaluation::Evaluation(Device& device, Machine& machine, std::vector<Query> queries)
    : device_(device), machine_(machine), queries_(std::move(queries)) {
  size_t answer_count = queries_.size();
  for (size_t i = 0; i < queries_.size(); ++i) {
    waiting_.push_back({i, i});
    if (queries_[i].model->omits_constant_sites()) waiting_.push_back({i, answer_count++});
  }
  answers_.resize(answer_count);
  std::ranges::stable_sort(waiting_, {},
                           [&](const Item& item) { return KeyOf(queries_[item.query]); });
}

PlannedJob Evaluation::PlanFor(const Item& item) const {
  const auto& [patterns, group, model, tree, rate, wanted] = queries_[item.query];
  return {
      .traversal = wanted.takes_two_passes() ? PlanTwoPasses(*tree, *model, rate, wanted)
                                             : PlanOnePass(*tree, *model, rate),
      .model = model.get(),
      .rate = rate,
      .group = item.answer == item.query ? group : &patterns->constants,
  };
}

absl::Status Evaluation::Prepare() {
  if (batch_ || waiting_.empty()) return absl::OkStatus();
  const Query& first = queries_[waiting_.front().query];
  const size_t memory_limit = BatchMemoryLimit(device_);
  std::vector<PlannedJob> jobs;
  std::vector<Item> postponed;
  Batch shape{};
  running_.clear();
  while (!waiting_.empty() && jobs.size() + postponed.size() < kMaxBatchJobs &&
         KeyOf(queries_[waiting_.front().query]) == KeyOf(first)) {
    PlannedJob job = PlanFor(waiting_.front());
    YieldAfter(queries_[waiting_.front().query].tree->nodes.size());
    const bool needs_logarithms = job.traversal.needs_logarithms;
    if (!jobs.empty() && needs_logarithms != jobs.front().traversal.needs_logarithms) {
      postponed.push_back(waiting_.front());
    } else {
      Batch wider = ShapeOf(job.traversal, *job.model, *first.patterns);
      if (!jobs.empty()) {
        wider = Widen(shape, wider);
        if (std::max(TableBytes(wider), wider.job_count * TileBytes(wider)) > memory_limit ||
            TileCost(wider, needs_logarithms) > kMaxBatchCost * device_.info().compute_units) {
          break;
        }
      }
      shape = wider;
      jobs.push_back(std::move(job));
      running_.push_back(waiting_.front());
    }
    waiting_.pop_front();
  }
  waiting_.insert(waiting_.end(), postponed.begin(), postponed.end());
  ASSIGN_OR_RETURN(batch_, PackedBatch::Pack(shape, jobs, *first.patterns, first.wanted));
  next_tile_ = 0;
  return machine_.Compile(*batch_);
}

absl::StatusOr<double> Evaluation::Advance(double budget) {
  RETURN_IF_ERROR(Prepare());
  const Batch& shape = batch_->shape();
  const double cost = TileCost(shape, batch_->needs_logarithms());
  // Fewer tiles than compute units would take just as long, and a part of a round as a whole one.
  const size_t round = DivideRoundingUp(device_.info().compute_units, size_t{shape.job_count});
  const size_t left = batch_->tile_count() - next_tile_;
  const size_t tile_count = std::min(
      RoundUp(PiecesWithin(budget, cost, left), round),
      PiecesWithin(BatchMemoryLimit(device_) * 2.0, shape.job_count * TileBytes(shape), left));
  ASSIGN_OR_RETURN(const Readings readings, machine_.Run(*batch_, next_tile_, tile_count));
  ASSIGN_OR_RETURN(const size_t tiles_done, Collect(readings, tile_count));
  const double units = cost / shape.job_count * tiles_done;
  next_tile_ += tile_count;
  if (tile_count == left) batch_.reset();
  return units;
}

absl::StatusOr<size_t> Evaluation::Collect(const Readings& readings, size_t tile_count) {
  const Batch* const shape = &batch_->shape();
  size_t tiles_done = 0;
  for (size_t job = 0; job < running_.size(); ++job) {
    const Item item = running_[job];
    const Query& query = queries_[item.query];
    for (size_t i = 0; i < tile_count && next_tile_ + i < job_of(shape, job)->tile_count; ++i) {
      const size_t tile = job * tile_count + i;
      ++tiles_done;
      AddSums(query, &readings.sums[tile * sums_size(shape)], answers_[item.answer]);
      if (query.wanted.patterns && item.answer == item.query) {
        RETURN_IF_ERROR(
            AddPatterns(query, &readings.mixed[tile * mixed_size(shape)], answers_[item.answer]));
      }
    }
  }
  return tiles_done;
}

double Evaluation::progress() const {
  const double unfinished =
      batch_ ? running_.size() * (1 - static_cast<double>(next_tile_) / batch_->tile_count()) : 0;
  return 1 - (waiting_.size() + unfinished) / answers_.size();
}

std::vector<QueryResult> Evaluation::TakeResults() {
  size_t second_job = queries_.size();
  for (size_t i = 0; i < queries_.size(); ++i) {
    if (!queries_[i].model->omits_constant_sites()) continue;
    ConditionOnVariation(answers_[second_job++], queries_[i].group->weight, answers_[i]);
  }
  answers_.resize(queries_.size());
  return std::move(answers_);
}

}  // namespace quern::likelihood
