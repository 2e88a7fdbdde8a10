// Steps a raster in the layout of interleaved.h by GENERATIONS generations, in one pass over
// memory.
//
// The raster is cut into horizontal bands. Each lane of a warp owns one column group of one band,
// and streams down it two rows at a time, through a pipeline with a stage for each generation. A
// stage keeps its last two input rows in registers. Given rows y and y + 1, it can therefore output
// rows y - 1 and y of the next generation. A lane gets the columns on either side of its group from
// the neighbouring lanes.
//
// Cells next to data that a lane does not have come out wrong, and the wrong region grows by one
// cell a generation. So a band is read from GENERATIONS rows above it to as many below, and the
// first and last lane of a warp write nothing: they only supply the other thirty.
//
// The host defines GENERATIONS, HAS_DEAD_EDGES and IS_CONWAY, and prepends the rule's code
// (rule.cl).

// One row of a column group, in every bit plane.
typedef struct {
  ColumnGroup plane[PLANES];
} Line;

// What a pipeline stage remembers: the horizontal sums of its last two rows, and the cells of the
// last.
typedef struct {
  Row older[GROUP_WORDS];
  Row newer[GROUP_WORDS];
  Line newer_line;
} Stage;

// Sums each cell with its left and right neighbours.
FUNCTION void sum_rows(Warp warp, ColumnGroup cells, Row* rows) {
  const u32 first = cells.word[0], last = cells.word[GROUP_WORDS - 1];
  const u32 before_first = funnel_right(warp_read_below(warp, last, 1), last, 31);
  const u32 after_last = funnel_right(first, warp_read_above(warp, first, 1), 1);
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    rows[w] = row_of(w == 0 ? before_first : cells.word[(w + GROUP_WORDS - 1) % GROUP_WORDS],
                     cells.word[w],
                     w == GROUP_WORDS - 1 ? after_last : cells.word[(w + 1) % GROUP_WORDS]);
  }
}

// Conway's rule in seven three-input gates, given the sums of a cell's three rows. Two vertically
// adjacent cells share the rows `upper` and `lower`, so the compiler computes p, q and r once for
// both. The intermediate values have no arithmetic meaning; the tests check the whole circuit on
// all 512 configurations.
FUNCTION u32 conways_rule(Row outer, Row upper, Row lower, u32 cells) {
  const u32 p = MAJORITY(upper.twos, lower.ones, lower.twos);
  const u32 q = LOGIC3(0xB2, upper.twos, lower.ones, lower.twos);
  const u32 r = MAJORITY(upper.ones, lower.ones, q);
  const u32 in_range = LOGIC3(0x16, p, outer.twos, MAJORITY(q, r, outer.ones));
  const u32 is_odd = PARITY(upper.ones, lower.ones, outer.ones);
  return LOGIC3(0xC8, cells, in_range, is_odd);
}

// Takes lines y and y + 1, and leaves lines y - 1 and y of the next generation in their place.
FUNCTION void run_stage(Warp warp, bool is_odd, Stage* stage, Line* lines) {
  Row first[GROUP_WORDS], second[GROUP_WORDS];
  sum_rows(warp, lines[0].plane[0], first);
  sum_rows(warp, lines[1].plane[0], second);
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    Cells above, below;
    UNROLL
    for (int p = 0; p < PLANES; ++p) {
      above.plane[p] = stage->newer_line.plane[p].word[w];
      below.plane[p] = lines[0].plane[p].word[w];
    }
#if IS_CONWAY
    above.plane[0] = conways_rule(stage->older[w], stage->newer[w], first[w], above.plane[0]);
    below.plane[0] = conways_rule(second[w], stage->newer[w], first[w], below.plane[0]);
#else
    above = next_cells(is_odd, stage->older[w], stage->newer[w], first[w], above);
    below = next_cells(is_odd, stage->newer[w], first[w], second[w], below);
#endif
    stage->older[w] = first[w];
    stage->newer[w] = second[w];
    UNROLL
    for (int p = 0; p < PLANES; ++p) {
      stage->newer_line.plane[p].word[w] = lines[1].plane[p].word[w];
      lines[0].plane[p].word[w] = above.plane[p];
      lines[1].plane[p].word[w] = below.plane[p];
    }
  }
}

