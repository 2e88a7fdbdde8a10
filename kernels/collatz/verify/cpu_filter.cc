// The filter on the CPU. Walks are judged by heights, so a value needs only as many low bits as
// there are steps left to take. Whatever their size, the sieves' survivors therefore first take 52
// steps in 64-bit SIMD lanes. Those that have not ended start again in 128 bits for 117 steps, and
// the few left after that go to bound_number.

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "base/arithmetic.h"
#include "kernels/collatz/verify/filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/collatz/verify/cpu_filter.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/highway.h"

#ifndef QUERN_CPU_FILTER_ONCE
#define QUERN_CPU_FILTER_ONCE
namespace quern::collatz {

inline constexpr int kJumpSteps = 13;

struct CpuTables {
  std::span<const ResidueClass> classes;
  std::span<const u32> vectors;
  std::span<const Jump> jumps;
  const Mod9Masks& mod9_masks;
};

}  // namespace quern::collatz
#endif

HWY_BEFORE_NAMESPACE();
namespace quern::collatz::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<u64, 8> kUnsigned;
constexpr hn::RebindToSigned<decltype(kUnsigned)> kSigned;
constexpr u64 kJumpMask = (1 << kJumpSteps) - 1;

// The numbers of some progressions that passed the sieves. An id is class << PROGRESSION_BITS |
// place.
struct Candidates {
  static constexpr size_t kBatch = 512;
  static constexpr size_t kCapacity = kBatch + PROGRESSION_LENGTH + hn::MaxLanes(kUnsigned);

  size_t count = 0;
  std::array<u64, kCapacity> low_bits = {};
  std::array<i64, kCapacity> heights = {};
  std::array<u64, kCapacity> ids = {};
};

// The low 128 bits of a progression's number at `place`, after the class's steps.
u128 ValueAt(const Window& window, const ResidueClass& entry, const Progression& progression,
             u32 place) {
  u128 scaled_start = 0;
  std::memcpy(&scaled_start, window.origin.scaled[entry.odd_steps], sizeof scaled_start);
  return scaled_start + ((progression.carry + place) * window.origin.powers_of_3[entry.odd_steps] +
                         value_of(entry));
}

void AddSurvivors(const CpuTables& tables, const Window& window, size_t index,
                  Candidates& candidates, FilterStats& stats) {
  const ResidueClass& entry = tables.classes[index];
  const Progression progression = progression_of(&window, entry);
  const auto first = static_cast<u64>(ValueAt(window, entry, progression, 0));
  const u64 spacing = window.origin.powers_of_3[entry.odd_steps];
  const i64 height = height_after(window.shape.depth, entry.odd_steps);

  std::array<u32, PROGRESSION_WORDS> words = tables.mod9_masks[progression.first_mod_9];
  for (u32 word = 0; word < PROGRESSION_WORDS; ++word) {
    words[word] &= lookahead_bits(tables.vectors.data(), window.shape, progression.vector,
                                  progression.first_bit, word);
    if (progression.length < PROGRESSION_LENGTH)
      words[word] &= length_bits(progression.length, word);
  }
  size_t count = candidates.count;
  for (u32 word = 0; word < PROGRESSION_WORDS; word += 2) {
    for (u64 bits = u64{words[word + 1]} << 32 | words[word]; bits != 0;
         bits &= bits - 1, ++count) {
      const u64 place = 32 * word + std::countr_zero(bits);
      candidates.low_bits[count] = first + place * spacing;
      candidates.heights[count] = height;
      candidates.ids[count] = index << PROGRESSION_BITS | place;
    }
  }
  stats.past_residue += progression.length;
  stats.past_mod_9 +=
      count_past_mod_9(progression.length, tables.mod9_masks[progression.first_mod_9][0]);
  stats.candidates += count - std::exchange(candidates.count, count);
}

