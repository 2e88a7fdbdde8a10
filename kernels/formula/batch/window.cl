// Kernels for one aggregate over long ranges: they build its aggregate tree, and compute it over
// sliding or expanding windows. The host defines AGGREGATE and FINALIZE.

#define COLUMNS_PARAMETERS                                                                    \
  GLOBAL const double *x, i64 x_start, i64 x_length, double x_header, GLOBAL const double *y, \
      i64 y_start, i64 y_length, double y_header
#define COLUMNS \
  column_pair(view_of(x, x_start, x_length, x_header), view_of(y, y_start, y_length, y_header), 0)

// Builds one level of an aggregate tree, with a thread for each node. The level below starts at
// word `below`, or is the rows themselves if that is negative.
KERNEL(256)
build_level(COLUMNS_PARAMETERS, GLOBAL double* tree, i64 below, i64 level, i64 count) {
  const i64 index = global_index();
  if (index >= count) return;
  store_accumulator(AGGREGATE, tree + level, index,
                    merge_children(AGGREGATE, COLUMNS, below < 0 ? 0 : tree + below, index));
}

enum { THREADS = 128, ITEMS = 8 };

// Loads a block's rows with coalesced reads, then passes them through shared memory so that each
// thread has ITEMS consecutive ones. A gap after every ITEMS words avoids bank conflicts.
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

// An exclusive scan: merges the accumulators of the `reach` threads before this one, or after it if
// `direction` is 1.
FUNCTION Accumulator scan_threads(Accumulator own, u32 reach, u32 width, i32 direction,
                                  SHARED double* words) {
  SHARED double* mine = words + thread_index();
  for (u32 distance = 1;; distance *= 2) {
    const bool is_last = distance >= width - 1;
    const u32 back = is_last ? 1 : distance;
    block_barrier();
    FOR_EACH_WORD(AGGREGATE, STORE_WORD, mine, THREADS, own);
    block_barrier();
    Accumulator other = empty_accumulator();
    if (back <= reach) {
      FOR_EACH_WORD(AGGREGATE, LOAD_WORD, mine + direction * (i32)back, THREADS, other);
    }
    if (is_last) return other;
    own = direction < 0 ? merge_accumulators(AGGREGATE, other, own)
                        : merge_accumulators(AGGREGATE, own, other);
  }
}

// Computes the results with indexes in [first, end). The window of result i covers the rows from
// `top + i` to `bottom + i`, or from `top` itself if it expands.
//
// The results are cut into segments of `width` threads with ITEMS results each, no longer than the
// window. All the windows of a segment share some rows, the core. Each adds a head, which is a
// suffix of the rows above the core, and a tail, which is a prefix of the rows below. So one
// backward and one forward scan serve the whole segment, and nothing is ever subtracted.
KERNEL(THREADS)
compute_windows(COLUMNS_PARAMETERS, GLOBAL const double* tree, u32 has_tree, GLOBAL double* results,
                i64 first, i64 end, i64 top, i64 bottom, u32 expands,
                u32 width SHARED_MEMORY_PARAMETER) {
  SHARED double* staged = (SHARED double*)shared_memory;
  const ColumnPair columns = COLUMNS;
  const u32 lane = thread_index() % width, busy_threads = THREADS / width * width;
  const i64 block_first = first + (i64)block_index() * busy_threads * ITEMS;
  const i64 own_first = block_first + thread_index() * ITEMS;

  double head_x[ITEMS], head_y[ITEMS], tail_x[ITEMS], tail_y[ITEMS];
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) head_x[i] = head_y[i] = tail_y[i] = blank();
  if (!expands) load_items(columns.x, block_first + top, staged, head_x);
  if (!expands && takes_pairs(AGGREGATE)) load_items(columns.y, block_first + top, staged, head_y);
  load_items(columns.x, block_first + bottom, staged, tail_x);
  if (takes_pairs(AGGREGATE)) load_items(columns.y, block_first + bottom, staged, tail_y);

  Accumulator core = empty_accumulator(), head = empty_accumulator();
  if (lane == 0) {
    core = accumulate_span(AGGREGATE, core, columns, has_tree ? tree : 0,
                           expands ? top : own_first + top + width * ITEMS, own_first + bottom);
  }
  Accumulator tail = core;
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    head = merge_accumulators(AGGREGATE, head, accumulator_of(AGGREGATE, head_x[i], head_y[i]));
    tail = merge_accumulators(AGGREGATE, tail, accumulator_of(AGGREGATE, tail_x[i], tail_y[i]));
  }
  tail = scan_threads(tail, lane, width, -1, staged);
  if (lane == 0) tail = core;
  head = scan_threads(head, thread_index() < busy_threads ? width - 1 - lane : 0, width, 1, staged);

  Accumulator heads[ITEMS];
  UNROLL
  for (i32 i = ITEMS - 1; i >= 0; --i) {
    heads[i] = head =
        merge_accumulators(AGGREGATE, accumulator_of(AGGREGATE, head_x[i], head_y[i]), head);
  }
  block_barrier();
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    tail = merge_accumulators(AGGREGATE, tail, accumulator_of(AGGREGATE, tail_x[i], tail_y[i]));
    const Accumulator whole = merge_accumulators(AGGREGATE, heads[i], tail);
    staged[thread_index() * (ITEMS + 1) + i] =
        stored(final_result(AGGREGATE, whole, FINALIZE(whole)));
  }
  block_barrier();
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    const u32 place = i * THREADS + thread_index();
    if (place < busy_threads * ITEMS && block_first + place < end)
      results[block_first + place] = staged[place + place / ITEMS];
  }
}
