// Prunes one tile of one tree at a time, so that the accumulator and the stack stay in the first
// level of cache. A vector holds one state of neighbouring patterns; climbing a branch is then
// sixteen multiply-adds by scalars, and a tip is a permutation of its table's row.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/likelihood/pruner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/likelihood/cpu_pruner.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

#ifndef QUERN_CPU_PRUNER_ONCE
#define QUERN_CPU_PRUNER_ONCE
namespace quern::likelihood {

using TileValues = std::array<double, TILE_PATTERNS>;

struct alignas(64) TilePartials {
  std::array<TileValues, STATES> states;
};

struct Tile {
  const PruningJob& job;
  const PruningPlan& plan;
  const double* tables;  // [category][step][state][code]
  const u8* codes;       // Of the first taxon.
  const StateSet* common_states;
};

}  // namespace quern::likelihood
#endif

HWY_BEFORE_NAMESPACE();
namespace quern::likelihood::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, 8>;
using Integers = hn::RebindToSigned<Doubles>;
using Vector = hn::Vec<Doubles>;
using StateVectors = std::array<Vector, STATES>;

constexpr Doubles kDoubles;
constexpr Integers kIntegers;
constexpr size_t kLanes = hn::MaxLanes(kDoubles);
constexpr double kImpossible = -std::numeric_limits<double>::infinity();

HWY_INLINE StateVectors Load(const TilePartials& partials, size_t at) {
  StateVectors v;
  for (int i = 0; i < STATES; ++i) v[i] = hn::Load(kDoubles, &partials.states[i][at]);
  return v;
}

HWY_INLINE void Store(const StateVectors& v, TilePartials& partials, size_t at) {
  for (int i = 0; i < STATES; ++i) hn::Store(v[i], kDoubles, &partials.states[i][at]);
}

HWY_INLINE Vector Greatest(const StateVectors& v) {
  return hn::Max(hn::Max(v[0], v[1]), hn::Max(v[2], v[3]));
}

Vector LogOrImpossible(Vector x) {
  return hn::IfThenElse(hn::Gt(x, hn::Zero(kDoubles)), hn::Log(kDoubles, x),
                        hn::Set(kDoubles, kImpossible));
}

// exp(x - greatest), where either may be kImpossible.
Vector ExpBelow(Vector x, Vector greatest) {
  const Vector difference = hn::Sub(x, greatest);
  const auto matters = hn::Gt(difference, hn::Set(kDoubles, -700));
  return hn::IfThenElseZero(matters, hn::Exp(kDoubles, hn::IfThenElseZero(matters, difference)));
}

Vector LogOfSum(Vector a, Vector b) {
  const Vector larger = hn::Max(a, b);
  return hn::Add(larger, hn::Log1p(kDoubles, ExpBelow(hn::Min(a, b), larger)));
}

// Turns logarithms into plain numbers, relative to the greatest, whose logarithm it returns.
Vector LeaveLogarithms(StateVectors& v) {
  const Vector greatest = Greatest(v);
  for (Vector& state : v) state = ExpBelow(state, greatest);
  return greatest;
}

template <bool kLogarithms>
HWY_INLINE Vector Times(Vector a, Vector b) {
  return kLogarithms ? hn::Add(a, b) : hn::Mul(a, b);
}

template <bool kLogarithms, bool kStarts>
void ApplyTip(const double* table, size_t code_count, const u8* codes, TilePartials& partials) {
  const auto apply = [&](auto look_up) HWY_ATTR {
    for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
      const auto bytes = hn::LoadU(hn::Rebind<u8, Doubles>(), codes + at);
      const auto wide =
          hn::BitCast(kIntegers, hn::PromoteTo(hn::RebindToUnsigned<Doubles>(), bytes));
      StateVectors v = look_up(wide);
      if constexpr (!kStarts) {
        const StateVectors others = Load(partials, at);
        for (int i = 0; i < STATES; ++i) v[i] = Times<kLogarithms>(v[i], others[i]);
      }
      Store(v, partials, at);
    }
  };

  u8 any_code = code_count - 1;
  if (code_count > kLanes) {
    any_code = 0;
    for (size_t at = 0; at < TILE_PATTERNS; ++at) any_code |= codes[at];
  }
  if (any_code < kLanes) {
    StateVectors rows;
    for (int i = 0; i < STATES; ++i) rows[i] = hn::LoadU(kDoubles, table + i * code_count);
    apply([&](hn::Vec<Integers> wide) HWY_ATTR {
      const auto indices = hn::IndicesFromVec(kDoubles, wide);
      StateVectors v;
      for (int i = 0; i < STATES; ++i) v[i] = hn::TableLookupLanes(rows[i], indices);
      return v;
    });
  } else {
    apply([&](hn::Vec<Integers> wide) HWY_ATTR {
      StateVectors v;
      for (int i = 0; i < STATES; ++i) {
        v[i] = hn::GatherIndex(kDoubles, table + i * code_count, wide);
      }
      return v;
    });
  }
}

