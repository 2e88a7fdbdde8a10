// The passes that multiply matrices. Vectors run along a line's patterns, so a step's entries of a
// matrix are broadcasts, and scaling needs no sum across lanes.

#include "kernels/likelihood/session/cpu_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/likelihood/session/cpu_kernels.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace quern::likelihood::session::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag{};
constexpr size_t kLanes = hn::MaxLanes(Tag());
constexpr size_t kLine = GROUP_PATTERNS;

// Takes one segment through steps. `kStates` is 0 unless the compiler is to know it.
template <size_t kStates>
class Updater {
 public:
  Updater(const Item& item, u32 written) : item_(item), written_(written) {}

  void Run(const Step& step) {
    double* const first_scratch = item_.scratch;
    double* const second_scratch = first_scratch + stride() * kLine;
    alignas(64) std::array<double, kLine> peaks{};
    for (size_t category = 0; category < item_.pass.categories; ++category) {
      const double* first = Carry(step.first, step.flags & FIRST_IS_TIP, category, first_scratch);
      const double* second =
          Carry(step.second, step.flags & SECOND_IS_TIP, category, second_scratch);
      double* const out = Partials(step.destination, category);
      for (size_t i = 0; i < states() * kLine; i += kLanes) {
        const Vector product = hn::Mul(hn::Load(kTag, first + i), hn::Load(kTag, second + i));
        Write(product, out, i);
        if (!(step.flags & WRITES_SCALE)) continue;
        const Vector peak = hn::Load(kTag, &peaks[i % kLine]);
        hn::Store(hn::IfThenElse(hn::Gt(product, peak), product, peak), kTag, &peaks[i % kLine]);
      }
    }
    if (step.scale) Scale(step, peaks);
  }

 private:
  size_t states() const { return kStates > 0 ? kStates : item_.pass.states; }
  size_t stride() const { return kStates > 0 ? kStates : item_.pass.stride; }
  double* Row(Line row) const { return item_.memory + start_of(row + item_.index); }

  double* Partials(Line buffer, size_t category) const {
    return item_.memory +
           start_of(buffer + (size_t{item_.index} * item_.pass.categories + category) * states());
  }

  HWY_INLINE void Write(Vector values, double* lines, size_t at) const {
    if (written_ != ~0U) {
      const std::array<u8, 8> bits = {static_cast<u8>(written_ >> at % kLine)};
      values =
          hn::IfThenElse(hn::LoadMaskBits(kTag, bits.data()), values, hn::Load(kTag, lines + at));
    }
    hn::Store(values, kTag, lines + at);
  }

  const double* Carry(Operand operand, bool is_tip, size_t category, double* out) const {
    const double* matrix =
        item_.memory + start_of(operand.matrix) + category * item_.pass.matrix_size;
    if (is_tip) {
      const auto* codes = reinterpret_cast<const u8*>(item_.memory + start_of(operand.buffer));
      LookUp(matrix, codes + item_.index * kLine, out);
      return out;
    }
    const double* partials = Partials(operand.buffer, category);
    if (!operand.matrix) return partials;
    Climb(matrix, partials, out);
    return out;
  }

  void LookUp(const double* HWY_RESTRICT matrix, const u8* codes, double* HWY_RESTRICT out) const {
    const hn::RebindToSigned<Tag> index_tag;
    for (size_t at = 0; at < kLine; at += kLanes) {
      const auto code = hn::PromoteTo(
          index_tag,
          hn::PromoteTo(hn::Rebind<int32_t, Tag>(), hn::LoadU(hn::Rebind<u8, Tag>(), codes + at)));
      const auto row = hn::Mul(code, hn::Set(index_tag, stride()));
      for (size_t from = 0; from < states(); ++from) {
        // With so few states, choosing among them all is quicker than a gather.
        Vector entries = kStates > 0 ? hn::Set(kTag, matrix[kStates * kStates + from])
                                     : hn::GatherIndex(kTag, matrix + from, row);
        for (size_t to = 0; to != kStates; ++to) {
          entries = hn::IfThenElse(hn::RebindMask(kTag, hn::Eq(code, hn::Set(index_tag, to))),
                                   hn::Set(kTag, matrix[to * kStates + from]), entries);
        }
        hn::Store(entries, kTag, out + from * kLine + at);
      }
    }
  }

  // Four states at a time, for as many patterns as leave their sums in registers.
  void Climb(const double* HWY_RESTRICT matrix, const double* HWY_RESTRICT in,
             double* HWY_RESTRICT out) const {
    constexpr size_t kRows = 4, kVectors = kLanes == 8 ? 4 : 2;
    for (size_t from = 0; from < states(); from += kRows) {
      for (size_t at = 0; at < kLine; at += kVectors * kLanes) {
        std::array<std::array<Vector, kVectors>, kRows> sums;
        for (auto& row : sums) row.fill(hn::Zero(kTag));
        for (size_t to = 0; to < states(); ++to) {
          for (size_t r = 0; r < kRows; ++r) {
            const Vector entry = hn::Set(kTag, matrix[to * stride() + from + r]);
            for (size_t i = 0; i < kVectors; ++i) {
              const Vector below = hn::Load(kTag, in + to * kLine + at + i * kLanes);
              sums[r][i] = hn::MulAdd(entry, below, sums[r][i]);
            }
          }
        }
        for (size_t r = 0; r < kRows; ++r) {
          for (size_t i = 0; i < kVectors; ++i) {
            hn::Store(sums[r][i], kTag, out + (from + r) * kLine + at + i * kLanes);
          }
        }
      }
    }
  }

