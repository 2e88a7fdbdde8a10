// A whole list of steps in one launch, on the vectors of machine/vectors.cl.
//
// Patterns do not depend on each other, so a block takes one group through every step and never
// waits for another block. It has a plane of threads for each category, since a scale factor spans
// them all. A result is written, unless it is transient, and also stays in registers, and the host
// orders the steps so that the next one mostly needs just that. Categories beyond PLANES take
// further rounds, which keep nothing.
//
// The steps form one chain, so every wait for device memory adds up. The block therefore fetches
// STAGE steps at once into shared memory, with their tips' states and, if STAGES, their matrices.
//
// The host defines PLANES, STAGE and PARTIALS_BLOCKS.

#define PLANE_THREADS (GROUP_PATTERNS * LANES / OWN_PATTERNS)
#define BLOCK_THREADS (PLANES * PLANE_THREADS)
#define ROUNDS ((CATEGORIES + PLANES - 1) / PLANES)
#define MATRIX_PAIRS (PLAIN_MATRIX_SIZE / 2)
#define CODE_WORDS (GROUP_PATTERNS / 4)

// Operand 2i is the first of step i, and 2i + 1 its second.
typedef struct {
  Step steps[STAGE];
  u32 codes[2 * STAGE * CODE_WORDS];
  double peaks[PLANES][GROUP_PATTERNS];
#if STAGES
  Pair matrices[PLANES][2 * STAGE * MATRIX_PAIRS];
#endif
} Stage;

// The patterns that a thread works on.
typedef struct {
  GLOBAL double* memory;
  u32 group;
  u32 pattern;  // The first of its own in the group. The second is 8 further.
  u32 written;  // The segment's bits, from that pattern's on.
} ThreadPosition;

FUNCTION u32 own_state(u32 i) { return 2 * own_pair(i / 2) + i % 2; }

FUNCTION GLOBAL double* own_row(ThreadPosition position, Line row) {
  return position.memory + start_of(row + position.group) + position.pattern;
}

FUNCTION GLOBAL double* own_partials(ThreadPosition position, Line buffer, u32 category) {
  return position.memory + start_of(buffer + (position.group * CATEGORIES + category) * STATES) +
         position.pattern;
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

FUNCTION void store_partials(ThreadPosition position, double v[OWN_PATTERNS][HELD],
                             GLOBAL double* partials) {
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    if (!(position.written >> 8 * r & 1)) continue;
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) {
      if (own_state(i) < STATES) partials[own_state(i) * GROUP_PATTERNS + 8 * r] = v[r][i];
    }
  }
}

FUNCTION Operand operand_at(GLOBAL const Step* steps, u32 operand) {
  return (&steps[operand / 2].first)[operand % 2];
}

FUNCTION GLOBAL const Pair* stored_matrix(ThreadPosition position, Operand operand, u32 category) {
  return (GLOBAL const Pair*)(position.memory + start_of(operand.matrix) + category * MATRIX_SIZE);
}

