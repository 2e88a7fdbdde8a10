// The GPU kernels of RasterOps. cells.h has the layout and the arithmetic.

#define THREADS 256

// Makes a soup. There is a thread for each word of the result, and a row of blocks for each plane.
KERNEL(THREADS) make_soup(GLOBAL u64* words, u32 width, u32 height, u64 seed, u32 density) {
  const u64 count = row_words(width) * height, index = global_index();
  if (index >= count) return;
  words[block_row() * count + index] =
      block_row() == 0 ? random_word(seed, density, width, index) : 0;
}

// Copies the rectangle whose corner is at (left, top) in `from`. Threads are as in make_soup.
KERNEL(THREADS)
crop(GLOBAL const u64* from, u32 from_width, u32 from_height, i64 left, i64 top, GLOBAL u64* to,
     u32 width, u32 height) {
  const RasterView raster = {from, from_width, from_height, block_row() + 1};
  const u64 words = row_words(width), index = global_index();
  if (index >= words * height) return;
  const i64 row = index / words, word = index - row * words;
  to[block_row() * words * height + index] =
      word_at(raster, block_row(), left + 64 * word, top + row) & columns_within(width, word);
}

// Writes the value of each of `across` by `down` squares, with a thread for each.
KERNEL(THREADS)
square_values(GLOBAL const u64* words, u32 width, u32 height, u32 planes, i64 left, i64 top,
              u32 scale, u32 across, u32 down, GLOBAL u64* values) {
  const RasterView raster = {words, width, height, planes};
  const i64 x = global_index() % across, y = global_index() / across;
  if (y >= down) return;
  values[global_index()] = square_value(raster, left + (x << scale), top + (y << scale), scale);
}

// Finds the population and bounds. Each block reduces its share of the words in shared memory, and
// the host merges the blocks' results.
KERNEL(THREADS)
compute_stats(GLOBAL const u64* words, u32 width, u32 height, u32 planes,
              GLOBAL CellStats* block_stats SHARED_MEMORY_PARAMETER) {
  const RasterView raster = {words, width, height, planes};
  SHARED CellStats* partial = (SHARED CellStats*)shared_memory;
  const u64 pitch = row_words(width);
  CellStats stats = empty_stats();
  for (u64 i = global_index(); i < pitch * height; i += global_count()) {
    stats = merge_stats(stats, stats_of_word(raster, i % pitch, i / pitch));
  }
  partial[thread_index()] = stats;
  for (u32 half_size = THREADS / 2; half_size > 0; half_size /= 2) {
    block_barrier();
    if (thread_index() < half_size) {
      stats = merge_stats(stats, partial[thread_index() + half_size]);
      partial[thread_index()] = stats;
    }
  }
  if (thread_index() == 0) block_stats[block_index()] = stats;
}
