// Measures every number of a piece, with the jump table in shared memory.
//
// A thread takes one class through up to 16 blocks. Neighbouring threads have the same class or a
// similar one, so their walks start at the same height and the table of classes is read once.
//
// The host defines KIND, LIMBS, JUMP_STEPS and THREADS.

KERNEL(THREADS)
sweep(GLOBAL const Piece* piece, GLOBAL const ResidueClass* classes, GLOBAL const Jump* jumps,
      GLOBAL const u16* tails, GLOBAL Totals* totals, GLOBAL Find* finds,
      u32 capacity SHARED_MEMORY_PARAMETER) {
  SHARED Jump* table = (SHARED Jump*)shared_memory;
  for (u32 i = thread_index(); i < 1 << JUMP_STEPS; i += THREADS) table[i] = jumps[i];
  block_barrier();

  const Walker walker = {KIND, LIMBS, JUMP_STEPS, table, tails};
  const u32 blocks = piece->blocks, groups = (blocks + 15) / 16;
  const u32 items = piece->class_count * groups;
  u64 sum = 0;
  for (u32 item = global_index(); item < items; item += global_count()) {
    const ResidueClass entry = class_of(piece, classes, item / groups);
    for (u32 block = item % groups; block < blocks; block += groups) {
      const Find find = measure_number(walker, piece, entry, block);
      if (is_for_the_host(piece, find.measure)) {
        const u32 slot = atomic_add_u32(&totals->finds, 1);
        if (slot < capacity) finds[slot] = find;
      } else {
        sum += find.weight * (u32)find.measure.count;
      }
    }
  }
  if (sum != 0) atomic_add_wide(&totals->sums[thread_index() % 64], sum);
}
