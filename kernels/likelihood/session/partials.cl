// A whole list of steps in one launch, on the vectors of machine/vectors.cl.
//
// Patterns do not depend on each other, so a block takes one group through every step and never
// waits for another block. It has a plane of threads for each category, since a scale factor spans
// them all. Every result must be written, but it also stays in registers, and the host orders the
// steps so that the next one mostly needs just that. Categories beyond PLANES take further rounds,
// which keep nothing.
//
// The host defines PLANES and PARTIALS_BLOCKS.

#define PLANE_THREADS (GROUP_PATTERNS * LANES / OWN_PATTERNS)
#define ROUNDS ((CATEGORIES + PLANES - 1) / PLANES)

// Where a thread works.
typedef struct {
  GLOBAL double* memory;
  u32 group;
  u32 pattern;  // The first of its own in the group. The second is 8 further.
  u32 written;  // The segment's bits, from that pattern's on.
} Seat;

FUNCTION u32 own_state(u32 i) { return 2 * own_pair(i / 2) + i % 2; }

FUNCTION GLOBAL double* own_row(Seat seat, Line row) {
  return seat.memory + start_of(row + seat.group) + seat.pattern;
}

FUNCTION GLOBAL double* own_partials(Seat seat, Line buffer, u32 category) {
  return seat.memory + start_of(buffer + (seat.group * CATEGORIES + category) * STATES) +
         seat.pattern;
}

FUNCTION void load_partials(GLOBAL const double* partials, double v[OWN_PATTERNS][HELD]) {
  UNROLL_HELD
  for (int i = 0; i < HELD; ++i) {
    UNROLL
    for (int r = 0; r < OWN_PATTERNS; ++r) {
      v[r][i] = own_state(i) < STATES ? partials[own_state(i) * GROUP_PATTERNS + 8 * r] : 0;
    }
  }
}

FUNCTION void store_partials(Seat seat, double v[OWN_PATTERNS][HELD], GLOBAL double* partials) {
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    if (!(seat.written >> 8 * r & 1)) continue;
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) {
      if (own_state(i) < STATES) partials[own_state(i) * GROUP_PATTERNS + 8 * r] = v[r][i];
    }
  }
}

// The states of the thread's patterns, one byte each.
FUNCTION u32 fetch_codes(Seat seat, Operand tip) {
  GLOBAL const u8* codes = (GLOBAL const u8*)(seat.memory + start_of(tip.buffer)) +
                           seat.group * GROUP_PATTERNS + seat.pattern;
  return OWN_PATTERNS == 2 ? codes[0] | codes[8] << 8 : codes[0];
}

// A step with the codes of its tips, which are fetched while the step before runs.
typedef struct {
  Step step;
  u32 first_codes, second_codes;
} Order;

FUNCTION Order fetch_order(Seat seat, Step step) {
  const Order order = {step, step.flags & FIRST_IS_TIP ? fetch_codes(seat, step.first) : 0,
                       step.flags & SECOND_IS_TIP ? fetch_codes(seat, step.second) : 0};
  return order;
}

FUNCTION GLOBAL const Pair* matrix_of(Seat seat, Operand operand, u32 category) {
  return (GLOBAL const Pair*)(seat.memory + start_of(operand.matrix) + category * MATRIX_SIZE);
}

FUNCTION void apply_tip(GLOBAL const Pair* matrix, u32 codes, bool starts,
                        double v[OWN_PATTERNS][HELD]) {
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    GLOBAL const Pair* row = matrix + (codes >> 8 * r & 0xFF) * (STRIDE / 2);
    UNROLL_HELD
    for (int i = 0; i < HELD; i += 2) {
      if (starts) v[r][i] = v[r][i + 1] = 1;
      multiply_pair(v[r] + i, row[own_pair(i / 2)]);
    }
  }
}

FUNCTION void carry_up(Seat seat, Operand operand, u32 category, double v[OWN_PATTERNS][HELD]) {
  if (!operand.matrix) return;
  climb(matrix_of(seat, operand, category) + (TENSOR_ROWS ? PLAIN_MATRIX_SIZE / 2 : 0), v);
}

FUNCTION void combine(Seat seat, Order order, u32 category, double v[OWN_PATTERNS][HELD]) {
  const Step step = order.step;
  if (step.flags & FIRST_IS_TIP) {
    apply_tip(matrix_of(seat, step.first, category), order.first_codes, true, v);
  } else {
    if (ROUNDS > 1 || !(step.flags & FIRST_IS_HELD)) {
      load_partials(own_partials(seat, step.first.buffer, category), v);
    }
    carry_up(seat, step.first, category, v);
  }
  if (step.flags & SECOND_IS_TIP) {
    apply_tip(matrix_of(seat, step.second, category), order.second_codes, false, v);
    return;
  }
  double other[OWN_PATTERNS][HELD];
  load_partials(own_partials(seat, step.second.buffer, category), other);
  carry_up(seat, step.second, category, other);
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) v[r][i] *= other[r][i];
  }
}

