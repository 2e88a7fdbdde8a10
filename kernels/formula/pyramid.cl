// Builds one level of a column's pyramid (see tally.h), a thread for each entry. The level below
// starts at entry `below`, or is the cells themselves if that is negative. The host defines FOLD.

KERNEL(256)
build_level(GLOBAL const double* cells, GLOBAL Tally* pyramid, i64 below, i64 level, i64 count) {
  const i64 index = global_index();
  if (index < count) {
    pyramid[level + index] = tally_above(FOLD, cells, below < 0 ? 0 : pyramid + below, index);
  }
}
