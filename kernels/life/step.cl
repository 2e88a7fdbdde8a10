// Advances a woven board by GENERATIONS generations in one pass over memory.
//
// The board is cut into bands of rows. A lane owns one group of columns in one band and streams
// down it, two rows at a time, through a pipeline with one stage for each generation. A stage keeps
// the last two rows that it saw in registers, so it can give out the two rows centred one row
// higher. Lanes get the columns beside them from their neighbours in the warp.
//
// What a lane cannot know spoils one more cell in each generation. So a band starts GENERATIONS
// rows early and ends as late, and the first and last lane of a warp only feed the other thirty.
//
// The host defines GENERATIONS, IS_PLANE, IS_CONWAY and RULE_TABLES.

#define PARITY(a, b, c) LOGIC3(0x96, a, b, c)
#define MAJORITY(a, b, c) LOGIC3(0xE8, a, b, c)
#define CHOOSE(condition, if_set, if_clear) LOGIC3(0xCA, condition, if_set, if_clear)

// For 32 cells, how many of each and its two side neighbours are alive.
typedef struct {
  u32 ones, twos;
} RowSum;

typedef struct {
  RowSum older[GROUP_WORDS];
  RowSum newer[GROUP_WORDS];
  Group newer_cells;
} Stage;

FUNCTION void sum_row(Warp warp, Group cells, RowSum* sums) {
  const u32 first = cells.word[0], last = cells.word[GROUP_WORDS - 1];
  const u32 before_first = funnel_right(warp_read_below(warp, last, 1), last, 31);
  const u32 after_last = funnel_right(first, warp_read_above(warp, first, 1), 1);
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    const u32 left = w == 0 ? before_first : cells.word[(w + GROUP_WORDS - 1) % GROUP_WORDS];
    const u32 right = w == GROUP_WORDS - 1 ? after_last : cells.word[(w + 1) % GROUP_WORDS];
    sums[w].ones = PARITY(left, cells.word[w], right);
    sums[w].twos = MAJORITY(left, cells.word[w], right);
  }
}

// The next state of cells whose block is the rows `outer`, `upper` and `lower`. Two vertical
// neighbours have the last two in common, and the compiler computes what depends only on those
// once.
#if IS_CONWAY

// Three shared gates and four of the cell's own. The gates are not an adder, and have no meaning
// apart from the whole, which the tests check on every neighbourhood.
FUNCTION u32 next_cells(RowSum outer, RowSum upper, RowSum lower, u32 cells) {
  const u32 p = MAJORITY(upper.twos, lower.ones, lower.twos);
  const u32 q = LOGIC3(0xB2, upper.twos, lower.ones, lower.twos);
  const u32 r = MAJORITY(upper.ones, lower.ones, q);
  const u32 in_range = LOGIC3(0x16, p, outer.twos, MAJORITY(q, r, outer.ones));
  const u32 is_odd = PARITY(upper.ones, lower.ones, outer.ones);
  return LOGIC3(0xC8, cells, in_range, is_odd);
}

#else

// The block holds is_odd + 2 (carry + twos) + 4 fours cells. Byte 2 is_odd + alive of RULE_TABLES
// is the rule's truth table over the other three.
#define BY_RULE(byte) LOGIC3((RULE_TABLES >> (8 * byte) & 0xFF), carry, twos, fours)
FUNCTION u32 next_cells(RowSum outer, RowSum upper, RowSum lower, u32 cells) {
  const u32 is_odd = PARITY(outer.ones, upper.ones, lower.ones);
  const u32 carry = MAJORITY(outer.ones, upper.ones, lower.ones);
  const u32 twos = PARITY(outer.twos, upper.twos, lower.twos);
  const u32 fours = MAJORITY(outer.twos, upper.twos, lower.twos);
  const u32 if_even = CHOOSE(cells, BY_RULE(1), BY_RULE(0));
  const u32 if_odd = CHOOSE(cells, BY_RULE(3), BY_RULE(2));
  return CHOOSE(is_odd, if_odd, if_even);
}

#endif

// Takes rows y and y + 1, and leaves rows y - 1 and y of the next generation in their place.
FUNCTION void run_stage(Warp warp, Stage* stage, Group* rows) {
  RowSum first[GROUP_WORDS], second[GROUP_WORDS];
  sum_row(warp, rows[0], first);
  sum_row(warp, rows[1], second);
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    const u32 above =
        next_cells(stage->older[w], stage->newer[w], first[w], stage->newer_cells.word[w]);
    const u32 below = next_cells(second[w], stage->newer[w], first[w], rows[0].word[w]);
    stage->older[w] = first[w];
    stage->newer[w] = second[w];
    stage->newer_cells.word[w] = rows[1].word[w];
    rows[0].word[w] = above;
    rows[1].word[w] = below;
  }
}

// Reads row `*y` of a column of groups and moves down. No registers are left to load further ahead
// than one trip, which hides the latency of the cache but not that of memory.
FUNCTION Group read_row(GLOBAL const Group* column, u32 pitch, u32 height, i32* y) {
  Group cells = {{0}};
  if (!IS_PLANE || (u32)*y < height) cells = column[(u64)(u32)*y * pitch];
  prefetch_line(column + (u64)min((u32)*y + 4, height - 1) * pitch);
  ++*y;
  if (!IS_PLANE && (u32)*y == height) *y = 0;
  return cells;
}

// `band_rows` is even.
KERNEL(WARP_SIZE)
step_board(GLOBAL const Group* from, GLOBAL Group* to, u32 width, u32 height, u32 band_rows) {
  DECLARE_WARP(warp);
  // The bands lie end to end across the warps, kept apart by their ghosts.
  const u32 pitch = row_groups(width) + 2;
  const u32 place = block_index() * (WARP_SIZE - 2) + warp.lane;
  const u32 group = place % pitch;
  const i32 top = min((u64)(place / pitch) * band_rows, (u64)height);
  const bool writes = warp.lane > 0 && warp.lane < WARP_SIZE - 1 && group > 0 && group < pitch - 1;
  const u32 rows_to_write = writes ? min(band_rows, height - top) : 0;

  Group inside;
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) inside.word[w] = woven_columns_within(width, group, w);

  i32 y = top - GENERATIONS;
  if (!IS_PLANE) y = (y % (i32)height + height) % height;
  Group ahead[2];
  UNROLL
  for (int i = 0; i < 2; ++i) ahead[i] = read_row(from + group, pitch, height, &y);
  Stage stages[GENERATIONS] = {{{{0}}}};

  // With two trips in line, rows change places by renaming. With one, the moves spill registers.
  UNROLL_BY(2)
  for (i32 done = -2 * GENERATIONS; done < (i32)band_rows; done += 2) {
    Group rows[2] = {ahead[0], ahead[1]};
    UNROLL
    for (int i = 0; i < 2; ++i) ahead[i] = read_row(from + group, pitch, height, &y);

    UNROLL
    for (int generation = 1; generation <= GENERATIONS; ++generation) {
      run_stage(warp, &stages[generation - 1], rows);
#if IS_PLANE
      UNROLL
      for (int i = 0; i < 2; ++i) {
        const u32 row_inside = (u32)(top + done + GENERATIONS - generation + i) < height ? ~0U : 0;
        UNROLL
        for (int w = 0; w < GROUP_WORDS; ++w) rows[i].word[w] &= inside.word[w] & row_inside;
      }
#endif
    }

    UNROLL
    for (int i = 0; i < 2; ++i) {
      if ((u32)(done + i) < rows_to_write) to[(u64)(u32)(top + done + i) * pitch + group] = rows[i];
    }
  }
}
