// The likelihood alone for up to four states, with no partial likelihood ever leaving the chip. Its
// plans have a table for each step, in order, and their last step is the only one that reports.
//
// A block takes WARP_SIZE * RUN neighbouring patterns of one job. Each of its WARPS warps takes a
// site class, and each lane a run of RUN patterns, which share every load of a matrix. A lane keeps
// its accumulators in registers and its slots in shared memory.
//
// The steps form one long dependent chain, so a load from device memory inside it would stall the
// warp every time. Instead the block stages STAGE steps at once: their flags, their tables and the
// characters of their tips. It fetches the next stage into registers while it works on this one.
//
// The host defines WARPS, RUN and STAGE.

#define THREADS (WARPS * WARP_SIZE)
#define TILE_BLOCKS (TILE_PATTERNS / WARP_SIZE / RUN)

// The codes of a lane's patterns, one byte each.
#if RUN == 4
typedef u32 Codes;
#elif RUN == 2
typedef u16 Codes;
#else
typedef u8 Codes;
#endif

#define STAGE_PAIRS (STAGE * TABLE_PAIRS)

typedef struct {
  Pair tables[WARPS][STAGE_PAIRS];
  u32 orders[STAGE];  // A step's flags, and above them its slot.
  Codes codes[STAGE][WARP_SIZE];
} Stage;

// One thread's share of a Stage.
#define FETCHED_PAIRS ((STAGE_PAIRS + WARP_SIZE - 1) / WARP_SIZE)
#define FETCHED_CODES ((STAGE + WARPS - 1) / WARPS)
typedef struct {
  Pair tables[FETCHED_PAIRS];
  u32 order;
  Codes codes[FETCHED_CODES];
} Fetched;

FUNCTION void fetch_stage(GLOBAL const Step* steps, GLOBAL const Pair* tables,
                          GLOBAL const u8* codes, u32 padded_patterns, Fetched* fetched) {
  const u32 lane = thread_index() % WARP_SIZE, warp = thread_index() / WARP_SIZE;
  UNROLL
  for (u32 i = 0; i < FETCHED_CODES; ++i) {
    const u32 taxon = steps[min(i * WARPS + warp, (u32)STAGE - 1)].row;
    fetched->codes[i] = ((GLOBAL const Codes*)(codes + (u64)taxon * padded_patterns))[lane];
  }
  UNROLL
  for (u32 i = 0; i < FETCHED_PAIRS; ++i) {
    fetched->tables[i] = tables[min(i * WARP_SIZE + lane, (u32)STAGE_PAIRS - 1)];
  }
  const Step step = steps[lane % STAGE];
  fetched->order = step.flags | step.slot << 16;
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
  if (thread_index() < STAGE) stage->orders[thread_index()] = fetched->order;
}

FUNCTION void climb_four(const Pair* matrix, double* v) {
  double above[STRIDE];
  UNROLL
  for (int i = 0; i < STRIDE; ++i) {
    UNROLL
    for (int j = 0; j < STRIDE; ++j) {
      const Pair pair = matrix[2 * j + i / 2];
      const double entry = i % 2 ? pair.second : pair.first;
      above[i] = j == 0 ? entry * v[j] : fma(entry, v[j], above[i]);
    }
  }
  UNROLL
  for (int i = 0; i < STRIDE; ++i) v[i] = above[i];
}

