// Everything around the stepping itself: drawing a board, converting it between the layouts of
// cells.h and woven.cl, and counting it.

#define THREADS 256

KERNEL(THREADS) draw(GLOBAL u64* cells, u32 width, u32 height, u64 seed, u32 density) {
  const u64 index = global_index();
  if (index < row_words(width) * height) cells[index] = random_word(seed, density, width, index);
}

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
  const u32 groups = row_groups(width);
  const u64 row = global_index() / (groups + 2);
  const u32 group = global_index() - row * (groups + 2);
  if (row >= height) return;
  Group result = {{0}};
  if (group == 0 || group > groups) {
    spare[global_index()] = result;
  } else {
    const Group plain = cells[row * groups + group - 1];
    UNROLL
    for (int w = 0; w < GROUP_WORDS; ++w) {
      UNROLL
      for (int i = 0; i < GROUP_WORDS; ++i) {
        result.word[w] |= gather_fourths(plain.word[i] >> w) << (8 * i);
      }
    }
  }
  woven[global_index()] = result;
}

// A thread for each group of the result.
KERNEL(THREADS) unweave(GLOBAL const Group* woven, GLOBAL Group* cells, u32 width, u32 height) {
  const u32 groups = row_groups(width);
  const u64 row = global_index() / groups;
  const u32 group = global_index() - row * groups + 1;
  if (row >= height) return;
  const Group source = woven[row * (groups + 2) + group];
  Group result = {{0}};
  UNROLL
  for (int w = 0; w < GROUP_WORDS; ++w) {
    const u32 word = source.word[w] & woven_columns_within(width, group, w);
    UNROLL
    for (int i = 0; i < GROUP_WORDS; ++i) {
      result.word[i] |= scatter_fourths(word >> (8 * i)) << w;
    }
  }
  cells[global_index()] = result;
}

// Refreshes a torus's ghost columns. Columns four apart share a word, so a row takes four threads
// on each side, and no two of them write the same word.
KERNEL(THREADS) wrap_columns(GLOBAL u32* woven, u32 width, u32 height) {
  const u64 row = global_index() / 8;
  if (row >= height) return;
  GLOBAL u32* words = woven + row * (row_groups(width) + 2) * GROUP_WORDS;
  const i32 first = (global_index() & 4 ? (i32)width : -GHOST_COLUMNS) + (i32)(global_index() & 3);
  UNROLL
  for (i32 i = 0; i < GHOST_COLUMNS; i += 4) {
    const u32 to = 128 + first + i;
    const u32 from = 128 + ((first + i) % (i32)width + width) % width;
    const u32 cell = words[from / 128 * 4 + from % 4] >> (from % 128 / 4) & 1;
    GLOBAL u32* word = words + to / 128 * 4 + to % 4;
    *word = (*word & ~(1U << (to % 128 / 4))) | cell << (to % 128 / 4);
  }
}

// Each block writes the census of its share of the words.
KERNEL(THREADS)
take_census(GLOBAL const u64* cells, u32 width, u32 height,
            GLOBAL Census* censuses SHARED_MEMORY_PARAMETER) {
  SHARED Census* partial = (SHARED Census*)shared_memory;
  const u64 words = row_words(width);
  Census census = empty_census();
  for (u64 i = global_index(); i < words * height; i += global_count()) {
    census = merge_censuses(census, census_of_word(cells[i], i % words, i / words));
  }
  partial[thread_index()] = census;
  for (u32 half_size = THREADS / 2; half_size > 0; half_size /= 2) {
    block_barrier();
    if (thread_index() < half_size) {
      census = merge_censuses(census, partial[thread_index() + half_size]);
      partial[thread_index()] = census;
    }
  }
  if (thread_index() == 0) censuses[block_index()] = census;
}