// Takes as many jumps as 64 bits decide, and drops the candidates that end within them and stay
// below `safe_height`. Only `ids` is valid afterwards.
void DropInLanes(const Jump* jumps, i64 safe_height, Candidates& candidates) {
  const auto field = [](auto entry, int shift, int bits) HWY_ATTR {
    return hn::And(hn::ShiftRightSame(entry, shift), hn::Set(kUnsigned, (u64{1} << bits) - 1));
  };
  const auto multiply = [](auto narrow, auto other) HWY_ATTR {
    const hn::Repartition<u32, decltype(kUnsigned)> halves;
    return hn::MulEven(hn::BitCast(halves, narrow), hn::BitCast(halves, other));
  };
  size_t kept = 0;
  for (size_t i = 0; i < candidates.count; i += hn::Lanes(kUnsigned)) {
    auto x = hn::LoadU(kUnsigned, &candidates.low_bits[i]);
    auto height = hn::LoadU(kSigned, &candidates.heights[i]);
    auto goes_on = hn::FirstN(kSigned, hn::Lanes(kSigned));
    auto too_high = hn::FirstN(kSigned, 0);
    for (int jump = 0; jump < 64 / kJumpSteps; ++jump) {
      const auto entry = hn::GatherIndex(kUnsigned, reinterpret_cast<const u64*>(jumps),
                                         hn::BitCast(kSigned, field(x, 0, kJumpSteps)));
      const auto rise = hn::BitCast(kSigned, hn::ShiftLeft<5>(field(entry, 21, 7)));
      const auto drop = hn::BitCast(kSigned, hn::ShiftLeft<1>(hn::ShiftRight<53>(entry)));
      too_high = hn::Or(too_high, hn::Gt(hn::Add(height, rise), hn::Set(kSigned, safe_height)));
      goes_on = hn::And(goes_on, hn::Gt(height, drop));
      const auto climb = multiply(field(entry, 28, 4), hn::Set(kUnsigned, CLIMB + HALVING));
      height = hn::Add(
          height, hn::Sub(hn::BitCast(kSigned, climb), hn::Set(kSigned, kJumpSteps * HALVING)));

      const auto multiplier = field(entry, 0, 21);
      const auto high_product =
          hn::ShiftLeft<32>(multiply(multiplier, hn::ShiftRight<32 + kJumpSteps>(x)));
      x = hn::Add(hn::Add(multiply(multiplier, hn::ShiftRight<kJumpSteps>(x)), high_product),
                  field(entry, 32, 21));
    }
    const auto keep = hn::And(hn::Or(goes_on, too_high), hn::FirstN(kSigned, candidates.count - i));
    kept +=
        hn::CompressBlendedStore(hn::LoadU(kUnsigned, &candidates.ids[i]),
                                 hn::RebindMask(kUnsigned, keep), kUnsigned, &candidates.ids[kept]);
  }
  candidates.count = kept;
}

// The same test in 128 bits. It has no branches, so the processor overlaps successive numbers.
bool EndsSafely(const Jump* jumps, u128 x, i32 height, i32 safe_height) {
  static_assert(MAX_DEPTH + 128 / kJumpSteps * kJumpSteps <= kUncheckedSteps);
  i32 peak = 0;
  i32 margin = 1;
  for (int i = 0; i < 128 / kJumpSteps; ++i) {
    const Jump jump = jumps[x & kJumpMask];
    peak = std::max(peak, height + rise_of(jump));
    margin = std::min(margin, height - drop_of(jump));
    height += height_after(kJumpSteps, odd_steps_of(jump));
    x = (x >> kJumpSteps) * multiplier_of(jump) + addend_of(jump);
  }
  return margin <= 0 && peak <= safe_height;
}

void WalkCandidates(const CpuTables& tables, const Window& window, Candidates& candidates,
                    FilterResult& filtered) {
  const Jump* jumps = tables.jumps.data();
  DropInLanes(jumps, window.safe_height, candidates);
  size_t kept = 0;
  for (const u64 id : std::span(candidates.ids).first(candidates.count)) {
    const ResidueClass& entry = tables.classes[id >> PROGRESSION_BITS];
    candidates.ids[kept] = id;
    kept += !EndsSafely(
        jumps, ValueAt(window, entry, progression_of(&window, entry), id % PROGRESSION_LENGTH),
        height_after(window.shape.depth, entry.odd_steps), window.safe_height);
  }
  for (const u64 id : std::span(candidates.ids).first(kept)) {
    const Progression progression = progression_of(&window, tables.classes[id >> PROGRESSION_BITS]);
    const Suspect suspect =
        bound_number(&window, progression.offset, id % PROGRESSION_LENGTH, jumps, kJumpSteps);
    if (needs_exact_walk(&window, suspect)) filtered.suspects.push_back(suspect);
    if (is_long(suspect)) {
      ++filtered.stats.long_walks;
      filtered.stats.long_walk_sum +=
          long_walk_term(window.origin.low + suspect.offset, suspect.steps);
    }
  }
  candidates.count = 0;
}

}  // namespace

