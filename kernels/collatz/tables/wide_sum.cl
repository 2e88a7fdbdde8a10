// Adds to a 64-bit total with 32-bit atomics, which every device has. The carry is added
// separately, so the total is only right once all additions are done.
FUNCTION void atomic_add_wide(GLOBAL u64* total, u64 value) {
  GLOBAL u32* halves = (GLOBAL u32*)total;
  const u32 before = atomic_add_u32(halves, (u32)value);
  const u32 high = (u32)((value + before) >> 32);
  if (high != 0) atomic_add_u32(halves + 1, high);
}
