// Prunes whole trees in one launch, with no partial likelihood ever leaving the chip.
//
// A block takes WARP_SIZE * RUN neighbouring patterns of one tree. Each of its WARPS warps takes a
// rate category, and each lane a run of RUN patterns, which share every load of a matrix. A lane
// keeps the accumulators of pruning.h in registers and its stack in shared memory.
//
// The steps form one long dependent chain, so a load from device memory inside it would stall the
// warp every time. Instead the block stages STAGE steps at once: their flags, their tables and the
// characters of their tips. It fetches the next stage into registers while it works on this one.
//
// The host defines CODES, CATEGORIES, WARPS, RUN, STAGE and LOGARITHMS.

#define THREADS (WARPS * WARP_SIZE)
#define BLOCK_PATTERNS (WARP_SIZE * RUN)
#define IMPOSSIBLE double_of(0xFFF0000000000000UL)  // The logarithm of 0.

// The codes of a lane's patterns, one byte each.
#if RUN == 4
typedef u32 Codes;
#elif RUN == 2
typedef u16 Codes;
#else
typedef u8 Codes;
#endif

// Two states of a vector: the widest load there is.
typedef struct ALIGNED(16) {
  double first, second;
} Pair;

// A step's table has a row for each code: the likelihood of that character given each state above
// the branch. The first four rows are thus the transposed transition matrix.
#define TABLE_PAIRS (CODES * STATES / 2)
#define STAGE_PAIRS (STAGE * TABLE_PAIRS)

typedef struct {
  Pair tables[WARPS][STAGE_PAIRS];
  u32 flags[STAGE];
  Codes codes[STAGE][WARP_SIZE];
} Stage;

// One thread's share of a Stage.
#define FETCHED_PAIRS ((STAGE_PAIRS + WARP_SIZE - 1) / WARP_SIZE)
#define FETCHED_CODES ((STAGE + WARPS - 1) / WARPS)
typedef struct {
  Pair tables[FETCHED_PAIRS];
  u32 flags;
  Codes codes[FETCHED_CODES];
} Fetched;

// One thread makes one row. `tables` is [tree][category][step][code][state].
KERNEL(128)
make_tables(GLOBAL const ModelParameters* model, GLOBAL const Step* steps, u32 step_count,
            GLOBAL Pair* tables) {
  const u32 row = global_index();
  const u32 code = row % CODES, step = row / CODES % step_count,
            category = row / CODES / step_count;
  if (category >= CATEGORIES) return;
  const Step branch = steps[(u64)block_row() * step_count + step];

  double decay[STATES], entries[STATES];
  decay_over(model, branch.length * model->rates[category], decay);
  UNROLL
  for (int state = 0; state < STATES; ++state) {
    entries[state] = transition(model, decay, state, code);
    if (LOGARITHMS && (branch.flags & STEP_TIP)) entries[state] = log(entries[state]);
  }
  GLOBAL Pair* out = tables + ((u64)block_row() * CATEGORIES * step_count * CODES + row) * 2;
  const Pair low = {entries[0], entries[1]}, high = {entries[2], entries[3]};
  out[0] = low;
  out[1] = high;
}

FUNCTION void multiply_half(double* v, Pair factors) {
  v[0] = LOGARITHMS ? v[0] + factors.first : v[0] * factors.first;
  v[1] = LOGARITHMS ? v[1] + factors.second : v[1] * factors.second;
}

FUNCTION double log_of_sum(double a, double b) {
  const double larger = fmax(a, b);
  return larger == IMPOSSIBLE ? larger : larger + log1p(exp(fmin(a, b) - larger));
}

// Turns logarithms into plain numbers, relative to the greatest, whose logarithm it returns.
FUNCTION double leave_logarithms(double* v) {
  const double greatest = fmax(fmax(v[0], v[1]), fmax(v[2], v[3]));
  UNROLL
  for (int i = 0; i < STATES; ++i) v[i] = v[i] == IMPOSSIBLE ? 0 : exp(v[i] - greatest);
  return greatest;
}

FUNCTION void climb(const Pair* matrix, double* v) {
  const double offset = LOGARITHMS ? leave_logarithms(v) : 0;
  double above[STATES];
  UNROLL
  for (int i = 0; i < STATES; ++i) {
    UNROLL
    for (int j = 0; j < STATES; ++j) {
      const Pair pair = matrix[2 * j + i / 2];
      const double entry = i % 2 ? pair.second : pair.first;
      above[i] = j == 0 ? entry * v[j] : fma(entry, v[j], above[i]);
    }
  }
  UNROLL
  for (int i = 0; i < STATES; ++i) v[i] = LOGARITHMS ? log(above[i]) + offset : above[i];
}

