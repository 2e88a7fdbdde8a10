// What is done to rasters besides stepping them. cells.h has the layout and the arithmetic.

#define THREADS 256

// These two have a thread for each word of a plane of the result, and a row of blocks for each
// plane.
KERNEL(THREADS) draw(GLOBAL u64* words, u32 width, u32 height, u64 seed, u32 density) {
  const u64 count = row_words(width) * height, index = global_index();
  if (index >= count) return;
  words[block_row() * count + index] =
      block_row() == 0 ? random_word(seed, density, width, index) : 0;
}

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

// A thread for each square.
KERNEL(THREADS)
tally(GLOBAL const u64* words, u32 width, u32 height, u32 planes, i64 left, i64 top, u32 scale,
      u32 across, u32 down, GLOBAL u64* tallies) {
  const RasterView raster = {words, width, height, planes};
  const i64 x = global_index() % across, y = global_index() / across;
  if (y >= down) return;
  tallies[global_index()] = tally_square(raster, left + (x << scale), top + (y << scale), scale);
}

// Each block writes the census of its share of the words.
KERNEL(THREADS)
take_census(GLOBAL const u64* words, u32 width, u32 height, u32 planes,
            GLOBAL Census* censuses SHARED_MEMORY_PARAMETER) {
  const RasterView raster = {words, width, height, planes};
  SHARED Census* partial = (SHARED Census*)shared_memory;
  const u64 pitch = row_words(width);
  Census census = empty_census();
  for (u64 i = global_index(); i < pitch * height; i += global_count()) {
    census = merge_censuses(census, census_of_word(raster, i % pitch, i / pitch));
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
