// Computes rows [first, end) of one formula. kernel_generator.cc writes the two row functions and
// the macros. Rows above `start` lie above the formula's first cell, and are blank.

KERNEL(256)
fill_down(GLOBAL double* results, i64 start, i64 first, i64 end, GLOBAL const double* text_numbers,
          GLOBAL const u32* text_ranks PARAMETERS) {
  const Texts texts = {text_numbers, text_ranks};
  FIXED_AGGREGATES
  for (i64 index = first + global_index(); index < end; index += global_count()) {
    if (index < start) {
      results[index] = blank();
      continue;
    }
    if (index + global_count() < end) PREFETCH_ROW(index + global_count());
    bool won = true;
    const double quick = quick_row(&won, texts, index ARGUMENTS FIXED_ARGUMENTS);
    results[index] = stored(won ? quick : exact_row(texts, index ARGUMENTS FIXED_ARGUMENTS));
  }
}
