// Filters a window: sieves its lines, and walks the survivors in table jumps.
//
// Walks differ wildly in length, so a lane that kept one number until it fell would mostly wait for
// its neighbours. Instead each warp passes numbers through two queues in shared memory, and always
// works on 32 of them at once:
//
//   lines --sieves--> candidates --FIRST_JUMPS--> walkers --LATER_JUMPS--+--> (ended)
//                                                    ^-------------------+
//
// A number that climbs too high or lasts too long leaves as a stray. A second kernel bounds the
// strays' walks in wider arithmetic.
//
// The host defines LIMBS, WARPS and JUMP_STEPS.

#define FIRST_JUMPS 4
#define LATER_JUMPS 3

typedef struct ALIGNED(16) {
  u32 x[LIMBS];
  i32 height;
} Position;

typedef struct ALIGNED(16) {
  // For each of the 32 lines in hand, where its first number is after the class's steps, and how
  // far apart the others are from there.
  Position line_starts[WARP_SIZE];
  u64 spacings[WARP_SIZE];
  // Word by word, so that lanes do not conflict: x, then round << 16 | height, then the name.
  u32 walkers[LIMBS + 2][2 * WARP_SIZE];
  u16 candidates[LINE_LENGTH + WARP_SIZE];  // line << LINE_BITS | place
} Queues;

typedef struct {
  Jump jumps[1 << JUMP_STEPS];
  u32 mod9_masks[9 * LINE_WORDS];
  Queues queues[WARPS];
} SharedMemory;

// A warp's state. Everything but `warp` is the same in all its lanes.
typedef struct {
  Warp warp;
  SHARED const Jump* jumps;
  SHARED Queues* queues;
  u32 candidate_count, walker_count;
  i32 ceiling;
  u32 last_round;
  GLOBAL Counters* counters;
  GLOBAL u32* strays;
  u32 stray_capacity;
} Pipeline;

// Adds every lane's value with one atomic operation, 16 bits at a time so that no carry is lost.
FUNCTION void add_to_tally(Warp warp, GLOBAL u64* total, u64 value) {
  u64 sum = 0;
  for (int shift = 0; shift < 64; shift += 16) {
    sum += (u64)warp_running_sum(warp, (u32)(value >> shift) & 0xFFFF) << shift;
  }
  if (warp.lane == WARP_SIZE - 1 && sum != 0) atomic_add_wide(total, sum);
}

KERNEL(256)
build_lookahead(GLOBAL const SieveShape* shape, GLOBAL u32* vectors, u32 first, u32 count) {
  const u32 index = first + global_index();
  if (global_index() < count) vectors[index] = lookahead_word(*shape, index);
}

// Jumps, then ends the walk, queues it or sends it astray. A number's name is its class, counted
// from the launch's first, and then its place on the line. Lanes that are not `active` hold junk.
FUNCTION void walk(Pipeline* pipeline, bool active, Position at, int jumps, u32 round, u32 name) {
  i32 highest = at.height, margin = 1;
  UNROLL
  for (int i = 0; i < jumps; ++i) {
    const Jump jump = pipeline->jumps[at.x[0] & ((1 << JUMP_STEPS) - 1)];
    margin = min(margin, at.height - drop_of(jump));
    at.height += height_after(JUMP_STEPS, odd_steps_of(jump));
    highest = max(highest, at.height);
    apply_jump(jump, JUMP_STEPS, at.x, LIMBS);
  }
  // Above the ceiling x may have overflowed, so then nothing else is believed.
  const bool goes_on = min(margin, at.height) > 0;
  const bool strays = highest > pipeline->ceiling || (goes_on && round == pipeline->last_round);
  if (active && strays) {
    const u32 slot = atomic_add_u32(&pipeline->counters->strays, 1);
    if (slot < pipeline->stray_capacity) pipeline->strays[slot] = name;
  }

  const bool queues = active && goes_on && !strays;
  const u32 queuing = warp_vote(pipeline->warp, queues);
  if (queues) {
    const u32 slot =
        pipeline->walker_count + count_ones(queuing & ((1U << pipeline->warp.lane) - 1));
    UNROLL
    for (int i = 0; i < LIMBS; ++i) pipeline->queues->walkers[i][slot] = at.x[i];
    pipeline->queues->walkers[LIMBS][slot] = (round + 1) << 16 | at.height;
    pipeline->queues->walkers[LIMBS + 1][slot] = name;
  }
  pipeline->walker_count += count_ones(queuing);
  warp_barrier(pipeline->warp);
}

