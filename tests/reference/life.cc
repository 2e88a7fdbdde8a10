#include "tests/reference/life.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace quern::reference {
namespace {

using life::Topology;

int64_t Wrap(int64_t place, int64_t size) { return (place % size + size) % size; }

// Dead cells over a rectangle. Along a finite axis they cover the whole grid, which is centred on
// 0.
LifeCells DeadCells(const life::Rule& rule, int64_t left, int64_t top, int64_t width,
                    int64_t height) {
  LifeCells cells{rule, 0, left, top, width, height};
  if (width <= 0 || height <= 0) cells = {rule, 0, 0, 0, 1, 1};
  if (rule.grid.x.size > 0) {
    cells.width = rule.grid.x.size;
    cells.left = -(cells.width / 2);
  }
  if (rule.grid.y.size > 0) {
    cells.height = rule.grid.y.size;
    cells.top = -(cells.height / 2);
  }
  cells.states.resize(cells.width * cells.height);
  return cells;
}

// The state at (x, y), counted from the rectangle's corner. For a place just outside it, the grid's
// topology says which cell is meant.
uint8_t StateAcrossEdges(const LifeCells& cells, int64_t x, int64_t y) {
  const auto& [topology, across, down] = cells.rule.grid;
  const int64_t width = cells.width;
  const int64_t height = cells.height;
  const auto is_off = [](int64_t place, int64_t size) { return place < 0 || place >= size; };
  if (topology == Topology::kSphere || topology == Topology::kCrossSurface) {
    const int64_t near_x = std::clamp<int64_t>(x, 0, width - 1);
    const int64_t near_y = std::clamp<int64_t>(y, 0, height - 1);
    if ((near_x == x) == (near_y == y)) return cells.states[near_y * width + near_x];
    if (topology == Topology::kSphere) return cells.states[near_x * width + near_y];
    return cells.states[(height - 1 - near_y) * width + width - 1 - near_x];
  }
  if (topology != Topology::kPlane) {
    const int64_t over_end = down.size > 0 && is_off(y, height) ? (y < 0 ? -1 : 1) : 0;
    const int64_t over_side = across.size > 0 && is_off(x, width) ? (x < 0 ? -1 : 1) : 0;
    if (over_end != 0)
      x = across.is_mirrored ? width - 1 - x - across.shift : x + over_end * across.shift;
    if (over_side != 0)
      y = down.is_mirrored ? height - 1 - y - down.shift : y + over_side * down.shift;
    if (across.size > 0) x = Wrap(x, width);
    if (down.size > 0) y = Wrap(y, height);
  }
  return is_off(x, width) || is_off(y, height) ? 0 : cells.states[y * width + x];
}

LifeCells Next(const LifeCells& before) {
  const life::Transition& transition = before.rule.transition;
  LifeCells now =
      DeadCells(before.rule, before.left - 1, before.top - 1, before.width + 2, before.height + 2);
  for (int64_t i = 0; i < now.width * now.height; ++i) {
    now.states[i] = before.At(now.left + i % now.width, now.top + i / now.width);
  }
  // Under B0 the states are differences from the background, and the table takes the true ones.
  const bool background =
      transition.table[0] && (transition.table[511] || before.generation % 2 == 1);
  const bool next_background = transition.table[background ? 511 : 0];
  const int64_t pitch = now.width + 2;
  std::vector<uint8_t> is_alive;
  for (int64_t y = -1; y <= now.height; ++y) {
    for (int64_t x = -1; x <= now.width; ++x)
      is_alive.push_back((StateAcrossEdges(now, x, y) == 1) != background);
  }
  for (int64_t y = 0; y < now.height; ++y) {
    for (int64_t x = 0; x < now.width; ++x) {
      unsigned block = 0;
      for (int bit = 0; bit < 9; ++bit)
        block |= is_alive[(y + bit / 3) * pitch + x + bit % 3] << bit;
      uint8_t& state = now.states[y * now.width + x];
      const bool lives = state < 2 && transition.table[block] != next_background;
      state = lives ? 1 : state == 0 ? 0 : (state + 1) % transition.states;
    }
  }
  now.generation = before.generation + 1;
  return now;
}

std::string RandomCounts(int first, int last, std::mt19937& random, bool has_letters = false) {
  std::string counts;
  for (int count = first; count <= last; ++count) {
    if (random() % 2 == 0) continue;
    absl::StrAppend(&counts, count);
    if (has_letters && count >= 2 && count <= 6) {
      absl::StrAppend(&counts, random() % 2 == 0 ? "-" : "",
                      std::string_view("aceikn").substr(random() % 5, 2));
    }
  }
  return counts;
}

}  // namespace

