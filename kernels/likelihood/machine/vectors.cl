// Vectors of partial likelihoods in registers.
//
// Without tensor cores a thread holds all states of one pattern. With them a quad of lanes holds
// two patterns, and lane q of it the states 2q and 2q + 1 of every eight. That is how a tensor
// instruction leaves its product, and since the order of a sum's terms is free, it also serves as
// the next instruction's input: a vector climbs the whole tree without a shuffle.
//
// The host defines STRIDE, TABLE_ROWS, TENSOR_ROWS, STAGES and LOGARITHMS. With the last, entries
// are logarithms.

#define LANES (TENSOR_ROWS ? 4 : 1)  // That share a pattern.
#define OWN_PATTERNS (TENSOR_ROWS ? 2 : 1)
#define HELD (STRIDE / LANES)  // States of each.

#define TABLE_PAIRS (TABLE_ROWS * STRIDE / 2)

// Where tables are read from; see feed.cl.
#if STAGES
#define TABLE_SPACE SHARED
#else
#define TABLE_SPACE GLOBAL
#endif

#if HELD <= 24
#define UNROLL_HELD UNROLL
#else
#define UNROLL_HELD NO_UNROLL
#endif

// Two neighbouring states: the widest load there is.
typedef struct ALIGNED(16) {
  double first, second;
} Pair;

// Where the thread's pair `i` lies in a row of all states.
FUNCTION u32 own_pair(u32 i) { return i * LANES + thread_index() % LANES; }

// The value of the lane whose place in the quad differs in this bit.
FUNCTION double from_neighbour(double value, u32 bit) {
#if TENSOR_ROWS
  DECLARE_WARP(warp);
  const u64 low = warp_read(warp, (u32)bits_of(value), warp.lane ^ bit);
  const u64 high = warp_read(warp, (u32)(bits_of(value) >> 32), warp.lane ^ bit);
  return double_of(high << 32 | low);
#else
  return value;
#endif
}

FUNCTION double greatest_of(const double* v) {
  double greatest = v[0];
  UNROLL_HELD
  for (int i = 1; i < HELD; ++i) greatest = fmax(greatest, v[i]);
  for (u32 bit = 1; bit < LANES; bit *= 2) greatest = fmax(greatest, from_neighbour(greatest, bit));
  return greatest;
}

FUNCTION double sum_of(const double* v) {
  double sum = v[0];
  UNROLL_HELD
  for (int i = 1; i < HELD; ++i) sum += v[i];
  for (u32 bit = 1; bit < LANES; bit *= 2) sum += from_neighbour(sum, bit);
  return sum;
}

// `factors` are in the vector's own form.
FUNCTION void multiply_pair(double* v, Pair factors) {
  v[0] = LOGARITHMS ? v[0] + factors.first : v[0] * factors.first;
  v[1] = LOGARITHMS ? v[1] + factors.second : v[1] * factors.second;
}

FUNCTION Pair in_own_form(Pair plain) {
  const Pair logarithms = {log(plain.first), log(plain.second)};
  return LOGARITHMS ? logarithms : plain;
}

FUNCTION void multiply_by_frequencies(double* v, GLOBAL const double* frequencies) {
  UNROLL_HELD
  for (int i = 0; i < HELD / 2; ++i) {
    multiply_pair(v + 2 * i, in_own_form(((GLOBAL const Pair*)frequencies)[own_pair(i)]));
  }
}

// Turns logarithms into plain numbers, relative to the greatest, whose logarithm it returns.
FUNCTION double leave_logarithms(double* v) {
  if (!LOGARITHMS) return 0;
  const double greatest = greatest_of(v);
  UNROLL_HELD
  for (int i = 0; i < HELD; ++i) v[i] = v[i] == IMPOSSIBLE ? 0 : exp(v[i] - greatest);
  return greatest == IMPOSSIBLE ? 0 : greatest;
}

// Brings the greatest entry into [1/2, 1) by an exact power of two, and returns the power taken
// out. Entries are not negative, so their high words compare as they do.
FUNCTION i32 rescale(double* v) {
  u32 greatest = 0;
  UNROLL_HELD
  for (int i = 0; i < HELD; ++i) greatest = max(greatest, (u32)(bits_of(v[i]) >> 32));
#if TENSOR_ROWS
  DECLARE_WARP(warp);
  greatest = max(greatest, warp_read(warp, greatest, warp.lane ^ 1));
  greatest = max(greatest, warp_read(warp, greatest, warp.lane ^ 2));
#endif
  const i32 power = (i32)(greatest >> 20) - 1022;
  const double factor = double_of((u64)(1023 - power) << 52);
  UNROLL_HELD
  for (int i = 0; i < HELD; ++i) v[i] *= factor;
  return power;
}

#if TENSOR_ROWS

// Adds four inputs' share of eight outputs, for the warp's sixteen patterns.
FUNCTION void tensor_add(double upper, double lower, double entry, double* upper_sums,
                         double* lower_sums) {
#if TENSOR_ROWS == 16
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+d"(upper_sums[0]), "+d"(upper_sums[1]), "+d"(lower_sums[0]), "+d"(lower_sums[1])
      : "d"(upper), "d"(lower), "d"(entry));
#else
  asm volatile(
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
      : "+d"(upper_sums[0]), "+d"(upper_sums[1]), "+d"(lower_sums[0]), "+d"(lower_sums[1])
      : "d"(upper), "d"(lower), "d"(entry));
#endif
}

FUNCTION void add_product(TABLE_SPACE const Pair* matrix, double v[OWN_PATTERNS][HELD],
                          double sums[OWN_PATTERNS][HELD]) {
  matrix += thread_index() % WARP_SIZE;
  UNROLL
  for (int in = 0; in < HELD; in += 2) {
    Pair entries[HELD / 2];
    UNROLL
    for (int out = 0; out < HELD; out += 2) {
      entries[out / 2] = matrix[(out / 2 * (STRIDE / 8) + in / 2) * WARP_SIZE];
      tensor_add(v[0][in], v[1][in], entries[out / 2].first, sums[0] + out, sums[1] + out);
    }
    // In a second sweep, so that no instruction waits for the one before.
    UNROLL
    for (int out = 0; out < HELD; out += 2) {
      tensor_add(v[0][in + 1], v[1][in + 1], entries[out / 2].second, sums[0] + out, sums[1] + out);
    }
  }
}

#else

FUNCTION void add_product(TABLE_SPACE const Pair* matrix, double v[OWN_PATTERNS][HELD],
                          double sums[OWN_PATTERNS][HELD]) {
  UNROLL_HELD
  for (int in = 0; in < HELD; ++in) {
    UNROLL
    for (int out = 0; out < HELD; out += 2) {
      const Pair entries = matrix[(in * STRIDE + out) / 2];
      sums[0][out] = fma(entries.first, v[0][in], sums[0][out]);
      sums[0][out + 1] = fma(entries.second, v[0][in], sums[0][out + 1]);
    }
  }
}

#endif

FUNCTION void climb(TABLE_SPACE const Pair* matrix, double v[OWN_PATTERNS][HELD]) {
  double offsets[OWN_PATTERNS], sums[OWN_PATTERNS][HELD] = {{0}};
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) offsets[r] = leave_logarithms(v[r]);
  add_product(matrix, v, sums);
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) v[r][i] = LOGARITHMS ? log(sums[r][i]) + offsets[r] : sums[r][i];
  }
}