// Takes the plane's greatest entries, and leaves the inverses of the patterns' new factors.
FUNCTION void write_scale(Seat seat, Step step, SHARED double* peaks, double* greatest) {
  const u32 plane = thread_index() / PLANE_THREADS;
  const bool leads = thread_index() % LANES == 0;
  peaks += seat.pattern;
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    if (leads) peaks[plane * GROUP_PATTERNS + 8 * r] = greatest[r];
  }
  block_barrier_with_memory();
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    UNROLL
    for (int i = 0; i < PLANES; ++i) {
      greatest[r] = fmax(greatest[r], peaks[i * GROUP_PATTERNS + 8 * r]);
    }
    const double factor = scale_factor(greatest[r]);
    greatest[r] = 1 / factor;
    if (plane == 0 && leads && (seat.written >> 8 * r & 1)) {
      const double logarithm = log(factor);
      own_row(seat, step.scale)[8 * r] = logarithm;
      if (step.cumulative) own_row(seat, step.cumulative)[8 * r] += logarithm;
    }
  }
  block_barrier_with_memory();
}

FUNCTION void multiply_patterns(const double* factors, double v[OWN_PATTERNS][HELD]) {
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) v[r][i] *= factors[r];
  }
}

FUNCTION void run_step(Seat seat, Order order, SHARED double* peaks, double v[OWN_PATTERNS][HELD]) {
  const Step step = order.step;
  const u32 plane = thread_index() / PLANE_THREADS;
  double factors[OWN_PATTERNS] = {0};
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    if (step.scale && !(step.flags & WRITES_SCALE)) factors[r] = own_row(seat, step.scale)[8 * r];
  }
  NO_UNROLL
  for (u32 round = 0; round < ROUNDS; ++round) {
    const u32 category = round * PLANES + plane;
    if (ROUNDS > 1 && category >= CATEGORIES) break;
    combine(seat, order, category, v);
    UNROLL
    for (int r = 0; r < OWN_PATTERNS; ++r) {
      if (step.flags & WRITES_SCALE) factors[r] = fmax(factors[r], greatest_of(v[r]));
    }
    if (ROUNDS > 1) store_partials(seat, v, own_partials(seat, step.destination, category));
  }

  if (step.flags & WRITES_SCALE) {
    write_scale(seat, step, peaks, factors);
  } else if (step.scale) {
    UNROLL
    for (int r = 0; r < OWN_PATTERNS; ++r) factors[r] = exp(-factors[r]);
  }
  if (ROUNDS == 1) {
    if (step.scale) multiply_patterns(factors, v);
    store_partials(seat, v, own_partials(seat, step.destination, plane));
    return;
  }
  for (u32 category = plane; step.scale && category < CATEGORIES; category += PLANES) {
    load_partials(own_partials(seat, step.destination, category), v);
    multiply_patterns(factors, v);
    store_partials(seat, v, own_partials(seat, step.destination, category));
  }
}

// Shared memory has a line for each plane. Two empty steps follow the last list, for reading ahead.
CROWDED_KERNEL(PLANES* PLANE_THREADS, PARTIALS_BLOCKS)
update_partials(PASS_PARAMETERS SHARED_MEMORY_PARAMETER) {
  const u32 own = thread_index() % PLANE_THREADS;
  const u32 pattern = TENSOR_ROWS ? own / WARP_SIZE * 16 + own % WARP_SIZE / LANES : own;
  const Range segments = segments_of(THE_PASS, memory, OWN_ITEM);
  for (u32 index = segments.begin; index < segments.end; ++index) {
    const Segment segment = segment_at(THE_PASS, memory, index);
    const Seat seat = {memory, OWN_ITEM, pattern, segment.patterns >> pattern};
    const Range list = list_of(THE_PASS, segment);
    GLOBAL const Step* steps = (GLOBAL const Step*)record_at(THE_PASS, list.begin);
    double v[OWN_PATTERNS][HELD] = {{0}};
    Order next = fetch_order(seat, steps[0]);
    Step ahead = steps[1];
    for (u32 unit = list.begin; unit < list.end; unit += sizeof(Step) / 16, ++steps) {
      // PoCL loses values that are handed down a pipeline across barriers, and gains nothing by it.
      const Order order = HAS_PTX ? next : fetch_order(seat, *steps);
      next = fetch_order(seat, ahead);
      ahead = steps[2];
      run_step(seat, order, (SHARED double*)shared_memory, v);
    }
  }
}
