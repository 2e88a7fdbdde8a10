// The main kernel of a filled-down formula, which computes the results with indexes in [first,
// end). Each column is an array of cells, and a thread strides over the rows.
//
// A row is first computed by fast_row, which assumes that its inputs are numbers. Only if a guard
// fails is it computed again by checked_row. kernel_generator.cc writes both, and the macros.

KERNEL(256)
fill_down(GLOBAL double* results, i64 first, i64 end, Texts texts,
          GLOBAL u32* has_deferred PARAMETERS) {
  FIXED_AGGREGATES
  for (i64 index = first + global_index(); index < end; index += global_count()) {
    if (index + global_count() < end) PREFETCH_ROW(index + global_count());
    bool guards_hold = true;
    const double fast = fast_row(&guards_hold, texts, index ARGUMENTS);
    if (guards_hold) {
      results[index] = stored(fast);
    } else {
      const double result = checked_row(texts, index ARGUMENTS);
      results[index] = result;
      if (is_blank(result)) *has_deferred = 1;
    }
  }
}