// Brings the greatest entry into [1/2, 1) by an exact power of two, and returns the power taken
// out. Entries are not negative, so their high words compare as they do.
FUNCTION i32 rescale(double* v) {
  u32 greatest = 0;
  UNROLL
  for (int i = 0; i < STATES; ++i) greatest = max(greatest, (u32)(bits_of(v[i]) >> 32));
  const i32 power = (i32)(greatest >> 20) - 1022;
  const double factor = double_of((u64)(1023 - power) << 52);
  UNROLL
  for (int i = 0; i < STATES; ++i) v[i] *= factor;
  return power;
}

FUNCTION void fetch_stage(GLOBAL const Step* steps, GLOBAL const Pair* tables,
                          GLOBAL const u8* codes, u32 padded_patterns, Fetched* fetched) {
  const u32 lane = thread_index() % WARP_SIZE, warp = thread_index() / WARP_SIZE;
  UNROLL
  for (u32 i = 0; i < FETCHED_CODES; ++i) {
    const u32 taxon = steps[min(i * WARPS + warp, (u32)STAGE - 1)].taxon;
    fetched->codes[i] = ((GLOBAL const Codes*)(codes + (u64)taxon * padded_patterns))[lane];
  }
  UNROLL
  for (u32 i = 0; i < FETCHED_PAIRS; ++i) {
    fetched->tables[i] = tables[min(i * WARP_SIZE + lane, (u32)STAGE_PAIRS - 1)];
  }
  fetched->flags = steps[lane % STAGE].flags;
}

FUNCTION void publish_stage(const Fetched* fetched, SHARED Stage* stage) {
  const u32 lane = thread_index() % WARP_SIZE, warp = thread_index() / WARP_SIZE;
  UNROLL
  for (u32 i = 0; i < FETCHED_CODES; ++i) {
    if (i * WARPS + warp < STAGE) stage->codes[i * WARPS + warp][lane] = fetched->codes[i];
  }
  UNROLL
  for (u32 i = 0; i < FETCHED_PAIRS; ++i) {
    const u32 pair = i * WARP_SIZE + lane;
    if (pair < STAGE_PAIRS) stage->tables[warp][pair] = fetched->tables[i];
  }
  if (thread_index() < STAGE) stage->flags[thread_index()] = fetched->flags;
}

// `top` is the thread's first free place on the stack, whose pairs lie THREADS apart so that a
// warp's accesses do not conflict. Returns its new value.
FUNCTION SHARED Pair* run_step(u32 flags, SHARED const Pair* table, u32 codes, SHARED Pair* top,
                               double v[RUN][STATES], i32* powers) {
  if (flags & STEP_PUSH) {
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) {
      const Pair pair = {v[i / 2][i % 2 * 2], v[i / 2][i % 2 * 2 + 1]};
      top[i * THREADS] = pair;
    }
    top += 2 * RUN * THREADS;
  }
  if (flags & STEP_START) {
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) {
      const Pair pair = table[(codes >> (i / 2 * 8) & 0xFF) * 2 + i % 2];
      v[i / 2][i % 2 * 2] = pair.first;
      v[i / 2][i % 2 * 2 + 1] = pair.second;
    }
  } else if (flags & STEP_TIP) {
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) {
      multiply_half(v[i / 2] + i % 2 * 2, table[(codes >> (i / 2 * 8) & 0xFF) * 2 + i % 2]);
    }
  } else if (flags & STEP_CLIMB) {
    Pair matrix[2 * STATES];
    UNROLL
    for (int i = 0; i < 2 * STATES; ++i) matrix[i] = table[i];
    UNROLL
    for (int r = 0; r < RUN; ++r) climb(matrix, v[r]);
  }
  if (flags & STEP_POP) {
    top -= 2 * RUN * THREADS;
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) multiply_half(v[i / 2] + i % 2 * 2, top[i * THREADS]);
  }
  if (!LOGARITHMS && (flags & STEP_RESCALE)) {
    UNROLL
    for (int r = 0; r < RUN; ++r) powers[r] += rescale(v[r]);
  }
  return top;
}