// A thread's pairs in the slots lie THREADS apart, so that a warp's accesses do not conflict.
FUNCTION void run_step(u32 order, SHARED const Pair* table, u32 codes, SHARED Pair* slots,
                       double v[RUN][STRIDE], i32* powers) {
  SHARED Pair* slot = slots + (order >> 16) * 2 * RUN * THREADS;
  if (order & STEP_START) {
    if (order & STEP_STORE) {
      UNROLL
      for (int i = 0; i < 2 * RUN; ++i) {
        const Pair pair = {v[i / 2][i % 2 * 2], v[i / 2][i % 2 * 2 + 1]};
        slot[i * THREADS] = pair;
      }
    }
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) {
      const Pair pair = table[(codes >> (i / 2 * 8) & 0xFF) * 2 + i % 2];
      v[i / 2][i % 2 * 2] = pair.first;
      v[i / 2][i % 2 * 2 + 1] = pair.second;
    }
  } else if (order & STEP_TIP) {
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) {
      multiply_pair(v[i / 2] + i % 2 * 2, table[(codes >> (i / 2 * 8) & 0xFF) * 2 + i % 2]);
    }
  } else if (order & STEP_CLIMB) {
    Pair matrix[2 * STRIDE];
    UNROLL
    for (int i = 0; i < 2 * STRIDE; ++i) matrix[i] = table[i];
    UNROLL
    for (int r = 0; r < RUN; ++r) climb_four(matrix, v[r]);
  }
  if (order & STEP_SLOT) {
    UNROLL
    for (int i = 0; i < 2 * RUN; ++i) multiply_pair(v[i / 2] + i % 2 * 2, slot[i * THREADS]);
  }
  if (order & STEP_RESCALE) {
    UNROLL
    for (int r = 0; r < RUN; ++r) powers[r] += rescale(v[r]);
  }
}

// The number of tables is a multiple of STAGE. Shared memory is a Stage and then the slots.
KERNEL(THREADS)
prune(GLOBAL const Batch* batch, u32 first_tile, u32 tile_count, GLOBAL const double* constants,
      GLOBAL const double* all_tables, GLOBAL const u8* codes,
      GLOBAL double* reports SHARED_MEMORY_PARAMETER) {
  const u32 lane = thread_index() % WARP_SIZE, warp = thread_index() / WARP_SIZE;
  const u32 own_tile = block_index() / TILE_BLOCKS % tile_count;
  const u32 class_index = block_index() / TILE_BLOCKS / tile_count * WARPS + warp;
  const Job job = *job_of(batch, block_row());
  if (first_tile + own_tile >= job.tile_count) return;

  SHARED Stage* stage = (SHARED Stage*)shared_memory;
  SHARED Pair* slots = (SHARED Pair*)(stage + 1) + thread_index();
  const u32 first_pattern = block_index() % TILE_BLOCKS * WARP_SIZE * RUN;
  const u32 step_count = batch->table_count, padded_patterns = batch->padded_patterns;
  GLOBAL const Step* steps = steps_of(batch, block_row());
  GLOBAL const Pair* tables =
      (GLOBAL const Pair*)(all_tables + table_start(batch, block_row(), class_index, 0));
  codes += job.first_pattern + (first_tile + own_tile) * TILE_PATTERNS + first_pattern;

  double v[RUN][STRIDE] = {{0}};
  i32 powers[RUN] = {0};
  Fetched fetched;
  fetch_stage(steps, tables, codes, padded_patterns, &fetched);
  for (u32 next = STAGE; next <= step_count; next += STAGE) {
    publish_stage(&fetched, stage);
    block_barrier();
    if (next < step_count) {
      fetch_stage(steps + next, tables + (u64)next * TABLE_PAIRS, codes, padded_patterns, &fetched);
    }
    u32 order = stage->orders[0], step_codes = stage->codes[0][lane];
    NO_UNROLL
    for (u32 i = 0; i < STAGE; ++i) {
      // Reading a step ahead takes these loads off the dependent chain.
      const u32 ahead = (i + 1) % STAGE;
      const u32 order_ahead = stage->orders[ahead], codes_ahead = stage->codes[ahead][lane];
      run_step(order, stage->tables[warp] + i * TABLE_PAIRS, step_codes, slots, v, powers);
      order = order_ahead;
      step_codes = codes_ahead;
    }
    block_barrier();
  }

  const u64 run = ((u64)block_row() * tile_count + own_tile) * batch->class_count + class_index;
  reports += run * report_size(batch) + first_pattern + lane * RUN;
  UNROLL
  for (int r = 0; r < RUN; ++r) {
    multiply_by_frequencies(v[r], constants + classes_of(batch, block_row())[class_index].process);
    reports[REPORT_VALUE * TILE_PATTERNS + r] = sum_of(v[r]);
    reports[REPORT_POWER * TILE_PATTERNS + r] = powers[r];
  }
}
