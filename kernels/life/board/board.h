#pragma once

#include <gmpxx.h>

#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/life/board/raster.h"
#include "kernels/life/board/tree.h"
#include "kernels/life/rules/rule.h"

namespace quern::life {

// A pattern at one generation. Copies share the cells, which never change.
struct Board {
  Rule rule;
  mpz_class generation;
  // As the last engine or file left them.
  std::variant<Raster, Tree> cells;

  const Raster* raster() const { return std::get_if<Raster>(&cells); }
  const Tree* tree() const { return std::get_if<Tree>(&cells); }

  // Both count dying cells too.
  mpz_class Population() const;
  Box Bounds() const;

  absl::StatusOr<Tree> AsTree() const;
  absl::StatusOr<Raster> AsRaster() const;

  // Visits the longest runs of cells that are not dead, in reading order, placed relative to the
  // corner of the bounds. Those must have sides below 2^62.
  absl::Status ForEachRun(absl::FunctionRef<void(const Run&)> visit) const;

  static absl::StatusOr<Board> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;
};

// Whether `later` has the cells of `earlier`, moved only along infinite axes, under the same
// background.
absl::StatusOr<bool> Repeats(const Board& earlier, const Board& later);

}  // namespace quern::life