FUNCTION void advance_walkers(Pipeline* pipeline, u32 count) {
  pipeline->walker_count -= count;
  const u32 slot = pipeline->walker_count + pipeline->warp.lane;
  Position at;
  UNROLL
  for (int i = 0; i < LIMBS; ++i) at.x[i] = pipeline->queues->walkers[i][slot];
  const u32 state = pipeline->queues->walkers[LIMBS][slot];
  const u32 name = pipeline->queues->walkers[LIMBS + 1][slot];
  at.height = state & 0xFFFF;
  warp_barrier(pipeline->warp);
  walk(pipeline, pipeline->warp.lane < count, at, LATER_JUMPS, state >> 16, name);
}

FUNCTION void start_candidates(Pipeline* pipeline, u32 count, u32 first_line) {
  pipeline->candidate_count -= count;
  const u32 candidate =
      pipeline->queues->candidates[pipeline->candidate_count + pipeline->warp.lane];
  const u32 line = (candidate >> LINE_BITS) % WARP_SIZE;
  Position at = pipeline->queues->line_starts[line];
  add_multiple(at.x, LIMBS, candidate % LINE_LENGTH, pipeline->queues->spacings[line], 0);
  walk(pipeline, pipeline->warp.lane < count, at, FIRST_JUMPS, 0,
       (first_line << LINE_BITS) + candidate);
  while (pipeline->walker_count >= WARP_SIZE) advance_walkers(pipeline, WARP_SIZE);
}

// Each lane has one word of a line's survivors.
FUNCTION void queue_candidates(Pipeline* pipeline, u32 line, u32 survivors) {
  const Warp warp = pipeline->warp;
  const u32 end = warp_running_sum(warp, count_ones(survivors));
  SHARED u16* slot = pipeline->queues->candidates + pipeline->candidate_count + end;
  while (survivors != 0) {
    const u32 bit = highest_one(survivors);
    survivors ^= 1U << bit;
    *--slot = line << LINE_BITS | warp.lane * 32 | bit;
  }
  pipeline->candidate_count += warp_read(warp, end, WARP_SIZE - 1);
  warp_barrier(warp);
}

// The lane's word of the survivors on the line that lane `owner` holds.
FUNCTION u32 sieve_line(Warp warp, SieveShape shape, GLOBAL const u32* vectors,
                        SHARED const u32* mod9_masks, Line own_line, u32 owner) {
  const u32 first_bit = warp_read(warp, own_line.first_bit, owner);
  const u32 rest =
      warp_read(warp, own_line.length << 16 | own_line.first_mod_9 << 8 | own_line.vector, owner);
  u32 survivors = mod9_masks[(rest >> 8 & 0xFF) * LINE_WORDS + warp.lane];
  if (rest >> 16 < LINE_LENGTH) survivors &= length_bits(rest >> 16, warp.lane);
  return survivors & lookahead_bits(vectors, shape, rest & 0xFF, first_bit, warp.lane);
}

