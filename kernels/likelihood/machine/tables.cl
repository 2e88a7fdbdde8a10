// Makes the tables of layout.h from the series of series.h.
//
// A block makes one table, as a matrix [to][from] in shared memory. A thread keeps one `from` and
// every fourth `to`, so its loads from the series are coalesced, and while squaring it loads one
// entry of its own and the rest as broadcasts.
//
// The host defines STRIDE and TENSOR_ROWS.

#define TABLE_THREADS (4 * STRIDE)
#define OWN_ENTRIES (STRIDE / 4)

FUNCTION u32 matrix_position(u32 input, u32 output) {
  return TENSOR_ROWS ? tensor_position(STRIDE, input, output) : input * STRIDE + output;
}

// Dividing by each state's old total keeps rounding errors from doubling with every squaring.
FUNCTION void square(SHARED const double* matrix, double* entries) {
  const u32 from = thread_index() % STRIDE, first_to = thread_index() / STRIDE;
  double total = 0;
  UNROLL
  for (int i = 0; i < OWN_ENTRIES; ++i) entries[i] = 0;
  for (u32 via = 0; via < STRIDE; ++via) {
    const double first_half = matrix[via * STRIDE + from];
    total += first_half;
    UNROLL
    for (int i = 0; i < OWN_ENTRIES; ++i) {
      entries[i] = fma(first_half, matrix[(first_to + 4 * i) * STRIDE + via], entries[i]);
    }
  }
  const double share = total > 0 ? 1 / total : 0;
  UNROLL
  for (int i = 0; i < OWN_ENTRIES; ++i) entries[i] *= share;
}

KERNEL(TABLE_THREADS)
make_tables(GLOBAL const Batch* batch, GLOBAL const double* constants,
            GLOBAL const u64* states_of_code, GLOBAL double* tables SHARED_MEMORY_PARAMETER) {
  const u32 index = block_index() % batch->table_count;
  const u32 class_index = block_index() / batch->table_count;
  const Table table = tables_of(batch, block_row())[index];
  const SiteClass site_class = classes_of(batch, block_row())[class_index];
  const Expansion expansion = expand(table.length * site_class.speed, site_class.longest_path);
  GLOBAL const double* series = constants + site_class.process + STRIDE + thread_index();

  double entries[OWN_ENTRIES] = {0};
  const int last_term = table.kind == TABLE_JUMP ? 1 : 0;
  UNROLL_BY(4)
  for (int term = expansion.terms - 1; term >= last_term; --term) {
    UNROLL
    for (int i = 0; i < OWN_ENTRIES; ++i) {
      entries[i] =
          fma(entries[i], expansion.jumps, series[term * STRIDE * STRIDE + i * TABLE_THREADS]);
    }
  }
  const double decay = exp(-expansion.jumps);
  UNROLL
  for (int i = 0; i < OWN_ENTRIES; ++i) entries[i] *= decay;

  SHARED double* matrix = (SHARED double*)shared_memory;
  for (u32 squarings = 0; squarings <= expansion.squarings; ++squarings) {
    if (squarings > 0) square(matrix, entries);
    block_barrier();
    UNROLL
    for (int i = 0; i < OWN_ENTRIES; ++i) matrix[thread_index() + i * TABLE_THREADS] = entries[i];
    block_barrier();
  }

  GLOBAL double* out = tables + table_start(batch, block_row(), class_index, index);
  const u32 from = thread_index() % STRIDE;
  if (table.kind == TABLE_TIP) {
    for (u32 code = thread_index() / STRIDE; code < batch->code_count; code += 4) {
      double sum = 0;
      for (u64 left = states_of_code[code]; left != 0; left ^= (u64)1 << highest_one_u64(left)) {
        sum += matrix[highest_one_u64(left) * STRIDE + from];
      }
      out[code * STRIDE + from] = sum;
    }
  } else {
    UNROLL
    for (int i = 0; i < OWN_ENTRIES; ++i) {
      const u32 to = thread_index() / STRIDE + 4 * i;
      out[table.kind == TABLE_DOWN ? matrix_position(from, to) : matrix_position(to, from)] =
          entries[i];
    }
  }
}
