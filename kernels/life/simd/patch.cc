// A patch has as many rows as a word has bits, and a vector holds several consecutive rows.
// Horizontal neighbours are then a shift away, and vertical ones a permutation of lanes. So under
// an outer-totalistic rule the patch stays in registers for all its generations.

#include "kernels/life/simd/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/life/simd/patch.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "kernels/life/simd/logic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quern::life::HWY_NAMESPACE {
namespace {

template <typename Word>
struct Patch {
  static constexpr size_t kSpare = CpuCircuit::kVectorBytes / sizeof(Word);
  using Tag = hn::CappedTag<Word, kSpare>;
  using Bits = hn::Vec<Tag>;

  static constexpr Tag kTag{};
  static constexpr size_t kRows = 8 * sizeof(Word);
  static constexpr size_t kLanes = hn::MaxLanes(kTag);
  static constexpr size_t kVectors = kRows / kLanes;

  // The spare rows are not initialised. Their contents affect only the halo.
  struct alignas(CpuCircuit::kVectorBytes) Plane {
    Word* rows() { return &words[kSpare]; }
    std::array<Word, kRows + 2 * kSpare> words;
  };

  // `read(plane, row)` gives the vector of rows from `row` on. Returns the planes of the result.
  template <typename Read>
  HWY_INLINE Plane* Step(const CpuRule& rule, PatchStep step, Read read) {
    if (rule.circuit) return StepByCircuit(*rule.circuit, rule.planes, step, read);
    if (rule.is_conways) return StepInRegisters(ConwaysRule<Bits>(), step.generations, read);
    return StepInRegisters(TotalisticRule<Bits>(rule), step.generations, read);
  }

  template <typename Rule, typename Read>
  HWY_INLINE Plane* StepInRegisters(const Rule& rule, int generations, Read read) {
    const auto from_above = hn::IndicesFromVec(kTag, hn::Iota(kTag, kLanes - 1));
    const auto from_below = hn::IndicesFromVec(kTag, hn::Iota(kTag, 1));
    std::array<Bits, kVectors> cells;
    HWY_UNROLL(8)
    for (size_t i = 0; i < kVectors; ++i) cells[i] = read(0, i * kLanes);
    for (; generations > 0; --generations) {
      Bits before = cells[0];
      HWY_UNROLL(8)
      for (size_t i = 0; i < kVectors; ++i) {
        const Bits own = cells[i];
        const Sum<Bits> column =
            AddUp(hn::TwoTablesLookupLanes(kTag, before, own, from_above), own,
                  hn::TwoTablesLookupLanes(kTag, own, cells[(i + 1) % kVectors], from_below));
        cells[i] = rule.Next({hn::Add(column.ones, column.ones), hn::Add(column.twos, column.twos)},
                             {hn::ShiftRight<1>(column.ones), hn::ShiftRight<1>(column.twos)},
                             column, own);
        before = own;
      }
    }
    HWY_UNROLL(8)
    for (size_t i = 0; i < kVectors; ++i) hn::Store(cells[i], kTag, planes[0].rows() + i * kLanes);
    return planes.data();
  }

  template <typename Read>
  Plane* StepByCircuit(const CpuCircuit& circuit, size_t count, PatchStep step, Read read) {
    Plane* from = &planes[0];
    Plane* to = &planes[count];
    Word* left = planes[2 * count].rows();
    Word* right = planes[2 * count + 1].rows();
    for (size_t plane = 0; plane < count; ++plane) {
      for (size_t y = 0; y < kRows; y += kLanes)
        hn::Store(read(plane, y), kTag, from[plane].rows() + y);
    }
    for (int generation = 0; generation < step.generations; ++generation, std::swap(from, to)) {
      for (size_t y = 0; y < kRows; y += kLanes) {
        const Bits cells = hn::Load(kTag, from->rows() + y);
        hn::Store(hn::Add(cells, cells), kTag, left + y);
        hn::Store(hn::ShiftRight<1>(cells), kTag, right + y);
      }
      circuit.Run(step.starts_odd != (generation % 2 == 1),
                  {left, from->rows(), right, to->rows(), kRows * sizeof(Word), sizeof(Word),
                   sizeof(Plane)});
    }
    return from;
  }

  std::array<Plane, 2 * kMaxPlanes + 2> planes;
};

using TilePatch = Patch<uint64_t>;

// Works out which of the three by three tiles read any of the middle tile's marked cells.
class NeighbourMask {
 public:
  NeighbourMask() : top_(hn::Zero(kTag)), all_(top_), bottom_(top_) {}

  HWY_INLINE void Mark(size_t row, TilePatch::Bits cells) {
    all_ = hn::Or(all_, cells);
    if (row < kPatchHalo) top_ = hn::Or(top_, cells);
    if (row >= kTileSide - kPatchHalo) bottom_ = hn::Or(bottom_, cells);
  }

  HWY_INLINE unsigned Tiles() const {
    return Across(top_) | Across(all_) << 3 | Across(bottom_) << 6;
  }

 private:
  static constexpr TilePatch::Tag kTag{};

