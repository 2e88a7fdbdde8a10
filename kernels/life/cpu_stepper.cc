// A pass copies each tile of the board out with its halo, advances it by several generations in
// cache, and writes its middle to the other buffer. Edges are dealt with only while copying.

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "base/arithmetic.h"
#include "kernels/life/cpu_tile.h"
#include "kernels/life/stepper.h"
#include "kernels/slice_pacer.h"

namespace quern::life {
namespace {

// The 64 cells from `column` on, in a row that repeats for ever in both directions.
u64 WrappedWord(const u64* row, int64_t width, int64_t column) {
  u64 word = 0;
  column = Wrap(column, width);
  for (int64_t filled = 0; filled < 64;) {
    const int64_t count = std::min(width - column, 64 - column % 64);
    word |= row[column / 64] >> (column % 64) << filled;  // Bits past the width are 0.
    filled += count;
    column = column + count == width ? 0 : column + count;
  }
  return word;
}

class CpuStepper final : public Stepper {
 public:
  CpuStepper(Cpu& cpu, Transition transition) : threads_(cpu.threads()), transition_(transition) {}

  absl::StatusOr<std::shared_ptr<const ResidentData>> Draw(const Grid& grid,
                                                           RandomCells random) override {
    SetGrid(grid);
    ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(board_bytes()));
    const std::span<u64> cells = buffer.As<u64>();
    ForEachBand([&](int64_t first_row, int64_t end_row, size_t) {
      for (int64_t i = first_row * pitch_; i < end_row * pitch_; ++i) {
        cells[i] = random_word(random.seed, random.density, grid.width, i);
      }
    });
    return std::make_shared<const ResidentData>(std::move(buffer));
  }

  absl::Status Start(const Grid& grid, const ResidentData& cells) override {
    SetGrid(grid);
    ASSIGN_OR_RETURN(from_, cells.OnHost<u64>());
    for (HostBuffer& buffer : buffers_) {
      ASSIGN_OR_RETURN(buffer, HostBuffer::Allocate(board_bytes()));
    }
    if (tiles_.size() == 0) {
      ASSIGN_OR_RETURN(tiles_, HostBuffer::Allocate(threads_.size() * sizeof(Tile)));
    }
    has_stepped_ = false;
    return absl::OkStatus();
  }

  absl::StatusOr<double> Advance(double budget, uint64_t& generations_left) override {
    const size_t tiles = tiles_across_ * DivideRoundingUp(grid_.height, Tile::kMaxRows);
    const double tile_cost =
        64.0 * Tile::kMaxGenerations * RoundUp(tile_words_ + 2, 8) *
        (std::min<int64_t>(grid_.height, Tile::kMaxRows) + Tile::kMaxGenerations);
    double cost = 0;
    do {
      const size_t generations = std::min<uint64_t>(generations_left, Tile::kMaxGenerations);
      const size_t count = PiecesWithin(std::max(budget - cost, tile_cost * threads_.size()),
                                        tile_cost, tiles - next_tile_);
      threads_.ParallelFor(count, [&](size_t index, size_t worker) {
        AdvanceTile(next_tile_ + index, generations, tiles_.As<Tile>()[worker]);
      });
      cost += count * tile_cost;
      next_tile_ = (next_tile_ + count) % tiles;
      if (next_tile_ == 0) {
        std::swap(buffers_[0], buffers_[1]);
        from_ = buffers_[0].As<u64>();
        has_stepped_ = true;
        generations_left -= generations;
      }
    } while (generations_left > 0 && cost + tile_cost <= budget);
    return cost;
  }

  absl::StatusOr<std::shared_ptr<const ResidentData>> Peek() override {
    ASSIGN_OR_RETURN(HostBuffer cells, HostBuffer::CopyOf(from_));
    return std::make_shared<const ResidentData>(std::move(cells));
  }

  absl::StatusOr<Snapshot> Finish() override {
    std::vector<Census> parts(threads_.size(), empty_census());
    ForEachBand([&](int64_t first_row, int64_t end_row, size_t worker) {
      Census census = parts[worker];
      for (int64_t row = first_row; row < end_row; ++row) {
        for (int64_t word = 0; word < pitch_; ++word) {
          census = merge_censuses(census, census_of_word(from_[row * pitch_ + word], word, row));
        }
      }
      parts[worker] = census;
    });
    if (!has_stepped_) std::ranges::copy(from_, buffers_[0].As<u64>().begin());
    return Snapshot{std::make_shared<const ResidentData>(std::move(buffers_[0])),
                    std::accumulate(parts.begin(), parts.end(), empty_census(), merge_censuses)};
  }

