// Makes the tables of layout.h from the series of series.h, as matrices [to][from].

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/likelihood/machine/cpu_kernels.h"
#include "kernels/likelihood/model/series.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/likelihood/machine/cpu_tables.cc"
#include "hwy/foreach_target.h"  // Must come before the other Highway headers.
//
#include "kernels/likelihood/machine/cpu_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quern::likelihood::HWY_NAMESPACE {
namespace {

constexpr size_t kMaxStride = 64;

template <bool kNarrow>
void SumSeries(Rows<kNarrow> rows, const double* series, Expansion expansion, double* matrix) {
  // Several chains of multiply-adds overlap.
  constexpr size_t kLanes = Rows<kNarrow>::kLanes;
  constexpr size_t kVectors = (kNarrow ? 16 : 32) / kLanes;
  const typename Rows<kNarrow>::Tag tag;
  const size_t size = rows.stride() * rows.stride();
  const auto jumps = hn::Set(tag, expansion.jumps);
  const auto decay = hn::Set(tag, std::exp(-expansion.jumps));
  for (size_t at = 0; at < size; at += kVectors * kLanes) {
    std::array<decltype(hn::Zero(tag)), kVectors> sums;
    sums.fill(hn::Zero(tag));
    for (size_t term = expansion.terms; term-- > 0;) {
      for (size_t i = 0; i < kVectors; ++i) {
        sums[i] =
            hn::MulAdd(sums[i], jumps, hn::LoadU(tag, series + term * size + at + i * kLanes));
      }
    }
    for (size_t i = 0; i < kVectors; ++i) {
      hn::Store(hn::Mul(sums[i], decay), tag, matrix + at + i * kLanes);
    }
  }
}

// Dividing by each state's old total keeps rounding errors from doubling with every squaring.
template <bool kNarrow>
void Square(Rows<kNarrow> rows, double* matrix, double* spare) {
  const size_t stride = rows.stride();
  std::array<double, kMaxStride> shares{};
  for (size_t to = 0; to < rows.states(); ++to) {
    for (size_t from = 0; from < stride; ++from) shares[from] += matrix[to * stride + from];
  }
  for (double& share : std::span(shares).first(stride)) share = share > 0 ? 1 / share : 0;
  rows.Multiply(matrix, stride, matrix, spare);
  for (size_t to = 0; to < rows.states(); ++to) {
    for (size_t from = 0; from < rows.states(); ++from) {
      matrix[to * stride + from] = spare[to * stride + from] * shares[from];
    }
  }
}

template <bool kNarrow>
void Make(Rows<kNarrow> rows, Table table, const SiteClass& site_class, const double* series,
          std::span<const StateSet> states_of_code, double* entries) {
  const size_t stride = rows.stride();
  if (table.kind == TABLE_JUMP) {
    std::copy_n(series + stride * stride, stride * stride, entries);
    return;
  }
  const Expansion expansion = expand(table.length * site_class.speed, site_class.longest_path);
  SumSeries(rows, series, expansion, entries);
  alignas(64) std::array<double, kNarrow ? 16 : kMaxStride * kMaxStride> spare;
  for (u32 i = 0; i < expansion.squarings; ++i) Square(rows, entries, spare.data());

  if (table.kind == TABLE_DOWN) {
    for (size_t i = 0; i < rows.states(); ++i) {
      for (size_t j = 0; j < i; ++j) std::swap(entries[i * stride + j], entries[j * stride + i]);
    }
  } else if (table.kind == TABLE_TIP) {
    for (size_t code = rows.state_count; code < states_of_code.size(); ++code) {
      double* const row = entries + code * stride;
      std::fill_n(row, stride, 0);
      for (StateSet left = states_of_code[code]; left != 0; left &= left - 1) {
        const double* const state = entries + std::countr_zero(left) * stride;
        for (size_t from = 0; from < stride; ++from) row[from] += state[from];
      }
    }
  }
}

}  // namespace

void MakeAny(const Batch& batch, Table table, const SiteClass& site_class, const double* series,
             std::span<const StateSet> states_of_code, double* entries) {
  if (batch.stride == 4) {
    Make(Rows<true>{batch.states}, table, site_class, series, states_of_code, entries);
  } else {
    Make(Rows<false>{batch.states}, table, site_class, series, states_of_code, entries);
  }
}

}  // namespace quern::likelihood::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::likelihood {

HWY_EXPORT(MakeAny);

void MakeTable(const Batch& batch, Table table, const SiteClass& site_class, const double* series,
               std::span<const StateSet> states_of_code, double* entries) {
  HWY_DYNAMIC_DISPATCH(MakeAny)(batch, table, site_class, series, states_of_code, entries);
}

}  // namespace quern::likelihood
#endif
