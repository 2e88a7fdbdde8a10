// Since heights judge a walk, only as many low bits of a value are needed as steps remain to take.
// So whatever their size, the sieves' survivors first take 52 steps in 64-bit vector lanes. Those
// that are left start again in 128 bits for 117 steps, and the few after that in wide limbs.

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

// The survivors of some lines. A name is class << LINE_BITS | place.
struct Candidates {
  static constexpr size_t kBatch = 512;
  static constexpr size_t kCapacity = kBatch + LINE_LENGTH + hn::MaxLanes(kUnsigned);

  size_t count = 0;
  std::array<u64, kCapacity> low_bits = {};
  std::array<i64, kCapacity> heights = {};
  std::array<u64, kCapacity> names = {};
};

// The low bits of a line's number after the class's steps.
u128 ValueAt(const Window& window, const ResidueClass& entry, const Line& line, u32 place) {
  u128 scaled_start = 0;
  std::memcpy(&scaled_start, window.origin.scaled[entry.odd_steps], sizeof scaled_start);
  return scaled_start +
         ((line.carry + place) * window.origin.powers_of_3[entry.odd_steps] + value_of(entry));
}

void AddSurvivors(const CpuTables& tables, const Window& window, size_t index,
                  Candidates& candidates, Tally& tally) {
  const ResidueClass& entry = tables.classes[index];
  const Line line = line_of(&window, entry);
  const auto first = static_cast<u64>(ValueAt(window, entry, line, 0));
  const u64 spacing = window.origin.powers_of_3[entry.odd_steps];
  const i64 height = height_after(window.shape.depth, entry.odd_steps);

  std::array<u32, LINE_WORDS> words = tables.mod9_masks[line.first_mod_9];
  for (u32 word = 0; word < LINE_WORDS; ++word) {
    words[word] &=
        lookahead_bits(tables.vectors.data(), window.shape, line.vector, line.first_bit, word);
    if (line.length < LINE_LENGTH) words[word] &= length_bits(line.length, word);
  }
  size_t count = candidates.count;
  for (u32 word = 0; word < LINE_WORDS; word += 2) {
    for (u64 bits = u64{words[word + 1]} << 32 | words[word]; bits != 0;
         bits &= bits - 1, ++count) {
      const u64 place = 32 * word + std::countr_zero(bits);
      candidates.low_bits[count] = first + place * spacing;
      candidates.heights[count] = height;
      candidates.names[count] = index << LINE_BITS | place;
    }
  }
  tally.on_lines += line.length;
  tally.past_mod_9 += count_past_mod_9(line.length, tables.mod9_masks[line.first_mod_9][0]);
  tally.candidates += count - std::exchange(candidates.count, count);
}

// Keeps only the names of those that do not end their walk safely within 64 bits' worth of jumps.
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
    kept += hn::CompressBlendedStore(hn::LoadU(kUnsigned, &candidates.names[i]),
                                     hn::RebindMask(kUnsigned, keep), kUnsigned,
                                     &candidates.names[kept]);
  }
  candidates.count = kept;
}

// Free of branches, so that the processor overlaps one number's jumps with the next one's.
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

void Drain(const CpuTables& tables, const Window& window, Candidates& candidates,
           Sifting& sifting) {
  const Jump* jumps = tables.jumps.data();
  DropInLanes(jumps, window.safe_height, candidates);
  size_t kept = 0;
  for (const u64 name : std::span(candidates.names).first(candidates.count)) {
    const ResidueClass& entry = tables.classes[name >> LINE_BITS];
    candidates.names[kept] = name;
    kept += !EndsSafely(jumps, ValueAt(window, entry, line_of(&window, entry), name % LINE_LENGTH),
                        height_after(window.shape.depth, entry.odd_steps), window.safe_height);
  }
  for (const u64 name : std::span(candidates.names).first(kept)) {
    const Line line = line_of(&window, tables.classes[name >> LINE_BITS]);
    const Suspect suspect = examine(&window, line.offset, name % LINE_LENGTH, jumps, kJumpSteps);
    if (may_matter(&window, suspect)) sifting.suspects.push_back(suspect);
    if (is_long(suspect)) {
      ++sifting.tally.long_walks;
      sifting.tally.long_walk_sum +=
          weigh_long_walk(window.origin.low + suspect.offset, suspect.steps);
    }
  }
  candidates.count = 0;
}

}  // namespace

void FilterLines(const CpuTables& tables, const Window& window, size_t first_class,
                 size_t end_class, Sifting& sifting) {
  Candidates candidates;
  for (size_t index = first_class; index < end_class; ++index) {
    AddSurvivors(tables, window, index, candidates, sifting.tally);
    if (candidates.count >= Candidates::kBatch) Drain(tables, window, candidates, sifting);
  }
  Drain(tables, window, candidates, sifting);
}

}  // namespace quern::collatz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::collatz {

HWY_EXPORT(FilterLines);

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

  absl::StatusOr<std::optional<Sifting>> Run(const Window& window, int /*number_bits*/,
                                             size_t first_class, size_t count) override {
    const CpuTables tables{classes_.As<ResidueClass>(), vectors_, jumps_, mod9_masks_};
    struct alignas(128) Unshared : Sifting {};  // No two threads count in one cache line.
    std::vector<Unshared> found(threads_.size());
    InChunks(first_class, count, [&](size_t begin, size_t end, size_t worker) {
      HWY_DYNAMIC_DISPATCH(FilterLines)(tables, window, begin, end, found[worker]);
    });
    Sifting all;
    for (const Sifting& some : found) {
      all.suspects.insert(all.suspects.end(), some.suspects.begin(), some.suspects.end());
      for (u64 Tally::* field : {&Tally::on_lines, &Tally::past_mod_9, &Tally::candidates,
                                 &Tally::long_walks, &Tally::long_walk_sum}) {
        all.tally.*field += some.tally.*field;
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
