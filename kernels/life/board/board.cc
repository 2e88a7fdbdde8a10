#include "kernels/life/board/board.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/work_context.h"
#include "kernels/life/board/tree_builder.h"

namespace quern::life {
namespace {

constexpr uint32_t kArchiveVersion = 1;

using Planes = std::array<u64, kMaxPlanes>;

// Turns words of cells into runs, merging runs that continue across words.
class RunJoiner {
 public:
  RunJoiner(int planes, absl::FunctionRef<void(const Run&)> visit)
      : planes_(planes), visit_(visit) {}

  void Add(int64_t x, int64_t y, const Planes& words) {
    YieldAfter();
    u64 unvisited = 0;
    for (int plane = 0; plane < planes_; ++plane) unvisited |= words[plane];
    while (unvisited != 0) {
      const int first = std::countr_zero(unvisited);
      unsigned bits = 0;
      u64 alike = ~u64{0};
      for (int plane = 0; plane < planes_; ++plane) {
        const bool is_set = words[plane] >> first & 1;
        bits |= unsigned{is_set} << plane;
        alike &= is_set ? words[plane] : ~words[plane];
      }
      const int length = std::countr_one(alike >> first);
      unvisited &= ~columns_within(first + length, 0);
      Add({x + first, y, length, StateOfBits(bits)});
    }
  }

  void Flush() {
    if (open_.length > 0) visit_(open_);
  }

 private:
  void Add(const Run& run) {
    if (run.y == open_.y && run.x == open_.x + open_.length && run.state == open_.state) {
      open_.length += run.length;
    } else {
      Flush();
      open_ = run;
    }
  }

