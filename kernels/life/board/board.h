#pragma once

// A pattern with its rule and generation, which is what every engine and file format exchanges.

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
  // In whichever form the last algorithm or file reader produced.
  std::variant<Raster, Tree> cells;

  const Raster* raster() const { return std::get_if<Raster>(&cells); }
  const Tree* tree() const { return std::get_if<Tree>(&cells); }

  // Both include the dying cells of a Generations rule.
  mpz_class Population() const;
  Box Bounds() const;

  absl::StatusOr<Tree> AsTree() const;
  absl::StatusOr<Raster> AsRaster() const;

  // Visits each maximal horizontal run of one non-dead state, in reading order, with coordinates
  // relative to the top-left corner of Bounds(). Its sides must be below 2^62.
  absl::Status ForEachRun(absl::FunctionRef<void(const Run&)> visit) const;

  static absl::StatusOr<Board> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;
};

// Whether `later` is the same pattern as `earlier`. It may have moved, but only along infinite
// axes. Under a B0 rule the backgrounds must match too.
absl::StatusOr<bool> Repeats(const Board& earlier, const Board& later);

}  // namespace quern::life
