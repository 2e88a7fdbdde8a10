// The dense algorithm on the CPU. A pass copies out each slab of the raster with its halo, steps it
// several generations in cache, and writes its interior to the other buffer. The grid's topology
// matters only while the halo is copied.

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "kernels/life/dense/stepper.h"
#include "kernels/life/simd/slab.h"
#include "kernels/slice_sizer.h"

namespace quern::life {
namespace {

u64 Reversed(u64 bits) {
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  return __builtin_bswap64((bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F));
}

// The 64 cells from (left, y) on, wrapped round the grid's edges. They are read in pieces that
// cross no edge.
u64 WrappedWord(const RasterView& raster, const Edges& edges, u32 plane, i32 left, i32 y) {
  if (!edges.wraps_x && !edges.wraps_y) return word_at(raster, plane, left, y);
  if (edges.wraps_x && !edges.mirrors_y && edges.shift_y == 0 && !edges.is_sphere && y >= 0 &&
      y < edges.height && edges.width >= 64 && left < edges.width + 64) {
    // The usual case: an ordinary torus, on which the row repeats.
    return word_at(raster, plane, i64{left} + edges.width, y) | word_at(raster, plane, left, y) |
           word_at(raster, plane, left - edges.width, y) |
           word_at(raster, plane, left - 2 * i64{edges.width}, y);
  }
  const bool is_mirrored = edges.mirrors_x && (floor_quotient(y, edges.height) & 1);
  const bool goes_by_cell = edges.is_sphere || !edges.wraps_x;
  u64 word = 0;
  for (i32 filled = 0, count = 1; filled < 64; filled += count) {
    i32 x = left + filled;
    i32 row = y;
    const i32 before_side = (floor_quotient(x, edges.width) + 1) * i64{edges.width} - x;
    if (!wrap_cell(edges, &x, &row)) continue;
    if (!goes_by_cell)
      count = std::min({64 - filled, before_side, is_mirrored ? x + 1 : edges.width - x});
    const u64 cells = is_mirrored ? Reversed(word_at(raster, plane, x - 63, row))
                                  : word_at(raster, plane, x, row);
    word |= (cells & columns_within(count, 0)) << filled;
  }
  return word;
}

class CpuStepper final : public Stepper {
 public:
  CpuStepper(Cpu& cpu, const Rule& rule, std::shared_ptr<const CpuRule> cpu_rule)
      : threads_(cpu.threads()),
        grid_(rule.grid),
        rule_(std::move(cpu_rule)),
        pass_generations_(rule.AllowsWideHalo() ? Slab::kMaxGenerations : 1) {}

  absl::Status Start(const Raster& raster, bool is_odd) override {
    ASSIGN_OR_RETURN(from_, raster.OnHost());
    edges_ = grid_.EdgesOf(from_.width, from_.height);
    used_words_ = DivideRoundingUp(from_.width, 64);
    slabs_across_ = DivideRoundingUp(used_words_, Slab::kMaxWords);
    slab_words_ = DivideRoundingUp(used_words_, slabs_across_);
    is_odd_ = is_odd;
    next_slab_ = 0;
    for (HostBuffer& buffer : buffers_) {
      if (buffer.size() == raster.words->size()) continue;
      buffer = HostBuffer();
      ASSIGN_OR_RETURN(buffer, HostBuffer::Allocate(raster.words->size()));
    }
    // A row's padding word is never written, and a reused buffer may hold old cells there.
    if (used_words_ != static_cast<int64_t>(row_words(from_.width))) {
      std::ranges::fill(buffers_[1].As<u64>(), 0);
    }
    if (storage_.size() > 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        storage_, HostBuffer::Allocate(threads_.size() * planes_per_slab() * sizeof(Slab::Plane)));
    return absl::OkStatus();
  }

  absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) override {
    const size_t slabs = slabs_across_ * DivideRoundingUp(from_.height, Slab::kMaxRows);
    const double slab_cost =
        64 * rule_->weight() * Slab::kMaxGenerations *
        RoundUp(slab_words_ + 2, Slab::kVectorWords) *
        (std::min<size_t>(from_.height, Slab::kMaxRows) + Slab::kMaxGenerations);
    double cost = 0;
    do {
      const size_t generations = std::min(generations_left, pass_generations_);
      const size_t count = PiecesWithin(std::max(budget - cost, slab_cost * threads_.size()),
                                        slab_cost, slabs - next_slab_);
      threads_.ParallelFor(count, [&](size_t index, size_t worker) {
        AdvanceSlab(next_slab_ + index, generations, worker);
      });
      cost += count * slab_cost;
      next_slab_ = (next_slab_ + count) % slabs;
      if (next_slab_ == 0) {
        std::swap(buffers_[0], buffers_[1]);
        from_.words = buffers_[0].As<u64>().data();
        is_odd_ ^= generations % 2 == 1;
        generations_left -= generations;
      }
    } while (generations_left > 0 && cost + slab_cost <= budget);
    return cost;
  }