  void Scale(const Step& step, std::array<double, kLine>& peaks) const {
    if (step.flags & WRITES_SCALE) std::ranges::transform(peaks, peaks.begin(), scale_factor);
    double* const partials = Partials(step.destination, 0);
    const size_t size = item_.pass.categories * states() * kLine;
    for (size_t at = 0; at < kLine; at += kLanes) {
      Vector inverse;
      if (step.flags & WRITES_SCALE) {
        const Vector factor = hn::Load(kTag, &peaks[at]), logarithm = hn::Log(kTag, factor);
        inverse = hn::Div(hn::Set(kTag, 1), factor);
        Write(logarithm, Row(step.scale), at);
        if (step.cumulative) {
          double* const sums = Row(step.cumulative);
          Write(hn::Add(hn::Load(kTag, sums + at), logarithm), sums, at);
        }
      } else {
        // In halves, since Exp ends a little short of the largest double.
        const Vector root =
            hn::Exp(kTag, hn::Mul(hn::Load(kTag, Row(step.scale) + at), hn::Set(kTag, -0.5)));
        inverse = hn::Mul(root, root);
      }
      for (size_t i = at; i < size; i += kLine) {
        Write(hn::Mul(hn::Load(kTag, partials + i), inverse), partials, i);
      }
    }
  }

  const Item& item_;
  const u32 written_;
};

template <size_t kStates>
void UpdateWith(const Item& item) {
  const Range segments = segments_of(&item.pass, item.memory, item.index);
  for (u32 index = segments.begin; index < segments.end; ++index) {
    const Segment segment = segment_at(&item.pass, item.memory, index);
    const Range list = list_of(&item.pass, segment);
    Updater<kStates> updater(item, segment.patterns);
    for (u32 unit = list.begin; unit < list.end; unit += sizeof(Step) / 16) {
      updater.Run(*reinterpret_cast<const Step*>(record_at(&item.pass, unit)));
    }
  }
}

// Four rows of the sum that layout.h describes, for one vector of `from`s.
template <size_t kWidth>
void SumBlock(const Pass& pass, const double* left, const double* right, const double* conjugates,
              const Complex* factors, double* out) {
  constexpr hn::CappedTag<double, kWidth> kBlockTag;
  std::array<hn::Vec<decltype(kBlockTag)>, 4> sums;
  sums.fill(hn::Zero(kBlockTag));
  for (size_t k = 0; k < pass.states; ++k) {
    const auto add = [&](size_t row, double factor) HWY_ATTR {
      const auto entries = hn::Load(kBlockTag, right + row * pass.stride);
      for (size_t i = 0; i < sums.size(); ++i) {
        const auto product = hn::Mul(hn::Set(kBlockTag, left[i * pass.stride + k]), entries);
        sums[i] = hn::Add(sums[i], hn::Mul(product, hn::Set(kBlockTag, factor)));
      }
    };
    add(k, factors[k].real);
    if (factors[k].imaginary != 0) add(conjugates[k], -factors[k].imaginary);
  }
  for (size_t i = 0; i < sums.size(); ++i) hn::Store(sums[i], kBlockTag, out + i * pass.stride);
}

// Leaves it at the start of the scratch memory.
template <size_t kWidth>
void SumProducts(const Item& item, const MatrixJob& job, size_t category) {
  const size_t states = item.pass.states, stride = item.pass.stride;
  const bool is_eigen = job.kind < MATRIX_PRODUCT;
  const size_t offset = category * item.pass.matrix_size;
  const double* const left = item.memory + start_of(job.left) + (is_eigen ? 0 : offset);
  const double* const right =
      item.memory + start_of(job.right) + (is_eigen ? stride * stride : offset);
  const double* const values = right + stride * stride;
  auto* const factors = reinterpret_cast<Complex*>(item.scratch + stride * stride);
  for (size_t k = 0; k < states; ++k) {
    factors[k] = is_eigen
                     ? evolve(job, item.script[job.numbers + category],
                              values[EIGEN_REAL * stride + k], values[EIGEN_IMAGINARY * stride + k])
                     : Complex{1, 0};
  }
  for (size_t from = 0; from < states; from += std::min(kWidth, kLanes)) {
    for (size_t to = 0; to < states; to += 4) {
      SumBlock<kWidth>(item.pass, left + to * stride, right + from,
                       values + EIGEN_CONJUGATE * stride, factors,
                       item.scratch + to * stride + from);
    }
  }
}

}  // namespace

void Update(const Item& item) { (item.pass.states == 4 ? UpdateWith<4> : UpdateWith<0>)(item); }

void Make(const Item& item) {
  const Pass& pass = item.pass;
  const size_t states = pass.states, stride = pass.stride, category = item.index % pass.categories;
  const auto& job = reinterpret_cast<const MatrixJob*>(&pass + 1)[item.index / pass.categories];
  if (job.kind != MATRIX_GIVEN)
    (stride == 4 ? SumProducts<4> : SumProducts<8>)(item, job, category);
  double* const matrix = item.memory + start_of(job.destination) + category * pass.matrix_size;
  const size_t given = job.numbers + category * states * states;
  for (size_t to = 0; to < states; ++to) {
    for (size_t from = 0; from < states; ++from) {
      matrix[to * stride + from] = job.kind == MATRIX_GIVEN
                                       ? item.script[given + from * states + to]
                                       : clean_entry(job, item.scratch[to * stride + from]);
    }
  }
  std::fill_n(matrix + states * stride, states, job.gap);
}

}  // namespace quern::likelihood::session::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::likelihood::session {

HWY_EXPORT(Make);
HWY_EXPORT(Update);

void MakeMatrix(const Item& item) { HWY_DYNAMIC_DISPATCH(Make)(item); }
void UpdateGroup(const Item& item) { HWY_DYNAMIC_DISPATCH(Update)(item); }

}  // namespace quern::likelihood::session
#endif
