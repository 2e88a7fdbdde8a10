// Computes results [first, end) of one formula. kernel_generator.cc writes the two row functions
// and the macros.

KERNEL(256)
fill_down(GLOBAL double* results, i64 first, i64 end, Texts texts,
          GLOBAL u32* has_unsettled PARAMETERS) {
  FIXED_FOLDS
  for (i64 index = first + global_index(); index < end; index += global_count()) {
    if (index + global_count() < end) PREFETCH_ROW(index + global_count());
    bool won = true;
    const double quick = quick_row(&won, texts, index ARGUMENTS);
    if (won) {
      results[index] = stored(quick);
    } else {
      const double exact = exact_row(texts, index ARGUMENTS);
      results[index] = exact;
      if (is_blank(exact)) *has_unsettled = 1;
    }
  }
}