  absl::StatusOr<Words> CopyCells() override {
    ASSIGN_OR_RETURN(HostBuffer words,
                     HostBuffer::CopyOf(std::span(from_.words, buffers_[0].size() / sizeof(u64))));
    return std::make_shared<ResidentData>(std::move(words));
  }

  absl::StatusOr<Words> Finish() override {
    return std::make_shared<ResidentData>(std::move(buffers_[0]));
  }

  void Abandon() override { buffers_ = {}; }

 private:
  size_t planes_per_slab() const { return Slab::PlanesOfStorage(rule_->planes); }

  void AdvanceSlab(int64_t index, int64_t generations, size_t worker) {
    const int64_t left = index % slabs_across_ * slab_words_;
    const int64_t top = index / slabs_across_ * Slab::kMaxRows;
    const int64_t words = std::min(slab_words_, used_words_ - left);
    const int64_t rows = std::min<int64_t>(Slab::kMaxRows, edges_.height - top);
    Slab slab{storage_.As<Slab::Plane>().subspan(worker * planes_per_slab(), planes_per_slab()),
              RoundUp<size_t>(words + 2, Slab::kVectorWords),
              static_cast<size_t>(rows + 2 * generations)};
    CopyIn(left - 1, top - generations, words + 2, slab);

    const size_t result = StepSlab(*rule_, is_odd_, generations, slab);
    for (int64_t plane = 0; plane < rule_->planes; ++plane) {
      for (int64_t y = 0; y < rows; ++y) {
        u64* to = &buffers_[1].As<u64>()[RowOffset(plane, top + y) + left];
        std::copy_n(slab.Row(result + plane, generations + y) + 1, words, to);
        to[words - 1] &= columns_within(edges_.width, left + words - 1);
      }
    }
  }

  size_t RowOffset(int64_t plane, int64_t y) const {
    return (plane * edges_.height + y) * row_words(edges_.width);
  }

  void CopyIn(int64_t left, int64_t top, int64_t words, Slab& slab) const {
    const auto rows = static_cast<int64_t>(slab.rows);
    slab.first_inside_row = edges_.wraps_y ? 0 : std::max<int64_t>(0, -top);
    slab.end_inside_row = edges_.wraps_y ? rows : std::min(rows, edges_.height - top);
    slab.inside_columns.fill(~u64{0});
    for (int64_t x = 0; x < words && !edges_.wraps_x; ++x) {
      slab.inside_columns[x] = left + x < 0 ? 0 : columns_within(edges_.width, left + x);
    }
    const bool wraps_y_plainly = !edges_.mirrors_x && edges_.shift_x == 0 && !edges_.is_sphere;
    const int64_t end_whole = std::min(words, edges_.width / 64 - left);
    for (int plane = 0; plane < rule_->planes; ++plane) {
      for (size_t y = 0; y < slab.rows; ++y) {
        u64* to = slab.Row(plane, y);
        if (y < slab.first_inside_row || y >= slab.end_inside_row) {
          std::fill_n(to, slab.pitch, 0);
          std::fill_n(slab.Row(rule_->planes + plane, y), slab.pitch, 0);
          continue;
        }
        int64_t row = top + static_cast<int64_t>(y);
        if (wraps_y_plainly) row = Wrap(row, edges_.height);
        int64_t x = 0;
        if (left < 0) to[x++] = WrappedWord(from_, edges_, plane, -64, row);
        if (row >= 0 && row < edges_.height && x < end_whole) {
          std::copy_n(from_.words + RowOffset(plane, row) + left + x, end_whole - x, to + x);
          x = end_whole;
        }
        for (; x < words; ++x) to[x] = WrappedWord(from_, edges_, plane, 64 * (left + x), row);
      }
    }
  }

  ThreadPool& threads_;
  const Grid grid_;
  const std::shared_ptr<const CpuRule> rule_;
  const uint64_t pass_generations_;

  Edges edges_{};
  int64_t used_words_ = 0;
  int64_t slabs_across_ = 0;
  int64_t slab_words_ = 0;

  HostBuffer storage_;                 // A slab for each thread.
  RasterView from_{};                  // The starting cells, and after a pass buffers_[0].
  std::array<HostBuffer, 2> buffers_;  // A pass writes the second.
  bool is_odd_ = false;
  size_t next_slab_ = 0;
};

}  // namespace

std::unique_ptr<Stepper> MakeCpuStepper(Cpu& cpu, const Rule& rule,
                                        std::shared_ptr<const CpuRule> cpu_rule) {
  return std::make_unique<CpuStepper>(cpu, rule, std::move(cpu_rule));
}

}  // namespace quern::life
