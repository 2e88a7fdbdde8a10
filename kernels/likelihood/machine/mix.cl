// The kernels around mixing.h. Both cover `tile_count` tiles of each job, from `first_tile` on.

// A block takes a tile, and a thread a pattern.
KERNEL(TILE_PATTERNS)
mix_classes(GLOBAL const Batch* batch, u32 first_tile, u32 tile_count,
            GLOBAL const double* constants, GLOBAL const double* weights,
            GLOBAL const u64* common_states, GLOBAL double* reports, GLOBAL double* mixed,
            GLOBAL double* sums SHARED_MEMORY_PARAMETER) {
  const Job job = *job_of(batch, block_row());
  if (first_tile + block_index() >= job.tile_count) return;
  const u64 tile = (u64)block_row() * tile_count + block_index();
  const u32 own = thread_index();
  const u32 pattern = job.first_pattern + (first_tile + block_index()) * TILE_PATTERNS + own;

  SHARED double* terms = (SHARED double*)shared_memory;
  terms[own] =
      mix_pattern(batch, block_row(),
                  invariant_likelihood(constants + job.invariant_terms, common_states[pattern]),
                  weights[pattern], reports + tile * batch->class_count * report_size(batch) + own,
                  mixed + tile * mixed_size(batch) + own);
  for (u32 half_size = TILE_PATTERNS / 2; half_size > 0; half_size /= 2) {
    block_barrier();
    if (own < half_size) terms[own] += terms[own + half_size];
  }
  if (own == 0) sums[tile * sums_size(batch)] = terms[0];
}

// A thread takes one branch of one tile.
KERNEL(WARP_SIZE)
sum_slopes(GLOBAL const Batch* batch, u32 first_tile, u32 tile_count, GLOBAL const double* reports,
           GLOBAL const double* mixed, GLOBAL double* sums) {
  const u32 own_tile = global_index() / batch->slope_count;
  if (own_tile >= tile_count || first_tile + own_tile >= job_of(batch, block_row())->tile_count) {
    return;
  }
  const u64 tile = (u64)block_row() * tile_count + own_tile;
  sum_slope(batch, global_index() % batch->slope_count,
            reports + tile * batch->class_count * report_size(batch),
            mixed + tile * mixed_size(batch), sums + tile * sums_size(batch));
}
