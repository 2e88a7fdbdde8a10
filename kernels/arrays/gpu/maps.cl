// GPU kernels for the maps of maps.h, and for histograms.

// One kernel serves every kind of map and every type, so none needs a compilation of its own. All
// threads take the same branches. The first flagged index is stored as its complement, so that
// zeroed memory means none.
KERNEL(256)
run_map(i32 kind, i32 a_type, i32 b_type, i32 out_type, u64 p, u64 q, u64 r, GLOBAL const u32* a,
        GLOBAL const u32* b, GLOBAL const u32* c, GLOBAL u32* out, u32 count,
        GLOBAL u32* first_flagged) {
  const MapOp op = {kind, a_type, b_type, out_type, p, q, r, a, b, c, out};
  u32 first = 0;
  for (u32 i = global_index(); i < count; i += global_count()) {
    if (apply_map(op, i)) first = max(first, ~i);
  }
  // The plain read only avoids needless atomics. The value never decreases, so a stale one does no
  // harm.
  if (first != 0 && first > *first_flagged) atomic_max_u32(first_flagged, first);
}

// A histogram. Each block counts the first `shared_bins` bins in shared memory, and adds them to
// the result at the end. Later bins go straight to device memory.
KERNEL(256)
count_bins(GLOBAL const u32* bins, u32 length, u32 bin_count, u32 shared_bins,
           GLOBAL u32* counts SHARED_MEMORY_PARAMETER) {
  SHARED u32* own = (SHARED u32*)shared_memory;
  for (u32 bin = thread_index(); bin < shared_bins; bin += 256) own[bin] = 0;
  block_barrier();
  for (u32 i = global_index(); i < length; i += global_count()) {
    const u32 bin = bins[i];
    if (bin < shared_bins) {
      atomic_add_shared(own + bin, 1);
    } else if (bin < bin_count) {
      atomic_add_u32(counts + bin, 1);
    }
  }
  block_barrier();
  for (u32 bin = thread_index(); bin < shared_bins; bin += 256) {
    if (own[bin] != 0) atomic_add_u32(counts + bin, own[bin]);
  }
}