// Reads line `*y` of a column group and advances `*y`, but not past `last`. The registers allow
// loading only one iteration ahead, which hides the cache's latency but not memory's, so later
// lines are prefetched into the cache.
FUNCTION Line read_line(GLOBAL const ColumnGroup* column, u32 pitch, u32 last, u32* y) {
  Line line;
  UNROLL
  for (int p = 0; p < PLANES; ++p) {
    GLOBAL const ColumnGroup* plane = column + (u64)p * (last + 1) * pitch;
    line.plane[p] = plane[(u64)*y * pitch];
    prefetch_line(plane + (u64)min(*y + 4, last) * pitch);
  }
  *y = min(*y + 1, last);
  return line;
}

// `band_rows` must be even. `starts_odd` is only honoured if GENERATIONS is 1.
KERNEL(WARP_SIZE)
step_raster(GLOBAL const ColumnGroup* from, GLOBAL ColumnGroup* to, u32 width, u32 height,
            u32 band_rows, u32 starts_odd) {
  DECLARE_WARP(warp);
  // The bands are laid end to end across the lanes, and their ghost groups keep them apart.
  const u32 pitch = row_groups(width);
  const u32 last = height + 2 * GHOST_WIDTH - 1;
  const u32 place = block_index() * (WARP_SIZE - 2) + warp.lane;
  const u32 group = place % pitch;
  const i32 top = min((u64)(place / pitch) * band_rows, (u64)height);
  const bool writes = warp.lane > 0 && warp.lane < WARP_SIZE - 1 && group > 0 && group < pitch - 1;
  const u32 rows_to_write = writes ? min(band_rows, height - top) : 0;

  ColumnGroup inside;
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w)
    inside.word[w] = interleaved_columns_within(width, group, w);

  u32 y = top + GHOST_WIDTH - GENERATIONS;
#if HAS_PTX
  // Loads one iteration ahead. Only on NVIDIA devices, because PoCL loses values that are carried
  // for two iterations across barriers.
  Line ahead[2];
  UNROLL
  for (int i = 0; i < 2; ++i) ahead[i] = read_line(from + group, pitch, last, &y);
#endif
  Stage stages[GENERATIONS] = {{{{0}}}};

  // Unrolling by two lets rows change roles with no copying. Otherwise the copies spill registers.
  UNROLL_BY(2)
  for (i32 done = -2 * GENERATIONS; done < (i32)band_rows; done += 2) {
    Line lines[2];
    UNROLL
    for (int i = 0; i < 2; ++i) {
#if HAS_PTX
      lines[i] = ahead[i];
      ahead[i] = read_line(from + group, pitch, last, &y);
#else
      lines[i] = read_line(from + group, pitch, last, &y);
#endif
    }

    UNROLL
    for (int stage = 0; stage < GENERATIONS; ++stage) {
      run_stage(warp, GENERATIONS == 1 ? starts_odd : stage % 2, &stages[stage], lines);
#if HAS_DEAD_EDGES
      // Cells outside the grid stay dead. If none is born none can be dying, so only the first
      // plane needs clearing.
      UNROLL
      for (int i = 0; i < 2; ++i) {
        const u32 row_inside = (u32)(top + done + GENERATIONS - 1 - stage + i) < height ? ~0U : 0;
        UNROLL
        for (int w = 0; w < GROUP_WORDS; ++w)
          lines[i].plane[0].word[w] &= inside.word[w] & row_inside;
      }
#endif
    }

    UNROLL
    for (int i = 0; i < 2; ++i) {
      if ((u32)(done + i) >= rows_to_write) continue;
      UNROLL
      for (int p = 0; p < PLANES; ++p) {
        to[((u64)p * (last + 1) + (u32)(top + GHOST_WIDTH + done + i)) * pitch + group] =
            lines[i].plane[p];
      }
    }
  }
}
