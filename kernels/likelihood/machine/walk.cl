// The whole machine of layout.h, for any number of states, with a tree in one launch.
//
// A block takes neighbouring patterns of one job in one site class. Each thread has its own part of
// the slots, which lie in device memory as [job][tile][class][slot][pair][thread].
//
// The host defines WALK_BLOCKS and TWO_PASSES. Without the second only the last step reports, which
// frees many registers.

#define TILE_THREADS (TILE_PATTERNS * LANES / OWN_PATTERNS)
#define TILE_BLOCKS (TILE_THREADS / WALK_THREADS)
#define SLOT_PAIRS (TILE_PATTERNS * STRIDE / 2)

FUNCTION void apply_tip(Order order, double v[OWN_PATTERNS][HELD], bool starts) {
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    TABLE_SPACE const Pair* row = order.table + (order.codes >> 8 * r & 0xFF) * (STRIDE / 2);
    UNROLL_HELD
    for (int i = 0; i < HELD; i += 2) {
      if (starts) v[r][i] = v[r][i + 1] = LOGARITHMS ? 0 : 1;
      multiply_pair(v[r] + i, in_own_form(row[own_pair(i / 2)]));
    }
  }
}

// A sum of entries, which is value * exp(offset).
typedef struct {
  double value, offset;
} Total;

// Does the steps from STEP_TOTAL on, for one pattern.
FUNCTION void report_on(Step step, u32 states, double speed, const double* v, i32 power,
                        Total* remembered, GLOBAL double* report) {
  double plain[HELD];
  UNROLL_HELD
  for (int i = 0; i < HELD; ++i) plain[i] = v[i];
  const double offset = leave_logarithms(plain);
  const Total total = {sum_of(plain), offset};
  if (step.flags & STEP_TOTAL) *remembered = total;
  const double share = remembered->value > 0 ? 1 / remembered->value : 0;

  if (step.flags & STEP_MARGINAL) {
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) {
      const u32 state = 2 * own_pair(i / 2) + i % 2;
      if (state < states) report[(u64)(step.row + state) * TILE_PATTERNS] = plain[i] * share;
    }
  }
  if (thread_index() % LANES != 0) return;
  if (step.flags & STEP_ROOT) {
    report[REPORT_VALUE * TILE_PATTERNS] = total.value;
    report[REPORT_POWER * TILE_PATTERNS] = LOGARITHMS ? offset * 1.4426950408889634 : power;
  }
  if (step.flags & STEP_SLOPE) {
    double ratio = total.value * share;
    if (LOGARITHMS && ratio > 0) ratio *= exp(offset - remembered->offset);
    report[(u64)step.row * TILE_PATTERNS] = speed > 0 ? speed * (ratio - 1) : 0;
  }
}

CROWDED_KERNEL(WALK_THREADS, WALK_BLOCKS)
walk(GLOBAL const Batch* batch, u32 first_tile, u32 tile_count, GLOBAL const double* constants,
     GLOBAL const double* tables, GLOBAL const u8* codes, GLOBAL Pair* slots,
     GLOBAL double* reports SHARED_MEMORY_PARAMETER) {
  const u32 own_tile = block_index() / TILE_BLOCKS % tile_count;
  const u32 class_index = block_index() / TILE_BLOCKS / tile_count;
  const Job job = *job_of(batch, block_row());
  if (first_tile + own_tile >= job.tile_count) return;

  const SiteClass site_class = classes_of(batch, block_row())[class_index];
  const u32 thread = block_index() % TILE_BLOCKS * WALK_THREADS + thread_index();
  const u64 run = ((u64)block_row() * tile_count + own_tile) * batch->class_count + class_index;
  GLOBAL const double* frequencies = constants + site_class.process;
  slots += run * batch->slot_count * SLOT_PAIRS + thread;
  reports += run * report_size(batch) + thread / LANES * OWN_PATTERNS;

  Feed feed = {steps_of(batch, block_row()),
               (GLOBAL const Pair*)(tables + table_start(batch, block_row(), class_index, 0)),
               codes + job.first_pattern + (first_tile + own_tile) * TILE_PATTERNS +
                   block_index() % TILE_BLOCKS * BLOCK_PATTERNS,
               batch->padded_patterns};
  start_feed(&feed, (SHARED Pair*)shared_memory);

  double v[OWN_PATTERNS][HELD] = {{0}};
  i32 powers[OWN_PATTERNS] = {0};
  Total totals[OWN_PATTERNS] = {{0, 0}};
  for (u32 left = batch->step_count - SPARE_STEPS; left > 0; --left) {
    const Order order = take_order(&feed);
    const Step step = order.step;
    GLOBAL Pair* slot = slots + (u64)step.slot * SLOT_PAIRS;

    if (step.flags & STEP_STORE) {
      UNROLL_HELD
      for (int i = 0; i < HELD / 2; ++i) {
        UNROLL
        for (int r = 0; r < OWN_PATTERNS; ++r) {
          const Pair pair = {v[r][2 * i], v[r][2 * i + 1]};
          slot[(i * OWN_PATTERNS + r) * TILE_THREADS] = pair;
        }
      }
    }
    const u32 kind = step.flags & (STEP_START | STEP_TIP | STEP_CLIMB);
    if (kind == STEP_CLIMB) {
      climb(order.table, v);
    } else if (kind == STEP_TIP) {
      apply_tip(order, v, false);
    } else if (kind == (STEP_START | STEP_TIP)) {
      apply_tip(order, v, true);
    } else if (TWO_PASSES && kind == STEP_START) {
      UNROLL_HELD
      for (int i = 0; i < HELD; ++i) v[0][i] = v[OWN_PATTERNS - 1][i] = LOGARITHMS ? 0 : 1;
    }
    if (step.flags & STEP_SLOT) {
      UNROLL_HELD
      for (int i = 0; i < HELD / 2; ++i) {
        UNROLL
        for (int r = 0; r < OWN_PATTERNS; ++r) {
          multiply_pair(v[r] + 2 * i, slot[(i * OWN_PATTERNS + r) * TILE_THREADS]);
        }
      }
    }
    if (step.flags >= STEP_FREQUENCIES) {
      UNROLL
      for (int r = 0; r < OWN_PATTERNS; ++r) {
        if (TWO_PASSES && (step.flags & STEP_FREQUENCIES))
          multiply_by_frequencies(v[r], frequencies);
        if (!LOGARITHMS && (step.flags & STEP_RESCALE)) powers[r] += rescale(v[r]);
        if (TWO_PASSES && step.flags >= STEP_TOTAL) {
          report_on(step, batch->states, site_class.speed, v[r], powers[r], totals + r,
                    reports + r);
        }
      }
    }
  }

  UNROLL
  for (int r = 0; !TWO_PASSES && r < OWN_PATTERNS; ++r) {
    const Step last = {STEP_TOTAL | STEP_ROOT};
    multiply_by_frequencies(v[r], frequencies);
    report_on(last, 0, 0, v[r], powers[r], totals + r, reports + r);
  }
}
