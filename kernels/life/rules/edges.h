#pragma once

// Maps a cell beyond the edge of a bounded grid to the cell inside that it stands for. Every
// algorithm takes its topology from here. Compiles both as C++ and as kernel source.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::life {
#endif

typedef struct {
  i32 width, height;
  i32 wraps_x, wraps_y;    // Whether left joins right, and whether top joins bottom.
  i32 mirrors_x, shift_x;  // What crossing the top or bottom does to x.
  i32 mirrors_y, shift_y;  // What crossing the left or right does to y.
  i32 is_sphere;           // The top meets the left side, and the bottom the right.
} Edges;

FUNCTION i32 floor_quotient(i32 value, i32 divisor) {
  return value >= 0 ? value / divisor : -((divisor - 1 - value) / divisor);
}

// Wraps the coordinate `across` into [0, size). Each crossing mirrors or shifts the other
// coordinate, `along`, whose axis has `length` cells.
FUNCTION void cross_edge(i32* across, i32 size, i32* along, i32 length, i32 mirrors, i32 shift) {
  if (*across >= 0 && *across < size) return;
  const i32 turns = floor_quotient(*across, size);
  *across -= turns * size;
  if (mirrors) {
    if (turns & 1) *along = length - 1 - *along - shift;
  } else if (shift != 0) {
    *along = (i32)((*along + (i64)turns * shift) % length);
  }
}

// Moves (x, y) to the cell that it stands for, or returns false if it is always dead. On a sphere
// and a cross-surface that is only meaningful for the cells that touch the rectangle.
FUNCTION bool wrap_cell(Edges edges, i32* x, i32* y) {
  if (edges.is_sphere) {
    const i32 column = min(max(*x, 0), edges.width - 1), row = min(max(*y, 0), edges.height - 1);
    const bool crosses_one_edge = (column == *x) != (row == *y);
    *x = crosses_one_edge ? row : column;
    *y = crosses_one_edge ? column : row;
    return true;
  }
  if (edges.wraps_y) cross_edge(y, edges.height, x, edges.width, edges.mirrors_x, edges.shift_x);
  if (edges.wraps_x) cross_edge(x, edges.width, y, edges.height, edges.mirrors_y, edges.shift_y);
  if (edges.wraps_y) cross_edge(y, edges.height, x, edges.width, 0, 0);
  return *x >= 0 && *x < edges.width && *y >= 0 && *y < edges.height;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::life
#endif