// Heights are only sampled between jumps, so `ceiling` allows for the rise within one, and for the
// room in LIMBS.
KERNEL(WARPS* WARP_SIZE)
filter_lines(GLOBAL const Window* window, GLOBAL const ResidueClass* classes, u32 first_class,
             u32 class_count, GLOBAL const u32* vectors, GLOBAL const u32* mod9_masks,
             GLOBAL const Jump* jumps, i32 ceiling, GLOBAL Counters* counters, GLOBAL u32* strays,
             u32 stray_capacity SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  SHARED SharedMemory* shared = (SHARED SharedMemory*)shared_memory;
  for (u32 i = thread_index(); i < 1 << JUMP_STEPS; i += WARPS * WARP_SIZE) {
    shared->jumps[i] = jumps[i];
  }
  for (u32 i = thread_index(); i < 9 * LINE_WORDS; i += WARPS * WARP_SIZE) {
    shared->mod9_masks[i] = mod9_masks[i];
  }
  block_barrier();

  const SieveShape shape = window->shape;
  const u32 last_round =
      ((window->watched_steps - shape.depth) / JUMP_STEPS - FIRST_JUMPS) / LATER_JUMPS;
  SHARED Queues* queues = &shared->queues[thread_index() / WARP_SIZE];
  Pipeline pipeline = {warp,    shared->jumps, queues,   0,      0,
                       ceiling, last_round,    counters, strays, stray_capacity};
  u32 on_lines = 0, past_mod_9 = 0, candidates = 0;

  while (true) {
    u32 first_line = 0;
    if (warp.lane == 0) first_line = atomic_add_u32(&counters->next_class, WARP_SIZE);
    first_line = warp_read(warp, first_line, 0);
    if (first_line >= class_count) break;

    const ResidueClass entry = classes[first_class + min(first_line + warp.lane, class_count - 1)];
    const Line own_line = line_of(window, entry);
    if (first_line + warp.lane < class_count) {
      on_lines += own_line.length;
      past_mod_9 +=
          count_past_mod_9(own_line.length, shared->mod9_masks[own_line.first_mod_9 * LINE_WORDS]);
    }
    Position start;
    skip_class_steps(&window->origin, entry, own_line.carry, start.x, LIMBS);
    start.height = height_after(shape.depth, entry.odd_steps);
    queues->line_starts[warp.lane] = start;
    queues->spacings[warp.lane] = window->origin.powers_of_3[entry.odd_steps];
    warp_barrier(warp);

    // The vectors are far larger than any cache, so each line's bits are asked for one line early.
    const u32 lines = min(class_count - first_line, (u32)WARP_SIZE);
    u32 ahead = sieve_line(warp, shape, vectors, shared->mod9_masks, own_line, 0);
    for (u32 line = 0; line < lines; ++line) {
      const u32 survivors = ahead;
      ahead =
          sieve_line(warp, shape, vectors, shared->mod9_masks, own_line, (line + 1) % WARP_SIZE);
      candidates += count_ones(survivors);
      queue_candidates(&pipeline, line, survivors);
      while (pipeline.candidate_count >= WARP_SIZE) {
        start_candidates(&pipeline, WARP_SIZE, first_line);
      }
    }
    start_candidates(&pipeline, pipeline.candidate_count, first_line);
  }
  while (pipeline.walker_count > 0) advance_walkers(&pipeline, pipeline.walker_count);

  add_to_tally(warp, &counters->tally.on_lines, on_lines);
  add_to_tally(warp, &counters->tally.past_mod_9, past_mod_9);
  add_to_tally(warp, &counters->tally.candidates, candidates);
}

// `suspects` has room for every stray.
KERNEL(WARP_SIZE)
examine_strays(GLOBAL const Window* window, GLOBAL const ResidueClass* classes, u32 first_class,
               GLOBAL const Jump* jumps, GLOBAL Counters* counters, GLOBAL const u32* strays,
               u32 stray_capacity, GLOBAL Suspect* suspects) {
  DECLARE_WARP(warp);
  const u32 count = counters->strays > stray_capacity ? 0 : counters->strays;
  u64 long_walks = 0, long_walk_sum = 0;
  for (u32 i = global_index(); i < count; i += global_count()) {
    const Line line = line_of(window, classes[first_class + (strays[i] >> LINE_BITS)]);
    const Suspect suspect =
        examine(window, line.offset, strays[i] % LINE_LENGTH, jumps, JUMP_STEPS);
    if (may_matter(window, suspect)) suspects[atomic_add_u32(&counters->suspects, 1)] = suspect;
    if (is_long(suspect)) {
      ++long_walks;
      long_walk_sum += weigh_long_walk(window->origin.low + suspect.offset, suspect.steps);
    }
  }
  add_to_tally(warp, &counters->tally.long_walks, long_walks);
  add_to_tally(warp, &counters->tally.long_walk_sum, long_walk_sum);
}