// Past the list's end it repeats the last operand, which keeps all these loads free of branches.
FUNCTION void fill_stage(ThreadPosition position, GLOBAL const Step* steps, u32 count,
                         SHARED Stage* stage) {
  const u32 own = thread_index(), last = 2 * count - 1;
  const Step step = steps[min(own, count - 1)];
  u32 codes[(2 * STAGE * CODE_WORDS + BLOCK_THREADS - 1) / BLOCK_THREADS];
  UNROLL
  for (u32 i = 0; i < sizeof codes / 4; ++i) {
    const u32 word = i * BLOCK_THREADS + own, operand = min(word / CODE_WORDS, last);
    const bool is_tip = steps[operand / 2].flags & (operand % 2 ? SECOND_IS_TIP : FIRST_IS_TIP);
    GLOBAL const double* tip =
        position.memory + start_of(is_tip ? operand_at(steps, operand).buffer : 0);
    codes[i] =
        ((GLOBAL const u32*)tip)[(is_tip ? position.group * CODE_WORDS : 0) + word % CODE_WORDS];
  }
#if STAGES
  Pair pairs[2 * STAGE * MATRIX_PAIRS / PLANE_THREADS];
  UNROLL
  for (u32 i = 0; i < sizeof pairs / sizeof(Pair); ++i) {
    const u32 pair = i * PLANE_THREADS + own % PLANE_THREADS;
    const Operand operand = operand_at(steps, min(pair / MATRIX_PAIRS, last));
    pairs[i] = stored_matrix(position, operand, own / PLANE_THREADS)[pair % MATRIX_PAIRS];
  }
  UNROLL
  for (u32 i = 0; i < sizeof pairs / sizeof(Pair); ++i) {
    stage->matrices[own / PLANE_THREADS][i * PLANE_THREADS + own % PLANE_THREADS] = pairs[i];
  }
#endif
  UNROLL
  for (u32 i = 0; i < sizeof codes / 4; ++i) {
    const u32 word = i * BLOCK_THREADS + own;
    if (word < 2 * STAGE * CODE_WORDS) stage->codes[word] = codes[i];
  }
  if (own >= count) return;
  stage->steps[own] = step;
  if (step.scale && !(step.flags & WRITES_SCALE)) {
    prefetch_line(position.memory + start_of(step.scale + position.group));
    prefetch_line(position.memory + start_of(step.scale + position.group) + GROUP_PATTERNS / 2);
  }
}

// An operand as the thread needs it.
typedef struct {
  TABLE_SPACE const Pair* matrix;
  SHARED const u8* codes;
} Branch;

FUNCTION Branch branch_of(ThreadPosition position, SHARED const Stage* stage, u32 index,
                          Operand operand, u32 category) {
  const Branch branch = {
#if STAGES
      stage->matrices[category] + index * MATRIX_PAIRS,
#else
      stored_matrix(position, operand, category),
#endif
      (SHARED const u8*)(stage->codes + index * CODE_WORDS) + position.pattern};
  return branch;
}

FUNCTION void apply_tip(Branch branch, bool starts, double v[OWN_PATTERNS][HELD]) {
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    TABLE_SPACE const Pair* row = branch.matrix + branch.codes[8 * r] * (STRIDE / 2);
    UNROLL_HELD
    for (int i = 0; i < HELD; i += 2) {
      if (starts) v[r][i] = v[r][i + 1] = 1;
      multiply_pair(v[r] + i, row[own_pair(i / 2)]);
    }
  }
}

FUNCTION void carry_up(Operand operand, Branch branch, double v[OWN_PATTERNS][HELD]) {
  if (operand.matrix) climb(branch.matrix + (TENSOR_ROWS ? MATRIX_PAIRS : 0), v);
}

FUNCTION void combine(ThreadPosition position, SHARED const Stage* stage, u32 index, u32 category,
                      double v[OWN_PATTERNS][HELD]) {
  const Step step = stage->steps[index];
  const Branch first = branch_of(position, stage, 2 * index, step.first, category);
  const Branch second = branch_of(position, stage, 2 * index + 1, step.second, category);
  if (step.flags & FIRST_IS_TIP) {
    apply_tip(first, true, v);
  } else {
    if (ROUNDS > 1 || !(step.flags & FIRST_IS_HELD)) {
      load_partials(own_partials(position, step.first.buffer, category), v);
    }
    carry_up(step.first, first, v);
  }
  if (step.flags & SECOND_IS_TIP) {
    apply_tip(second, false, v);
    return;
  }
  double other[OWN_PATTERNS][HELD];
  load_partials(own_partials(position, step.second.buffer, category), other);
  carry_up(step.second, second, other);
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    UNROLL_HELD
    for (int i = 0; i < HELD; ++i) v[r][i] *= other[r][i];
  }
}