  const int planes_;
  absl::FunctionRef<void(const Run&)> visit_;
  Run open_{};
};

absl::Status AddWords(const Raster& raster, RunJoiner& joiner) {
  ASSIGN_OR_RETURN(const RasterView view, raster.OnHost());
  const CellStats& stats = raster.stats;
  Planes words;
  for (int64_t y = stats.top; y <= stats.bottom; ++y) {
    for (int64_t x = stats.left; x <= stats.right; x += 64) {
      for (int plane = 0; plane < raster.planes; ++plane) words[plane] = word_at(view, plane, x, y);
      joiner.Add(x - stats.left, y - stats.top, words);
    }
  }
  return absl::OkStatus();
}

void AddWords(const Tree& tree, RunJoiner& joiner) {
  const Box& bounds = tree.bounds();
  const Point corner = LatticeCorner(bounds.left, bounds.top, kLeafLevel);
  const int64_t left = mpz_class(corner.x - bounds.left).get_si();
  const int64_t top = mpz_class(corner.y - bounds.top).get_si();
  Planes words;
  tree.ForEachRow(kLeafLevel, [&](int64_t y, std::span<const Tree::Placed> leaves) {
    for (int row = 0; row < kLeafSide; ++row) {
      for (const auto [x, id] : leaves) {
        for (int i = 0; i < tree.planes(); ++i) words[i] = tree.leaf(id)[i * kLeafSide + row];
        joiner.Add(left + kLeafSide * x, top + kLeafSide * y + row, words);
      }
    }
  });
}

absl::StatusOr<bool> HaveEqualWords(const Raster& a, const Raster& b) {
  ASSIGN_OR_RETURN(const RasterView first, a.OnHost());
  ASSIGN_OR_RETURN(const RasterView second, b.OnHost());
  for (int plane = 0; plane < a.planes; ++plane) {
    for (int64_t y = 0; a.stats.top + y <= a.stats.bottom; ++y) {
      YieldAfter(1 + a.width() / 1024);
      for (int64_t x = 0; a.stats.left + x <= a.stats.right; x += 64) {
        if (word_at(first, plane, a.stats.left + x, a.stats.top + y) !=
            word_at(second, plane, b.stats.left + x, b.stats.top + y)) {
          return false;
        }
      }
    }
  }
  return true;
}

// A tree's ids are canonical, so equal patterns in the same place have identical arrays.
bool AreEqual(const Tree& a, const Tree& b) {
  if (a.root().level != b.root().level || a.leaf_count() != b.leaf_count()) return false;
  for (int level = a.root().level; level > kLeafLevel; --level) {
    if (!std::ranges::equal(a.nodes(level), b.nodes(level))) return false;
  }
  return std::equal(a.leaf(0), a.leaf(0) + size_t{a.leaf_count()} * kLeafSide * a.planes(),
                    b.leaf(0));
}

absl::StatusOr<bool> HaveEqualRuns(const Board& a, const Board& b) {
  constexpr int kMaxPopulationBits = 24;
  constexpr int kMaxSideBits = 62;
  if (BitWidth(a.Population()) > kMaxPopulationBits ||
      BitWidth(a.Bounds().longer_side()) >= kMaxSideBits) {
    return InvalidInput(
        "request", absl::StrCat("a moving pattern's period is only found below 2^",
                                kMaxPopulationBits, " cells and sides of 2^", kMaxSideBits - 1));
  }
  std::vector<Run> runs;
  RETURN_IF_ERROR(a.ForEachRun([&](const Run& run) { runs.push_back(run); }));
  size_t next = 0;
  bool are_equal = true;
  RETURN_IF_ERROR(b.ForEachRun([&](const Run& run) {
    are_equal = are_equal && next < runs.size() && runs[next] == run;
    ++next;
  }));
  return are_equal && next == runs.size();
}

}  // namespace

mpz_class Board::Population() const {
  return tree() != nullptr ? tree()->population() : mpz_class(raster()->stats.population);
}

Box Board::Bounds() const { return tree() != nullptr ? tree()->bounds() : raster()->Bounds(); }

absl::StatusOr<Tree> Board::AsTree() const {
  return tree() != nullptr ? *tree() : TreeOf(*raster());
}

absl::StatusOr<Raster> Board::AsRaster() const {
  if (raster() != nullptr) return *raster();
  ASSIGN_OR_RETURN(RasterBuilder builder,
                   RasterBuilder::Create(Bounds(), rule.transition.planes()));
  RETURN_IF_ERROR(ForEachRun([&](const Run& run) { builder.Add(run); }));
  return std::move(builder).Finish();
}

absl::Status Board::ForEachRun(absl::FunctionRef<void(const Run&)> visit) const {
  RunJoiner joiner(rule.transition.planes(), visit);
  if (tree() != nullptr) {
    AddWords(*tree(), joiner);
  } else {
    RETURN_IF_ERROR(AddWords(*raster(), joiner));
  }
  joiner.Flush();
  return absl::OkStatus();
}

absl::StatusOr<Board> Board::Load(ArchiveReader& archive) {
  archive.GetVersion("board", kArchiveVersion);
  const std::string rule = archive.GetArray();
  Board board{.generation = GetInteger(archive)};
  if (archive.Get<bool>()) {
    ASSIGN_OR_RETURN(board.cells, Tree::Load(archive));
  } else {
    ASSIGN_OR_RETURN(board.cells, Raster::Load(archive));
  }
  ASSIGN_OR_RETURN(board.rule, ParseRule(rule));
  return board;
}

absl::Status Board::Save(ArchiveWriter& archive) const {
  archive.PutVersion(kArchiveVersion);
  archive.PutArray(FormatRule(rule));
  PutInteger(archive, generation);
  archive.Put(tree() != nullptr);
  return std::visit([&](const auto& stored) { return stored.Save(archive); }, cells);
}

absl::StatusOr<bool> Repeats(const Board& earlier, const Board& later) {
  const Box a = earlier.Bounds();
  const Box b = later.Bounds();
  const auto& [transition, grid] = earlier.rule;
  if (earlier.Population() != later.Population() || a.width != b.width || a.height != b.height ||
      (grid.x.size > 0 && a.left != b.left) || (grid.y.size > 0 && a.top != b.top) ||
      (transition.alternates() && BitOf(earlier.generation, 0) != BitOf(later.generation, 0))) {
    return false;
  }
  if (earlier.raster() != nullptr && later.raster() != nullptr) {
    return HaveEqualWords(*earlier.raster(), *later.raster());
  }
  if (a != b) return HaveEqualRuns(earlier, later);
  ASSIGN_OR_RETURN(const Tree first, earlier.AsTree());
  ASSIGN_OR_RETURN(const Tree second, later.AsTree());
  return AreEqual(first, second);
}

}  // namespace quern::life
