// The GPU kernel that measures every number of a chunk (sweep.h). Each block first copies the jump
// table to shared memory.
//
// A thread takes one residue class through up to 16 periods. Neighbouring threads have the same
// class or a similar one, so their walks start at the same height, and the table of classes is read
// only once. Most numbers only add to the thread's sum. The few for the host are appended to
// `outliers`, and counted even when that is full.
//
// The host defines KIND, LIMBS, JUMP_STEPS and THREADS.

KERNEL(THREADS)
sweep(GLOBAL const Chunk* chunk, GLOBAL const ResidueClass* classes, GLOBAL const Jump* jumps,
      GLOBAL const u16* tails, GLOBAL SweepTotals* totals, GLOBAL MeasuredNumber* outliers,
      u32 capacity SHARED_MEMORY_PARAMETER) {
  SHARED Jump* table = (SHARED Jump*)shared_memory;
  for (u32 i = thread_index(); i < 1 << JUMP_STEPS; i += THREADS) table[i] = jumps[i];
  block_barrier();

  const WalkContext context = {KIND, LIMBS, JUMP_STEPS, table, tails};
  const u32 periods = chunk->periods, groups = (periods + 15) / 16;
  const u32 items = chunk->class_count * groups;
  u64 sum = 0;
  for (u32 item = global_index(); item < items; item += global_count()) {
    const ResidueClass entry = class_of(chunk, classes, item / groups);
    for (u32 period = item % groups; period < periods; period += groups) {
      const MeasuredNumber number = measure_number(context, chunk, entry, period);
      if (is_outlier(chunk, number.measure)) {
        const u32 slot = atomic_add_u32(&totals->outliers, 1);
        if (slot < capacity) outliers[slot] = number;
      } else {
        sum += number.weight * (u32)number.measure.count;
      }
    }
  }
  if (sum != 0) atomic_add_wide(&totals->sums[thread_index() % 64], sum);
}
