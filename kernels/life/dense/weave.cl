// Converts between the layouts of cells.h and woven.h, and keeps the ghosts. Each row of blocks has
// one plane.

#define THREADS 256

// Every fourth bit, packed into a byte.
FUNCTION u32 gather_fourths(u32 bits) {
  bits &= 0x11111111;
  bits = (bits | bits >> 3) & 0x03030303;
  bits = (bits | bits >> 6) & 0x000F000F;
  return (bits | bits >> 12) & 0xFF;
}

FUNCTION u32 scatter_fourths(u32 bits) {
  bits &= 0xFF;
  bits = (bits | bits << 12) & 0x000F000F;
  bits = (bits | bits << 6) & 0x03030303;
  return (bits | bits << 3) & 0x11111111;
}

// A thread for each woven group. Ghosts are cleared in both of the buffers that steps alternate
// between.
KERNEL(THREADS)
weave(GLOBAL const Group* cells, GLOBAL Group* woven, GLOBAL Group* spare, u32 width, u32 height) {
  if (global_index() >= plane_groups(width, height)) return;
  const u32 pitch = row_groups(width);
  const u32 row = global_index() / pitch;
  const u32 group = global_index() - (u64)row * pitch;
  const u64 place = block_row() * plane_groups(width, height) + global_index();
  Group result = {{0}};
  if (group - 1 >= pitch - 2 || row - GHOSTS >= height) {
    spare[place] = result;
  } else {
    const Group plain = cells[((u64)block_row() * height + row - GHOSTS) * (pitch - 2) + group - 1];
    UNROLL
    for (int w = 0; w < GROUP_WORDS; ++w) {
      UNROLL
      for (int i = 0; i < GROUP_WORDS; ++i) {
        result.word[w] |= gather_fourths(plain.word[i] >> w) << (8 * i);
      }
    }
  }
  woven[place] = result;
}

// A thread for each group of the result.
KERNEL(THREADS) unweave(GLOBAL const Group* woven, GLOBAL Group* cells, u32 width, u32 height) {
  const u32 groups = row_groups(width) - 2;
  const u64 row = global_index() / groups;
  const u32 group = global_index() - row * groups + 1;
  if (row >= height) return;
  const Group source =
      woven[block_row() * plane_groups(width, height) + (row + GHOSTS) * (groups + 2) + group];
  Group result = {{0}};
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    const u32 word = source.word[w] & woven_columns_within(width, group, w);
    UNROLL
    for (int i = 0; i < GROUP_WORDS; ++i) {
      result.word[i] |= scatter_fourths(word >> (8 * i)) << w;
    }
  }
  cells[(u64)block_row() * height * groups + global_index()] = result;
}

FUNCTION u64 word_holding(u32 width, i32 x, i32 y) {
  return ((u64)(y + GHOSTS) * row_groups(width) + (u32)(x + 128) / 128) * GROUP_WORDS + (x & 3);
}

FUNCTION u32 bit_holding(i32 x) { return (x & 127) / GROUP_WORDS; }

// Refreshes `count` ghosts that share a word, from (x, y) on.
FUNCTION void copy_ghosts(GLOBAL u32* words, Edges edges, i32 x, i32 y, i32 count) {
  u32 mask = 0, cells = 0;
  for (i32 ghost = x; ghost < x + count * GROUP_WORDS; ghost += GROUP_WORDS) {
    i32 from_x = ghost, from_y = y;
    mask |= 1U << bit_holding(ghost);
    if (!fold(edges, &from_x, &from_y)) continue;
    cells |= (words[word_holding(edges.width, from_x, from_y)] >> bit_holding(from_x) & 1)
             << bit_holding(ghost);
  }
  GLOBAL u32* word = words + word_holding(edges.width, x, y);
  *word = (*word & ~mask) | cells;
}

// There is a thread for each word of the ghost rows, and then four for each end of the other rows,
// where columns four apart share a word. So no two write the same word, and none changes a bit that
// another reads.
KERNEL(THREADS) join_edges(GLOBAL u32* woven, GLOBAL const Edges* joins) {
  const Edges edges = *joins;
  GLOBAL u32* words = woven + block_row() * plane_groups(edges.width, edges.height) * GROUP_WORDS;
  const u32 words_per_row = row_groups(edges.width) * GROUP_WORDS;
  const u32 ghost_row_words = 2 * GHOSTS * words_per_row;
  if (global_index() < ghost_row_words) {
    const u32 row = (u32)global_index() / words_per_row, word = (u32)global_index() % words_per_row;
    const i32 x = ((i32)word / GROUP_WORDS - 1) * 128 + (i32)word % GROUP_WORDS;
    const i32 y = (i32)row + (row < GHOSTS ? -GHOSTS : edges.height - GHOSTS);
    i32 from_x = x, from_y = y;
    if (x >= 0 && x + 128 - GROUP_WORDS < edges.width && !edges.mirrors_x && edges.shift_x == 0 &&
        !edges.is_sphere && fold(edges, &from_x, &from_y)) {
      words[word_holding(edges.width, x, y)] = words[word_holding(edges.width, x, from_y)];
    } else {
      copy_ghosts(words, edges, x, y, 32);
    }
    return;
  }
  const u64 index = global_index() - ghost_row_words;
  if (index / 8 >= edges.height) return;
  const i32 first = (index & 4 ? edges.width : -GHOSTS) + (i32)(index & 3);
  const bool share_a_word = bit_holding(first) < 31;
  copy_ghosts(words, edges, first, index / 8, share_a_word ? 2 : 1);
  if (!share_a_word) copy_ghosts(words, edges, first + GROUP_WORDS, index / 8, 1);
}
