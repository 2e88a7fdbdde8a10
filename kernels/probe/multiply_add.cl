// GPU kernels for multiply_add.h, with a thread for each value and one warp in each block. The
// loops are the work that is timed. Values are also exchanged between lanes and back, so that a
// device whose warp operations, barriers or 64-bit integers are broken gives a wrong answer.

FUNCTION u32 mirrored(Warp warp, u32 value) {
  return warp_read(warp, value, WARP_SIZE - 1 - warp.lane);
}

KERNEL(WARP_SIZE) iterate_integers(GLOBAL u32* values, u32 rounds, u32 addend) {
  DECLARE_WARP(warp);
  u32 x = mirrored(warp, values[global_index()]);
  for (u32 round = 0; round < rounds; ++round) x = x * x + addend;
  values[global_index()] = mirrored(warp, x);
}

KERNEL(WARP_SIZE) iterate_doubles(GLOBAL double* values, u32 rounds, double factor, double addend) {
  DECLARE_WARP(warp);
  double x = values[global_index()];
  for (u32 round = 0; round < rounds; ++round) x = fma(x, factor, addend);
  const u64 high = mirrored(warp, mirrored(warp, (u32)(bits_of(x) >> 32)));
  values[global_index()] = double_of(high << 32 | (u32)bits_of(x));
}