FUNCTION double root_log_likelihood(GLOBAL const ModelParameters* model, double* v, i32 power) {
  const double offset = LOGARITHMS ? leave_logarithms(v) : power * 0.6931471805599453;
  double sum = 0;
  UNROLL
  for (int i = 0; i < STATES; ++i) sum = fma(model->frequencies[i], v[i], sum);
  return log(sum) + offset;
}

// `step_count` is a multiple of STAGE. Each block writes the weighted sum of its patterns, and
// their own values too if `wants_patterns`. Shared memory is a Stage and then the stack, which has
// at least one level.
KERNEL(THREADS)
prune(GLOBAL const ModelParameters* model, GLOBAL const Step* steps, u32 step_count,
      GLOBAL const Pair* tables, GLOBAL const u8* codes, GLOBAL const u32* weights,
      GLOBAL const u8* common_states, u32 padded_patterns, u32 first_pattern,
      GLOBAL double* block_sums, u32 wants_patterns,
      GLOBAL double* pattern_values SHARED_MEMORY_PARAMETER) {
  SHARED Stage* stage = (SHARED Stage*)shared_memory;
  SHARED Pair* stack = (SHARED Pair*)(stage + 1);
  const u32 lane = thread_index() % WARP_SIZE, warp = thread_index() / WARP_SIZE;
  const u64 block = (u64)block_row() * block_count() + block_index();
  first_pattern += block_index() * BLOCK_PATTERNS;
  steps += (u64)block_row() * step_count;
  codes += first_pattern;

  double mixture[RUN];
  for (u32 round = 0; round < CATEGORIES / WARPS; ++round) {
    const u32 category = round * WARPS + warp;
    GLOBAL const Pair* own_tables =
        tables + ((u64)block_row() * CATEGORIES + category) * step_count * TABLE_PAIRS;
    double v[RUN][STATES] = {{0}};
    i32 powers[RUN] = {0};
    SHARED Pair* top = stack + thread_index();

    Fetched fetched;
    fetch_stage(steps, own_tables, codes, padded_patterns, &fetched);
    for (u32 next = STAGE; next <= step_count; next += STAGE) {
      publish_stage(&fetched, stage);
      block_barrier();
      if (next < step_count) {
        fetch_stage(steps + next, own_tables + (u64)next * TABLE_PAIRS, codes, padded_patterns,
                    &fetched);
      }
      u32 flags = stage->flags[0], step_codes = stage->codes[0][lane];
      NO_UNROLL
      for (u32 i = 0; i < STAGE; ++i) {
        // Reading a step ahead takes these loads off the dependent chain.
        const u32 ahead = (i + 1) % STAGE;
        const u32 flags_ahead = stage->flags[ahead], codes_ahead = stage->codes[ahead][lane];
        top = run_step(flags, stage->tables[warp] + i * TABLE_PAIRS, step_codes, top, v, powers);
        flags = flags_ahead;
        step_codes = codes_ahead;
      }
      block_barrier();
    }

    UNROLL
    for (int r = 0; r < RUN; ++r) {
      const double term =
          root_log_likelihood(model, v[r], powers[r]) + model->log_weights[category];
      mixture[r] = round == 0 ? term : log_of_sum(mixture[r], term);
    }
  }

  // The stack is free now. It gathers the warps' terms as [warp][pattern].
  SHARED double* terms = (SHARED double*)stack;
  UNROLL
  for (int r = 0; r < RUN; ++r) terms[thread_index() * RUN + r] = mixture[r];
  block_barrier();
  for (u32 i = thread_index(); i < BLOCK_PATTERNS; i += THREADS) {
    double value = terms[i];
    for (u32 other = 1; other < WARPS; ++other) {
      value = log_of_sum(value, terms[other * BLOCK_PATTERNS + i]);
    }
    const double invariant = invariant_likelihood(model, common_states[first_pattern + i]);
    if (invariant > 0) value = log_of_sum(value, log(invariant));
    if (wants_patterns) pattern_values[block * BLOCK_PATTERNS + i] = value;
    const u32 weight = weights[first_pattern + i];
    terms[i] = weight == 0 ? 0 : weight * value;
  }
  for (u32 half_size = BLOCK_PATTERNS / 2; half_size > 0; half_size /= 2) {
    block_barrier();
    for (u32 i = thread_index(); i < half_size; i += THREADS) terms[i] += terms[i + half_size];
  }
  if (thread_index() == 0) block_sums[block] = terms[0];
}