 private:
  void SetGrid(const Grid& grid) {
    grid_ = grid;
    pitch_ = row_words(grid.width);
    used_words_ = DivideRoundingUp(grid.width, 64);
    tiles_across_ = DivideRoundingUp(used_words_, Tile::kMaxWords);
    tile_words_ = DivideRoundingUp(used_words_, tiles_across_);
  }

  size_t board_bytes() const { return pitch_ * grid_.height * sizeof(u64); }

  void ForEachBand(
      absl::FunctionRef<void(int64_t first_row, int64_t end_row, size_t worker)> visit) {
    const int64_t rows = DivideRoundingUp(int64_t{1} << 14, pitch_);
    threads_.ParallelFor(DivideRoundingUp(grid_.height, rows), [&](size_t band, size_t worker) {
      visit(band * rows, std::min<int64_t>(grid_.height, (band + 1) * rows), worker);
    });
  }

  void AdvanceTile(int64_t index, int64_t generations, Tile& tile) {
    const int64_t left = index % tiles_across_ * tile_words_;
    const int64_t top = index / tiles_across_ * Tile::kMaxRows;
    const int64_t words = std::min(tile_words_, used_words_ - left);
    const int64_t rows = std::min<int64_t>(Tile::kMaxRows, grid_.height - top);
    tile.words = words + 2;
    tile.rows = rows + 2 * generations;
    CopyIn(left - 1, top - generations, tile);

    const Tile::Rows& result = StepTile(transition_, generations, tile);
    for (int64_t y = 0; y < rows; ++y) {
      u64* to = &buffers_[1].As<u64>()[(top + y) * pitch_ + left];
      std::copy_n(&result[generations + y][Tile::kFirstWord + 1], words, to);
      to[words - 1] &= columns_within(grid_.width, left + words - 1);
    }
  }

  void CopyIn(int64_t left, int64_t top, Tile& tile) const {
    const bool wraps = grid_.topology == Topology::kTorus;
    const auto words = static_cast<int64_t>(tile.words);
    const auto rows = static_cast<int64_t>(tile.rows);
    tile.first_inside_row = wraps ? 0 : std::max<int64_t>(0, -top);
    tile.end_inside_row = wraps ? rows : std::min(rows, grid_.height - top);
    for (int64_t x = 0; x < words; ++x) {
      tile.inside_columns[Tile::kFirstWord + x] =
          wraps ? ~u64{0} : (left + x < 0 ? 0 : columns_within(grid_.width, left + x));
    }

    // Words that lie wholly on the board are copied as they are.
    const int64_t first_whole = left < 0 ? 1 : 0;
    const int64_t end_whole = std::min(words, (wraps ? grid_.width / 64 : used_words_) - left);
    for (size_t y = 0; y < tile.rows; ++y) {
      if (y < tile.first_inside_row || y >= tile.end_inside_row) {
        for (Tile::Rows& buffer : tile.buffers) buffer[y].fill(0);
        continue;
      }
      const u64* from = &from_[Wrap<int64_t>(top + y, grid_.height) * pitch_];
      u64* to = &tile.buffers[0][y][Tile::kFirstWord];
      const auto beyond_edge = [&](int64_t x) {
        return wraps ? WrappedWord(from, grid_.width, 64 * (left + x)) : 0;
      };
      if (first_whole > 0) to[0] = beyond_edge(0);
      std::copy(from + left + first_whole, from + left + end_whole, to + first_whole);
      for (int64_t x = end_whole; x < words; ++x) to[x] = beyond_edge(x);
    }
  }

  ThreadPool& threads_;
  const Transition transition_;

  Grid grid_{};
  int64_t pitch_ = 0;
  int64_t used_words_ = 0;
  int64_t tiles_across_ = 0;
  int64_t tile_words_ = 0;

  HostBuffer tiles_;                   // One for each thread.
  std::span<const u64> from_;          // The starting cells, and after a pass buffers_[0].
  std::array<HostBuffer, 2> buffers_;  // A pass writes the second.
  bool has_stepped_ = false;
  size_t next_tile_ = 0;
};

}  // namespace

std::unique_ptr<Stepper> MakeCpuStepper(Cpu& cpu, Transition transition) {
  return std::make_unique<CpuStepper>(cpu, transition);
}

}  // namespace quern::life
