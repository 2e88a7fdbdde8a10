#pragma once

// The CPU's kernels for the steps of layout.h.

#include <cstddef>
#include <span>

#include "kernels/likelihood/data/alphabet.h"
#include "kernels/likelihood/machine/layout.h"

namespace quern::likelihood {

// One tile of one job in one site class.
struct TileRun {
  const Batch& batch;
  const Step* steps;
  const double* tables;  // The last is followed by a spare vector's worth of memory.
  const double* frequencies;
  double speed;
  const u8* codes;  // Of the first taxon.
  bool uses_logarithms;
  double* vectors;  // Aligned room for the slots and kSpareVectors more.
  double* report;
};

inline constexpr size_t kSpareVectors = 2;

// The likelihood alone, for a stride of 4 and no logarithms.
void PruneTile(const TileRun& run);

// The whole machine.
void WalkTile(const TileRun& run);

// `series` are the terms of series.h.
void MakeTable(const Batch& batch, Table table, const SiteClass& site_class, const double* series,
               std::span<const StateSet> states_of_code, double* entries);

}  // namespace quern::likelihood
