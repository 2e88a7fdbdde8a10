#include "kernels/life/board.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "base/arithmetic.h"
#include "base/errors.h"

namespace quern::life {
namespace {

constexpr uint32_t kArchiveVersion = 1;

}  // namespace

absl::StatusOr<Board> Board::Load(ArchiveReader& archive) {
  archive.GetVersion("board", kArchiveVersion);
  const std::string rule = archive.GetArray();
  const std::string generation = archive.GetArray();
  Board board;
  Rectangle& frame = board.frame;
  Census& census = board.census;
  archive.Get(frame.left, frame.top, frame.width, frame.height);
  archive.Get(census.population, census.left, census.top, census.right, census.bottom);
  ASSIGN_OR_RETURN(board.cells, ResidentData::Load(archive));
  ASSIGN_OR_RETURN(board.rule, ParseRule(rule));
  board.generation = generation;
  return board;
}

absl::Status Board::Save(ArchiveWriter& archive) const {
  archive.PutVersion(kArchiveVersion);
  archive.PutArray(FormatRule(rule));
  archive.PutArray(generation.get_str());
  archive.Put(frame.left, frame.top, frame.width, frame.height);
  archive.Put(census.population, census.left, census.top, census.right, census.bottom);
  return cells->Save(archive);
}

Rectangle Board::Bounds() const {
  if (census.population == 0) return {};
  return {frame.left + census.left, frame.top + census.top, census.right - census.left + 1,
          census.bottom - census.top + 1};
}

Rectangle FrameOf(const Grid& grid) {
  return {-(grid.width / 2), -(grid.height / 2), grid.width, grid.height};
}

size_t CellBytes(int64_t width, int64_t height) { return row_words(width) * height * sizeof(u64); }

absl::StatusOr<HostBuffer> AllocateCells(const Rectangle& frame) {
  if (frame.width > kMaxSide || frame.height > kMaxSide) {
    return InvalidInput(
        "pattern", absl::StrFormat("it spans %d by %d cells, and a side may have %d", frame.width,
                                   frame.height, kMaxSide));
  }
  return HostBuffer::Allocate(CellBytes(frame.width, frame.height));
}

absl::StatusOr<Board> WithMargin(const Board& board, int64_t margin) {
  // Moving sideways by whole words needs no shifts.
  const int64_t margin_words = DivideRoundingUp(margin, 64);
  const int64_t first_word = board.census.left / 64;
  const int64_t live_words = board.census.right / 64 - first_word + 1;
  const Rectangle bounds = board.Bounds();

  Board moved = board;
  moved.frame = {board.frame.left + 64 * (first_word - margin_words), bounds.top - margin,
                 64 * (live_words + 2 * margin_words), bounds.height + 2 * margin};
  moved.census.left = bounds.left - moved.frame.left;
  moved.census.right = moved.census.left + bounds.width - 1;
  moved.census.top = margin;
  moved.census.bottom = margin + bounds.height - 1;

  ASSIGN_OR_RETURN(const std::span<const u64> from, board.cells->OnHost<u64>());
  ASSIGN_OR_RETURN(HostBuffer to, AllocateCells(moved.frame));
  for (int64_t row = 0; row < bounds.height; ++row) {
    std::copy_n(&from[(board.census.top + row) * row_words(board.frame.width) + first_word],
                live_words,
                &to.As<u64>()[(margin + row) * row_words(moved.frame.width) + margin_words]);
  }
  moved.cells = std::make_shared<ResidentData>(std::move(to));
  return moved;
}

}  // namespace quern::life