template <bool kLogarithms>
void Climb(const double* table, size_t code_count, TilePartials& partials) {
  std::array<StateVectors, STATES> matrix;
  for (int i = 0; i < STATES; ++i) {
    for (int j = 0; j < STATES; ++j) matrix[i][j] = hn::Set(kDoubles, table[i * code_count + j]);
  }
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    StateVectors v = Load(partials, at);
    const Vector offset = kLogarithms ? LeaveLogarithms(v) : hn::Zero(kDoubles);
    StateVectors above;
    for (int i = 0; i < STATES; ++i) {
      above[i] = hn::Mul(matrix[i][0], v[0]);
      for (int j = 1; j < STATES; ++j) above[i] = hn::MulAdd(matrix[i][j], v[j], above[i]);
      if constexpr (kLogarithms) above[i] = hn::Add(LogOrImpossible(above[i]), offset);
    }
    Store(above, partials, at);
  }
}

template <bool kLogarithms>
void Multiply(const TilePartials& factor, TilePartials& partials) {
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    StateVectors v = Load(partials, at);
    const StateVectors others = Load(factor, at);
    for (int i = 0; i < STATES; ++i) v[i] = Times<kLogarithms>(v[i], others[i]);
    Store(v, partials, at);
  }
}

// Brings the greatest entry into [1/2, 1) by an exact power of two, which it adds to `powers`.
void Rescale(TilePartials& partials, std::array<i64, TILE_PATTERNS>& powers) {
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    StateVectors v = Load(partials, at);
    const auto exponent = hn::ShiftRight<52>(hn::BitCast(kIntegers, Greatest(v)));
    const auto power = hn::Sub(exponent, hn::Set(kIntegers, 1022));
    const Vector factor =
        hn::BitCast(kDoubles, hn::ShiftLeft<52>(hn::Sub(hn::Set(kIntegers, 1023), power)));
    for (Vector& state : v) state = hn::Mul(state, factor);
    Store(v, partials, at);
    hn::StoreU(hn::Add(hn::LoadU(kIntegers, &powers[at]), power), kIntegers, &powers[at]);
  }
}

// Adds one rate category's share of each pattern's likelihood to `mixture`, in logarithms.
template <bool kLogarithms>
void AddCategory(const Tile& tile, size_t category, TilePartials* stack, TileValues& mixture) {
  const Alignment& alignment = *tile.job.alignment;
  const size_t codes = alignment.code_count;
  const double* table = tile.tables + category * tile.plan.steps.size() * STATES * codes;
  std::array<i64, TILE_PATTERNS> powers{};
  TilePartials* top = stack;  // The accumulator, so that pushing copies nothing.
  for (const Step& step : tile.plan.steps) {
    const u8* tip = tile.codes + step.taxon * alignment.padded_patterns;
    if (step.flags & STEP_PUSH) ++top;
    if (step.flags & STEP_START) {
      ApplyTip<kLogarithms, true>(table, codes, tip, *top);
    } else if (step.flags & STEP_TIP) {
      ApplyTip<kLogarithms, false>(table, codes, tip, *top);
    } else if (step.flags & STEP_CLIMB) {
      Climb<kLogarithms>(table, codes, *top);
    }
    if (step.flags & STEP_POP) {
      --top;
      Multiply<kLogarithms>(top[1], *top);
    }
    if (!kLogarithms && (step.flags & STEP_RESCALE)) Rescale(*top, powers);
    table += STATES * codes;
  }

  const ModelParameters& model = tile.job.model;
  for (size_t at = 0; at < TILE_PATTERNS; at += kLanes) {
    StateVectors v = Load(*top, at);
    const Vector power = hn::ConvertTo(kDoubles, hn::LoadU(kIntegers, &powers[at]));
    const Vector offset =
        kLogarithms ? LeaveLogarithms(v) : hn::Mul(power, hn::Set(kDoubles, M_LN2));
    Vector sum = hn::Zero(kDoubles);
    for (int i = 0; i < STATES; ++i) {
      sum = hn::MulAdd(hn::Set(kDoubles, model.frequencies[i]), v[i], sum);
    }
    const Vector term = hn::Add(hn::Add(LogOrImpossible(sum), offset),
                                hn::Set(kDoubles, model.log_weights[category]));
    hn::StoreU(LogOfSum(hn::LoadU(kDoubles, &mixture[at]), term), kDoubles, &mixture[at]);
  }
}

}  // namespace

