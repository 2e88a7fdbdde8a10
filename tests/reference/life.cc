#include "tests/reference/life.h"

#include "base/arithmetic.h"

namespace quern::reference {

LifeGrid LifeGrid::Random(const life::Rule& rule, double density, std::mt19937& random) {
  LifeGrid result{rule.transition, rule.grid.value_or(life::Grid())};
  result.cells.resize(result.grid.width * result.grid.height);
  std::bernoulli_distribution is_alive(density);
  for (uint8_t& cell : result.cells) cell = is_alive(random);
  return result;
}

LifeGrid LifeGrid::FromBoard(const life::Board& board) {
  const life::Grid frame{life::Topology::kPlane, board.frame.width, board.frame.height};
  LifeGrid result{board.rule.transition, board.rule.grid.value_or(frame)};
  const std::span<const u64> words = board.cells->OnHost<u64>().value();
  for (int64_t y = 0; y < frame.height; ++y) {
    for (int64_t x = 0; x < frame.width; ++x) {
      result.cells.push_back(words[y * life::row_words(frame.width) + x / 64] >> (x % 64) & 1);
    }
  }
  return result;
}

life::Board LifeGrid::ToBoard() const {
  life::Board board{.rule = {transition, grid}, .frame = life::FrameOf(grid)};
  HostBuffer words = life::AllocateCells(board.frame).value();
  for (u32 y = 0; y < grid.height; ++y) {
    for (u32 x = 0; x < grid.width; ++x) {
      if (!IsAlive(x, y)) continue;
      words.As<u64>()[y * life::row_words(grid.width) + x / 64] |= u64{1} << (x % 64);
      board.census = merge_censuses(board.census, {1, x, y, x, y});
    }
  }
  board.cells = std::make_shared<ResidentData>(std::move(words));
  return board;
}

bool LifeGrid::IsAlive(int64_t x, int64_t y) const {
  if (x >= 0 && x < grid.width && y >= 0 && y < grid.height) return cells[y * grid.width + x] != 0;
  return grid.topology == life::Topology::kTorus &&
         cells[Wrap(y, grid.height) * grid.width + Wrap(x, grid.width)] != 0;
}

LifeGrid LifeGrid::After(int generations) const {
  LifeGrid now = *this;
  for (int generation = 0; generation < generations; ++generation) {
    LifeGrid next = now;
    for (int64_t y = 0; y < grid.height; ++y) {
      for (int64_t x = 0; x < grid.width; ++x) {
        int neighbours = 0;
        for (int dy = -1; dy <= 1; ++dy) {
          for (int dx = -1; dx <= 1; ++dx) {
            neighbours += (dx != 0 || dy != 0) && now.IsAlive(x + dx, y + dy);
          }
        }
        const uint16_t counts = now.IsAlive(x, y) ? transition.survival : transition.birth;
        next.cells[y * grid.width + x] = counts >> neighbours & 1;
      }
    }
    now = std::move(next);
  }
  return now;
}

}  // namespace quern::reference