// Takes the plane's greatest entries, and leaves the inverses of the patterns' new factors.
FUNCTION void write_scale(ThreadPosition position, Step step, SHARED double* peaks,
                          double* greatest) {
  const u32 plane = thread_index() / PLANE_THREADS;
  const bool leads = thread_index() % LANES == 0;
  peaks += position.pattern;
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
    if (plane == 0 && leads && (position.written >> 8 * r & 1)) {
      const double logarithm = log(factor);
      own_row(position, step.scale)[8 * r] = logarithm;
      if (step.cumulative) own_row(position, step.cumulative)[8 * r] += logarithm;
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

FUNCTION void run_step(ThreadPosition position, SHARED Stage* stage, u32 index,
                       double v[OWN_PATTERNS][HELD]) {
  const Step step = stage->steps[index];
  const u32 plane = thread_index() / PLANE_THREADS;
  double factors[OWN_PATTERNS] = {0};
  UNROLL
  for (int r = 0; r < OWN_PATTERNS; ++r) {
    if (step.scale && !(step.flags & WRITES_SCALE))
      factors[r] = own_row(position, step.scale)[8 * r];
  }
  NO_UNROLL
  for (u32 round = 0; round < ROUNDS; ++round) {
    const u32 category = round * PLANES + plane;
    if (ROUNDS > 1 && category >= CATEGORIES) break;
    combine(position, stage, index, category, v);
    UNROLL
    for (int r = 0; r < OWN_PATTERNS; ++r) {
      if (step.flags & WRITES_SCALE) factors[r] = fmax(factors[r], greatest_of(v[r]));
    }
    if (ROUNDS > 1) store_partials(position, v, own_partials(position, step.destination, category));
  }

  if (step.flags & WRITES_SCALE) {
    write_scale(position, step, stage->peaks[0], factors);
  } else if (step.scale) {
    UNROLL
    for (int r = 0; r < OWN_PATTERNS; ++r) factors[r] = exp(-factors[r]);
  }
  if (ROUNDS == 1) {
    if (step.scale) multiply_patterns(factors, v);
    if (!(step.flags & IS_TRANSIENT))
      store_partials(position, v, own_partials(position, step.destination, plane));
    return;
  }
  for (u32 category = plane; step.scale && category < CATEGORIES; category += PLANES) {
    load_partials(own_partials(position, step.destination, category), v);
    multiply_patterns(factors, v);
    store_partials(position, v, own_partials(position, step.destination, category));
  }
}

CROWDED_KERNEL(BLOCK_THREADS, PARTIALS_BLOCKS)
update_partials(PASS_PARAMETERS SHARED_MEMORY_PARAMETER) {
  const u32 own = thread_index() % PLANE_THREADS;
  const u32 pattern = TENSOR_ROWS ? own / WARP_SIZE * 16 + own % WARP_SIZE / LANES : own;
  const Range segments = segments_of(THE_PASS, memory, OWN_ITEM);
  for (u32 index = segments.begin; index < segments.end; ++index) {
    const Segment segment = segment_at(THE_PASS, memory, index);
    const ThreadPosition position = {memory, OWN_ITEM, pattern, segment.patterns >> pattern};
    const Range list = list_of(THE_PASS, segment);
    GLOBAL const Step* steps = (GLOBAL const Step*)record_at(THE_PASS, list.begin);
    double v[OWN_PATTERNS][HELD] = {{0}};
    const u32 step_count = (list.end - list.begin) / (sizeof(Step) / 16);
    for (u32 done = 0; done < step_count; done += STAGE) {
      const u32 count = min(step_count - done, (u32)STAGE);
      fill_stage(position, steps + done, count, (SHARED Stage*)shared_memory);
      block_barrier();
      NO_UNROLL
      for (u32 i = 0; i < count; ++i) run_step(position, (SHARED Stage*)shared_memory, i, v);
      block_barrier();
    }
  }
}
