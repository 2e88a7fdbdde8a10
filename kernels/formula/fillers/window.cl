// Pyramids and windows of one fold. The host defines FOLD and FINISH.

#define TERMS_PARAMETERS                                                                      \
  GLOBAL const double *x, i64 x_start, i64 x_length, double x_header, GLOBAL const double *y, \
      i64 y_start, i64 y_length, double y_header
#define TERMS \
  paired_terms(view_of(x, x_start, x_length, x_header), view_of(y, y_start, y_length, y_header), 0)

// Builds one level of a pyramid, a thread for each entry. The level below starts at word `below`,
// or is the rows themselves if that is negative.
KERNEL(256)
build_level(TERMS_PARAMETERS, GLOBAL double* pyramid, i64 below, i64 level, i64 count) {
  const i64 index = global_index();
  if (index >= count) return;
  store_tally(FOLD, pyramid + level, index,
              tally_above(FOLD, TERMS, below < 0 ? 0 : pyramid + below, index));
}

enum { THREADS = 128, ITEMS = 8 };

// Reads a block's rows in order, and gives each thread ITEMS consecutive ones. The gap after every
// ITEMS words keeps threads on different banks.
FUNCTION void load_items(ColumnView column, i64 top, SHARED double* staged, double* items) {
  const i64 first = top - column.start;
  const bool is_inside = first >= 0 && first + THREADS * ITEMS <= column.length;
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    const u32 place = i * THREADS + thread_index();
    items[i] = is_inside ? column.cells[first + place] : cell_at(column, top + place);
  }
  block_barrier();
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    const u32 place = i * THREADS + thread_index();
    staged[place + place / ITEMS] = items[i];
  }
  block_barrier();
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) items[i] = staged[thread_index() * (ITEMS + 1) + i];
}

// The tally of the `reach` threads before this one, or after it if `direction` is 1.
FUNCTION Tally scan_threads(Tally own, u32 reach, u32 width, i32 direction, SHARED double* words) {
  SHARED double* mine = words + thread_index();
  for (u32 distance = 1;; distance *= 2) {
    const bool is_last = distance >= width - 1;
    const u32 back = is_last ? 1 : distance;
    block_barrier();
    FOR_EACH_WORD(FOLD, STORE_WORD, mine, THREADS, own);
    block_barrier();
    Tally other = empty_tally();
    if (back <= reach) {
      FOR_EACH_WORD(FOLD, LOAD_WORD, mine + direction * (i32)back, THREADS, other);
    }
    if (is_last) return other;
    own = direction < 0 ? merge_tallies(FOLD, other, own) : merge_tallies(FOLD, own, other);
  }
}

// Results [first, end) of a window whose rows are `top + index` to `bottom + index` or, if it
// expands, from `top` itself.
//
// The results go in segments of `width` threads, no longer than the window. All the windows of a
// segment share a core; each adds a head, which is a suffix of the rows above the core, and a tail,
// a prefix of the rows below. So two scans serve the whole segment, and nothing is subtracted.
KERNEL(THREADS)
slide(TERMS_PARAMETERS, GLOBAL const double* pyramid, u32 has_pyramid, GLOBAL double* results,
      i64 first, i64 end, i64 top, i64 bottom, u32 expands, u32 width SHARED_MEMORY_PARAMETER) {
  SHARED double* staged = (SHARED double*)shared_memory;
  const Terms terms = TERMS;
  const u32 lane = thread_index() % width, busy_threads = THREADS / width * width;
  const i64 block_first = first + (i64)block_index() * busy_threads * ITEMS;
  const i64 own_first = block_first + thread_index() * ITEMS;

  double head_x[ITEMS], head_y[ITEMS], tail_x[ITEMS], tail_y[ITEMS];
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) head_x[i] = head_y[i] = tail_y[i] = blank();
  if (!expands) load_items(terms.x, block_first + top, staged, head_x);
  if (!expands && takes_pairs(FOLD)) load_items(terms.y, block_first + top, staged, head_y);
  load_items(terms.x, block_first + bottom, staged, tail_x);
  if (takes_pairs(FOLD)) load_items(terms.y, block_first + bottom, staged, tail_y);

  Tally core = empty_tally(), head = empty_tally();
  if (lane == 0) {
    core = tally_span(FOLD, core, terms, has_pyramid ? pyramid : 0,
                      expands ? top : own_first + top + width * ITEMS, own_first + bottom);
  }
  Tally tail = core;
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    head = merge_tallies(FOLD, head, tally_of(FOLD, head_x[i], head_y[i]));
    tail = merge_tallies(FOLD, tail, tally_of(FOLD, tail_x[i], tail_y[i]));
  }
  tail = scan_threads(tail, lane, width, -1, staged);
  if (lane == 0) tail = core;
  head = scan_threads(head, thread_index() < busy_threads ? width - 1 - lane : 0, width, 1, staged);

  Tally heads[ITEMS];
  UNROLL
  for (i32 i = ITEMS - 1; i >= 0; --i) {
    heads[i] = head = merge_tallies(FOLD, tally_of(FOLD, head_x[i], head_y[i]), head);
  }
  block_barrier();
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    tail = merge_tallies(FOLD, tail, tally_of(FOLD, tail_x[i], tail_y[i]));
    const Tally whole = merge_tallies(FOLD, heads[i], tail);
    staged[thread_index() * (ITEMS + 1) + i] = stored(finished(FOLD, whole, FINISH(whole)));
  }
  block_barrier();
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    const u32 place = i * THREADS + thread_index();
    if (place < busy_threads * ITEMS && block_first + place < end)
      results[block_first + place] = staged[place + place / ITEMS];
  }
}
