// GPU kernels that convert between the layouts of cells.h and interleaved.h, and refresh the ghost
// cells. Each row of blocks works on one bit plane.

#define THREADS 256

// Every fourth bit, packed into a byte.
FUNCTION u32 gather_fourths(u32 bits) {
  bits &= 0x11111111;
  bits = (bits | bits >> 3) & 0x03030303;
  bits = (bits | bits >> 6) & 0x000F000F;
  return (bits | bits >> 12) & 0xFF;
}

// The inverse of gather_fourths.
FUNCTION u32 scatter_fourths(u32 bits) {
  bits &= 0xFF;
  bits = (bits | bits << 12) & 0x000F000F;
  bits = (bits | bits << 6) & 0x03030303;
  return (bits | bits << 3) & 0x11111111;
}

// Converts to the interleaved layout, with a thread for each group of the result. It also clears
// the ghost cells of `spare`, the other buffer that stepping alternates with.
KERNEL(THREADS)
interleave(GLOBAL const ColumnGroup* cells, GLOBAL ColumnGroup* interleaved,
           GLOBAL ColumnGroup* spare, u32 width, u32 height) {
  if (global_index() >= plane_groups(width, height)) return;
  const u32 pitch = row_groups(width);
  const u32 row = global_index() / pitch;
  const u32 group = global_index() - (u64)row * pitch;
  const u64 place = block_row() * plane_groups(width, height) + global_index();
  ColumnGroup result = {{0}};
  if (group - 1 >= pitch - 2 || row - GHOST_WIDTH >= height) {
    spare[place] = result;
  } else {
    const ColumnGroup plain =
        cells[((u64)block_row() * height + row - GHOST_WIDTH) * (pitch - 2) + group - 1];
    UNROLL
    for (int w = 0; w < GROUP_WORDS; ++w) {
      UNROLL
      for (int i = 0; i < GROUP_WORDS; ++i) {
        result.word[w] |= gather_fourths(plain.word[i] >> w) << (8 * i);
      }
    }
  }
  interleaved[place] = result;
}

// Converts back, with a thread for each group of the result.
KERNEL(THREADS)
deinterleave(GLOBAL const ColumnGroup* interleaved, GLOBAL ColumnGroup* cells, u32 width,
             u32 height) {
  const u32 groups = row_groups(width) - 2;
  const u64 row = global_index() / groups;
  const u32 group = global_index() - row * groups + 1;
  if (row >= height) return;
  const ColumnGroup source = interleaved[block_row() * plane_groups(width, height) +
                                         (row + GHOST_WIDTH) * (groups + 2) + group];
  ColumnGroup result = {{0}};
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    const u32 word = source.word[w] & interleaved_columns_within(width, group, w);
    UNROLL
    for (int i = 0; i < GROUP_WORDS; ++i) {
      result.word[i] |= scatter_fourths(word >> (8 * i)) << w;
    }
  }
  cells[(u64)block_row() * height * groups + global_index()] = result;
}

FUNCTION u64 word_holding(u32 width, i32 x, i32 y) {
  return ((u64)(y + GHOST_WIDTH) * row_groups(width) + (u32)(x + 128) / 128) * GROUP_WORDS +
         (x & 3);
}

FUNCTION u32 bit_holding(i32 x) { return (x & 127) / GROUP_WORDS; }

// Refreshes `count` ghost cells that share a word: those at x, x + 4 and so on in row y.
FUNCTION void copy_ghosts(GLOBAL u32* words, Edges edges, i32 x, i32 y, i32 count) {
  u32 mask = 0, cells = 0;
  for (i32 ghost = x; ghost < x + count * GROUP_WORDS; ghost += GROUP_WORDS) {
    i32 from_x = ghost, from_y = y;
    mask |= 1U << bit_holding(ghost);
    if (!wrap_cell(edges, &from_x, &from_y)) continue;
    cells |= (words[word_holding(edges.width, from_x, from_y)] >> bit_holding(from_x) & 1)
             << bit_holding(ghost);
  }
  GLOBAL u32* word = words + word_holding(edges.width, x, y);
  *word = (*word & ~mask) | cells;
}

// Copies into the ghost cells what lies across each joined edge. There is a thread for each word of
// the ghost rows, followed by four for each end of every other row (columns four apart share a
// word). So no two threads write one word, and none changes a bit that another reads.
KERNEL(THREADS) refresh_ghosts(GLOBAL u32* interleaved, GLOBAL const Edges* joins) {
  const Edges edges = *joins;
  GLOBAL u32* words =
      interleaved + block_row() * plane_groups(edges.width, edges.height) * GROUP_WORDS;
  const u32 words_per_row = row_groups(edges.width) * GROUP_WORDS;
  const u32 ghost_row_words = 2 * GHOST_WIDTH * words_per_row;
  if (global_index() < ghost_row_words) {
    const u32 row = (u32)global_index() / words_per_row, word = (u32)global_index() % words_per_row;
    const i32 x = ((i32)word / GROUP_WORDS - 1) * 128 + (i32)word % GROUP_WORDS;
    const i32 y = (i32)row + (row < GHOST_WIDTH ? -GHOST_WIDTH : edges.height - GHOST_WIDTH);
    i32 from_x = x, from_y = y;
    if (x >= 0 && x + 128 - GROUP_WORDS < edges.width && !edges.mirrors_x && edges.shift_x == 0 &&
        !edges.is_sphere && wrap_cell(edges, &from_x, &from_y)) {
      words[word_holding(edges.width, x, y)] = words[word_holding(edges.width, x, from_y)];
    } else {
      copy_ghosts(words, edges, x, y, 32);
    }
    return;
  }
  const u64 index = global_index() - ghost_row_words;
  if (index / 8 >= edges.height) return;
  const i32 first = (index & 4 ? edges.width : -GHOST_WIDTH) + (i32)(index & 3);
  const bool share_a_word = bit_holding(first) < 31;
  copy_ghosts(words, edges, first, index / 8, share_a_word ? 2 : 1);
  if (!share_a_word) copy_ghosts(words, edges, first + GROUP_WORDS, index / 8, 1);
}