  static HWY_INLINE unsigned Any(TilePatch::Bits cells, uint64_t columns) {
    return !hn::AllFalse(kTag, hn::Ne(hn::And(cells, hn::Set(kTag, columns)), hn::Zero(kTag)));
  }

  static HWY_INLINE unsigned Across(TilePatch::Bits cells) {
    constexpr uint64_t kEdge = (1 << kPatchHalo) - 1;
    return Any(cells, kEdge) | Any(cells, ~uint64_t{0}) << 1 |
           Any(cells, kEdge << (kTileSide - kPatchHalo)) << 2;
  }

  TilePatch::Bits top_, all_, bottom_;
};

}  // namespace

void StepLeavesWithVectors(const CpuRule& rule, PatchStep step,
                           const std::array<const uint16_t*, 4>& leaves, uint16_t* middle) {
  using LeafPatch = Patch<uint32_t>;
  constexpr size_t kSide = LeafPatch::kRows / 2;
  constexpr LeafPatch::Tag kTag;
  constexpr hn::Rebind<uint16_t, LeafPatch::Tag> kHalves;
  LeafPatch patch;
  LeafPatch::Plane* result = patch.Step(rule, step, [&](size_t plane, size_t y) HWY_ATTR {
    const size_t offset = plane * kSide + y % kSide;
    const auto west = hn::PromoteTo(kTag, hn::LoadU(kHalves, leaves[y / kSide * 2] + offset));
    const auto east = hn::PromoteTo(kTag, hn::LoadU(kHalves, leaves[y / kSide * 2 + 1] + offset));
    return hn::Or(west, hn::ShiftLeft<kSide>(east));
  });
  for (int plane = 0; plane < rule.planes; ++plane, middle += kSide) {
    for (size_t y = 0; y < kSide; y += LeafPatch::kLanes) {
      const auto rows = hn::LoadU(kTag, result[plane].rows() + kPatchHalo + y);
      hn::StoreU(hn::TruncateTo(kHalves, hn::ShiftRight<kPatchHalo>(rows)), kHalves, middle + y);
    }
  }
}

unsigned StepTileWithVectors(const CpuRule& rule, PatchStep step,
                             const std::array<const uint64_t*, 9>& tiles, uint64_t* middle) {
  constexpr TilePatch::Tag kTag;
  TilePatch patch;
  TilePatch::Plane* result = patch.Step(rule, step, [&](size_t plane, size_t y) HWY_ATTR {
    const size_t row = y + kTileSide - kPatchHalo;
    const uint64_t* const* three = &tiles[row / kTileSide * 3];
    const size_t offset = plane * kTileSide + row % kTileSide;
    return hn::Or3(hn::ShiftRight<kTileSide - kPatchHalo>(hn::Load(kTag, three[0] + offset)),
                   hn::ShiftLeft<kPatchHalo>(hn::Load(kTag, three[1] + offset)),
                   hn::ShiftLeft<kTileSide + kPatchHalo>(hn::Load(kTag, three[2] + offset)));
  });
  const auto columns = hn::Set(kTag, (uint64_t{1} << kTileSide) - 1);
  const uint64_t* before = tiles[4];
  NeighbourMask neighbour_mask;
  for (int plane = 0; plane < rule.planes; ++plane, middle += kTileSide, before += kTileSide) {
    HWY_UNROLL(6)
    for (size_t y = 0; y < kTileSide; y += TilePatch::kLanes) {
      const auto rows = hn::And(columns, hn::ShiftRight<kPatchHalo>(hn::Load(
                                             kTag, result[plane].rows() + kPatchHalo + y)));
      neighbour_mask.Mark(y, hn::Xor(rows, hn::Load(kTag, before + y)));
      hn::Store(rows, kTag, middle + y);
    }
  }
  return neighbour_mask.Tiles();
}

unsigned OccupiedNeighbourMaskWithVectors(int planes, const uint64_t* tile) {
  NeighbourMask neighbour_mask;
  for (size_t y = 0; y < size_t{kTileSide} * planes; y += TilePatch::kLanes) {
    neighbour_mask.Mark(y % kTileSide, hn::Load(TilePatch::kTag, tile + y));
  }
  return neighbour_mask.Tiles();
}

}  // namespace quern::life::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::life {

HWY_EXPORT(StepLeavesWithVectors);
HWY_EXPORT(StepTileWithVectors);
HWY_EXPORT(OccupiedNeighbourMaskWithVectors);

void StepLeaves(const CpuRule& rule, PatchStep step, const std::array<const uint16_t*, 4>& leaves,
                uint16_t* middle) {
  HWY_DYNAMIC_DISPATCH(StepLeavesWithVectors)(rule, step, leaves, middle);
}

unsigned StepTile(const CpuRule& rule, PatchStep step, const std::array<const uint64_t*, 9>& tiles,
                  uint64_t* middle) {
  return HWY_DYNAMIC_DISPATCH(StepTileWithVectors)(rule, step, tiles, middle);
}

unsigned OccupiedNeighbourMask(int planes, const uint64_t* tile) {
  return HWY_DYNAMIC_DISPATCH(OccupiedNeighbourMaskWithVectors)(planes, tile);
}

}  // namespace quern::life
#endif