LifeCells LifeCells::Random(const life::Rule& rule, double density, std::mt19937& random,
                            int side) {
  const int place = static_cast<int>(random() % 200) - 100;
  LifeCells cells = DeadCells(rule, place, -3L * place, side, side);
  std::bernoulli_distribution is_occupied(density);
  for (uint8_t& state : cells.states) {
    if (is_occupied(random))
      state = random() % 2 == 0 ? 1 : 1 + random() % (rule.transition.states - 1);
  }
  return cells;
}

LifeCells LifeCells::FromBoard(const life::Board& board) {
  const life::Box bounds = board.Bounds();
  LifeCells cells = DeadCells(board.rule, bounds.left.get_si(), bounds.top.get_si(),
                              bounds.width.get_si(), bounds.height.get_si());
  cells.generation = board.generation.get_si();
  const int64_t corner =
      (bounds.top.get_si() - cells.top) * cells.width + bounds.left.get_si() - cells.left;
  board
      .ForEachRun([&](const life::Run& run) {
        std::fill_n(&cells.states.at(corner + run.y * cells.width + run.x), run.length, run.state);
      })
      .IgnoreError();
  return cells;
}

life::Board LifeCells::ToBoard() const {
  life::RasterBuilder builder =
      life::RasterBuilder::Create({left, top, width, height}, rule.transition.planes()).value();
  for (int64_t i = 0; i < width * height; ++i) {
    if (states[i] != 0) builder.Add({i % width, i / width, 1, states[i]});
  }
  return {rule, generation, std::move(builder).Finish()};
}

uint8_t LifeCells::At(int64_t x, int64_t y) const {
  const bool is_inside = x >= left && x < left + width && y >= top && y < top + height;
  return is_inside ? states[(y - top) * width + x - left] : 0;
}

bool LifeCells::operator==(const LifeCells& other) const {
  const auto is_part_of = [](const LifeCells& part, const LifeCells& whole) {
    for (int64_t i = 0; i < part.width * part.height; ++i) {
      if (part.states[i] != whole.At(part.left + i % part.width, part.top + i / part.width))
        return false;
    }
    return true;
  };
  return generation == other.generation && is_part_of(*this, other) && is_part_of(other, *this);
}

LifeCells LifeCells::After(int generations) const {
  LifeCells cells = *this;
  for (int i = 0; i < generations; ++i) cells = Next(cells);
  return cells;
}

std::string RandomLifeRule(int kind, std::mt19937& random) {
  const auto rule = [&](const std::string& birth, int first, int last) {
    const std::string more_birth = RandomCounts(first, last, random);
    return absl::StrCat("B", birth, more_birth, "/S", RandomCounts(0, last, random));
  };
  switch (kind % kLifeRuleKinds) {
    case 0:
      return rule("3", 2, 8);
    case 1:
      return rule("0", 1, 7);
    case 2:
      return rule("0", 1, 7) + "8";
    case 3: {
      const int states = std::array{3, 4, 5, 9, 18, 256}[random() % 6];
      return absl::StrCat(rule("2", 1, 8), "/C", states);
    }
    case 4: {
      // All of B3 is wanted, and a digit may not come both with and without letters.
      std::string birth = RandomCounts(2, 8, random, /*has_letters=*/true);
      if (const size_t three = birth.find('3'); three != std::string::npos) {
        birth.erase(three, birth.find_first_of("45678", three) - three);
      }
      return absl::StrCat("B3", birth, "/S", RandomCounts(0, 8, random, /*has_letters=*/true));
    }
    case 5:
      return rule("2", 0, 6) + "H";
    case 6:
      return rule("1", 1, 4) + (random() % 2 == 0 ? "V" : "/3V");
    default:
      std::string table(64, '\0');
      for (char& byte : table) byte = static_cast<char>(random());
      return "MAP" + absl::Base64Escape(table);
  }
}

}  // namespace quern::reference