void FilterProgressions(const CpuTables& tables, const Window& window, size_t first_class,
                        size_t end_class, FilterResult& filtered) {
  Candidates candidates;
  for (size_t index = first_class; index < end_class; ++index) {
    AddSurvivors(tables, window, index, candidates, filtered.stats);
    if (candidates.count >= Candidates::kBatch)
      WalkCandidates(tables, window, candidates, filtered);
  }
  WalkCandidates(tables, window, candidates, filtered);
}

}  // namespace quern::collatz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::collatz {

HWY_EXPORT(FilterProgressions);

namespace {

class CpuFilter final : public Filter {
 public:
  CpuFilter(Cpu& cpu, const SieveShape& shape, HostBuffer classes)
      : threads_(cpu.threads()),
        shape_(shape),
        classes_(std::move(classes)),
        vectors_(LookaheadWords(shape)),
        jumps_(JumpTable(kJumpSteps, shape.merges)),
        mod9_masks_(MakeMod9Masks(shape)) {}

  size_t class_count() const override { return classes_.size() / sizeof(ResidueClass); }

  absl::Status Prepare(int /*number_bits*/) override { return absl::OkStatus(); }

  absl::Status BuildLookahead(size_t first, size_t count) override {
    InChunks(first, count, [&](size_t begin, size_t end, size_t) {
      for (size_t index = begin; index < end; ++index) {
        vectors_[index] = lookahead_word(shape_, index);
      }
    });
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<FilterResult>> Run(const Window& window, int /*number_bits*/,
                                                  size_t first_class, size_t count) override {
    const CpuTables tables{classes_.As<ResidueClass>(), vectors_, jumps_, mod9_masks_};
    // So that no two threads write to one cache line.
    struct alignas(128) PaddedResult : FilterResult {};
    std::vector<PaddedResult> found(threads_.size());
    InChunks(first_class, count, [&](size_t begin, size_t end, size_t worker) {
      HWY_DYNAMIC_DISPATCH(FilterProgressions)(tables, window, begin, end, found[worker]);
    });
    FilterResult all;
    for (const FilterResult& some : found) {
      all.suspects.insert(all.suspects.end(), some.suspects.begin(), some.suspects.end());
      for (u64 FilterStats::* field :
           {&FilterStats::past_residue, &FilterStats::past_mod_9, &FilterStats::candidates,
            &FilterStats::long_walks, &FilterStats::long_walk_sum}) {
        all.stats.*field += some.stats.*field;
      }
    }
    return all;
  }

 private:
  void InChunks(size_t first, size_t count, absl::FunctionRef<void(size_t, size_t, size_t)> work) {
    constexpr size_t kChunk = 128;
    threads_.ParallelFor(DivideRoundingUp(count, kChunk), [&](size_t chunk, size_t worker) {
      work(first + chunk * kChunk, first + std::min(count, (chunk + 1) * kChunk), worker);
    });
  }

  ThreadPool& threads_;
  const SieveShape shape_;
  const HostBuffer classes_;
  std::vector<u32> vectors_;
  const std::vector<Jump> jumps_;
  const Mod9Masks mod9_masks_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Filter>> MakeCpuFilter(Cpu& cpu, const SieveShape& shape) {
  ASSIGN_OR_RETURN(HostBuffer classes, SurvivingClasses(shape.depth, shape.merges));
  return std::make_unique<CpuFilter>(cpu, shape, std::move(classes));
}

}  // namespace quern::collatz
#endif