// The log-likelihood of each pattern. `stack` has room for the plan's depth and one more.
TileValues PruneTile(const Tile& tile, TilePartials* stack) {
  TileValues mixture;
  for (size_t i = 0; i < TILE_PATTERNS; ++i) {
    const double invariant = invariant_likelihood(&tile.job.model, tile.common_states[i]);
    mixture[i] = invariant > 0 ? std::log(invariant) : kImpossible;
  }
  for (size_t category = 0; category < tile.job.category_count; ++category) {
    (tile.plan.needs_logarithms ? AddCategory<true> : AddCategory<false>)(tile, category, stack,
                                                                          mixture);
  }
  return mixture;
}

}  // namespace quern::likelihood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::likelihood {

HWY_EXPORT(PruneTile);

namespace {

class CpuPruner final : public Pruner {
 public:
  CpuPruner(Cpu& cpu, const PruningJob& job) : cpu_(cpu), job_(job) {}

  absl::StatusOr<BatchLikelihoods> Prune(const PruningBatch& batch) override {
    const Alignment& alignment = *job_.alignment;
    ASSIGN_OR_RETURN(const std::span<const u8> codes, alignment.codes.OnHost<u8>());
    ASSIGN_OR_RETURN(const std::span<const u32> weights, alignment.weights.OnHost<u32>());
    ASSIGN_OR_RETURN(const std::span<const u8> common_states, alignment.common_states.OnHost<u8>());
    // A tree with many patterns spans several batches, and keeps its tables through them.
    if (batch.first_tile == 0) RETURN_IF_ERROR(MakeTables(batch));

    const size_t levels =
        1 + std::ranges::max_element(batch.plans, {}, &PruningPlan::stack_depth)->stack_depth;
    std::vector<TilePartials> stacks(cpu_.threads().size() * levels);
    const size_t tiles = batch.plans.size() * batch.tile_count;
    BatchLikelihoods result{
        .partial_sums = std::vector<double>(tiles),
        .patterns = std::vector<double>(job_.wants_patterns ? tiles * TILE_PATTERNS : 0),
    };
    cpu_.threads().ParallelFor(tiles, [&](size_t index, size_t worker) {
      const size_t tree = index / batch.tile_count;
      const size_t first = (batch.first_tile + index % batch.tile_count) * TILE_PATTERNS;
      const Tile tile{job_, batch.plans[tree], TablesOf(batch, tree), &codes[first],
                      &common_states[first]};
      const TileValues values = HWY_DYNAMIC_DISPATCH(PruneTile)(tile, &stacks[worker * levels]);
      double sum = 0;
      for (size_t i = 0; i < TILE_PATTERNS && weights[first + i] > 0; ++i) {
        sum += weights[first + i] * values[i];
      }
      result.partial_sums[index] = sum;
      if (job_.wants_patterns) std::ranges::copy(values, &result.patterns[index * TILE_PATTERNS]);
    });
    return result;
  }

 private:
  size_t TableSize() const { return size_t{STATES} * job_.alignment->code_count; }

  size_t TablesBefore(const PruningBatch& batch, size_t tree) const {
    return tree * job_.category_count * batch.max_steps * TableSize();
  }

  double* TablesOf(const PruningBatch& batch, size_t tree) {
    return &tables_.As<double>()[TablesBefore(batch, tree)];
  }

  absl::Status MakeTables(const PruningBatch& batch) {
    // The last row is loaded as a whole vector.
    const size_t bytes = TablesBefore(batch, batch.plans.size()) * sizeof(double) + HWY_MAX_BYTES;
    if (tables_.size() < bytes) {
      ASSIGN_OR_RETURN(tables_, HostBuffer::Allocate(bytes));
    }
    const size_t categories = job_.category_count;
    cpu_.threads().ParallelFor(batch.plans.size() * categories, [&](size_t index, size_t) {
      const PruningPlan& plan = batch.plans[index / categories];
      const size_t category = index % categories;
      double* entry =
          TablesOf(batch, index / categories) + category * plan.steps.size() * TableSize();
      for (const Step& step : plan.steps) {
        std::array<double, STATES> decay{};
        decay_over(&job_.model, step.length * job_.model.rates[category], decay.data());
        const bool takes_logarithm = plan.needs_logarithms && (step.flags & STEP_TIP);
        for (int state = 0; state < STATES; ++state) {
          for (u32 code = 0; code < job_.alignment->code_count; ++code) {
            const double probability = transition(&job_.model, decay.data(), state, code);
            *entry++ = takes_logarithm ? std::log(probability) : probability;
          }
        }
      }
    });
    return absl::OkStatus();
  }

  Cpu& cpu_;
  const PruningJob& job_;
  HostBuffer tables_;
};

}  // namespace

std::unique_ptr<Pruner> MakeCpuPruner(Cpu& cpu, const PruningJob& job) {
  return std::make_unique<CpuPruner>(cpu, job);
}

}  // namespace quern::likelihood
#endif
