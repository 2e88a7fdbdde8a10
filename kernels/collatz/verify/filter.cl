// GPU kernels that filter a window: they sieve its progressions (sieve.h), and walk the survivors
// in table jumps (heights.h).
//
// Walks differ greatly in length, so a lane that kept one number until it fell would mostly wait
// for the other lanes. Instead each warp passes numbers through two queues in shared memory, and
// takes 32 at a time from either:
//   sieves --> candidates --FIRST_JUMPS--> walkers --LATER_JUMPS--+--> (ended)
//                                             ^-------------------+
//
// A number that climbs too high or lasts too long is deferred: its id goes to a list in device
// memory. A second kernel bounds those walks in wider arithmetic.
//
// The host defines LIMBS, WARPS and JUMP_STEPS.

#define FIRST_JUMPS 4
#define LATER_JUMPS 3

typedef struct ALIGNED(16) {
  u32 x[LIMBS];
  i32 height;
} Position;

// One warp's shared memory.
typedef struct ALIGNED(16) {
  // For each of the warp's 32 current progressions, its first number after the class's steps, and
  // the spacing of the others from there.
  Position progression_starts[WARP_SIZE];
  u64 spacings[WARP_SIZE];
  // Stored word by word to avoid bank conflicts: the limbs of x, round << 16 | height, and the id.
  u32 walkers[LIMBS + 2][2 * WARP_SIZE];
  u16 candidates[PROGRESSION_LENGTH + WARP_SIZE];  // progression << PROGRESSION_BITS | place
} Queues;

typedef struct {
  Jump jumps[1 << JUMP_STEPS];
  u32 mod9_masks[9 * PROGRESSION_WORDS];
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
  GLOBAL FilterCounters* counters;
  GLOBAL u32* deferred;
  u32 deferred_capacity;
} Pipeline;

// Adds all lanes' values to `total` with one atomic addition. The warp sums them 16 bits at a time,
// so that no carry is lost.
FUNCTION void warp_add_total(Warp warp, GLOBAL u64* total, u64 value) {
  u64 sum = 0;
  for (int shift = 0; shift < 64; shift += 16) {
    sum += (u64)warp_running_sum(warp, (u32)(value >> shift) & 0xFFFF) << shift;
  }
  if (warp.lane == WARP_SIZE - 1 && sum != 0) atomic_add_wide(total, sum);
}

// Computes `count` look-ahead words from `first` on, with a thread for each.
KERNEL(256)
build_lookahead(GLOBAL const SieveShape* shape, GLOBAL u32* vectors, u32 first, u32 count) {
  const u32 index = first + global_index();
  if (global_index() < count) vectors[index] = lookahead_word(*shape, index);
}

// Takes some jumps, and then drops the number, queues it as a walker or defers it. Its id is its
// class, counted from the launch's first, and then its place in the progression. Lanes that are not
// `active` hold junk, and only keep the warp in step.
FUNCTION void walk(Pipeline* pipeline, bool active, Position at, int jumps, u32 round, u32 id) {
  i32 highest = at.height, margin = 1;
  UNROLL
  for (int i = 0; i < jumps; ++i) {
    const Jump jump = pipeline->jumps[at.x[0] & ((1 << JUMP_STEPS) - 1)];
    margin = min(margin, at.height - drop_of(jump));
    at.height += height_after(JUMP_STEPS, odd_steps_of(jump));
    highest = max(highest, at.height);
    apply_jump(jump, JUMP_STEPS, at.x, LIMBS);
  }
  // Above the ceiling x may have overflowed, so the number is deferred whatever its margin says.
  const bool goes_on = min(margin, at.height) > 0;
  const bool deferred = highest > pipeline->ceiling || (goes_on && round == pipeline->last_round);
  if (active && deferred) {
    const u32 slot = atomic_add_u32(&pipeline->counters->deferred, 1);
    if (slot < pipeline->deferred_capacity) pipeline->deferred[slot] = id;
  }

  const bool queues = active && goes_on && !deferred;
  const u32 queuing = warp_vote(pipeline->warp, queues);
  if (queues) {
    const u32 slot =
        pipeline->walker_count + count_ones(queuing & ((1U << pipeline->warp.lane) - 1));
    UNROLL
    for (int i = 0; i < LIMBS; ++i) pipeline->queues->walkers[i][slot] = at.x[i];
    pipeline->queues->walkers[LIMBS][slot] = (round + 1) << 16 | at.height;
    pipeline->queues->walkers[LIMBS + 1][slot] = id;
  }
  pipeline->walker_count += count_ones(queuing);
  warp_barrier(pipeline->warp);
}

// Takes the last `count` walkers from their queue, at most 32, and walks them further.
FUNCTION void advance_walkers(Pipeline* pipeline, u32 count) {
  pipeline->walker_count -= count;
  const u32 slot = pipeline->walker_count + pipeline->warp.lane;
  Position at;
  UNROLL
  for (int i = 0; i < LIMBS; ++i) at.x[i] = pipeline->queues->walkers[i][slot];
  const u32 state = pipeline->queues->walkers[LIMBS][slot];
  const u32 id = pipeline->queues->walkers[LIMBS + 1][slot];
  at.height = state & 0xFFFF;
  warp_barrier(pipeline->warp);
  walk(pipeline, pipeline->warp.lane < count, at, LATER_JUMPS, state >> 16, id);
}

// The same for candidates. It then advances walkers until fewer than 32 are queued.
FUNCTION void start_candidates(Pipeline* pipeline, u32 count, u32 first_progression) {
  pipeline->candidate_count -= count;
  const u32 candidate =
      pipeline->queues->candidates[pipeline->candidate_count + pipeline->warp.lane];
  const u32 progression = (candidate >> PROGRESSION_BITS) % WARP_SIZE;
  Position at = pipeline->queues->progression_starts[progression];
  add_multiple(at.x, LIMBS, candidate % PROGRESSION_LENGTH, pipeline->queues->spacings[progression],
               0);
  walk(pipeline, pipeline->warp.lane < count, at, FIRST_JUMPS, 0,
       (first_progression << PROGRESSION_BITS) + candidate);
  while (pipeline->walker_count >= WARP_SIZE) advance_walkers(pipeline, WARP_SIZE);
}

// Queues the survivors of one progression, of which each lane has a 32-bit mask.
FUNCTION void queue_candidates(Pipeline* pipeline, u32 progression, u32 survivors) {
  const Warp warp = pipeline->warp;
  const u32 end = warp_running_sum(warp, count_ones(survivors));
  SHARED u16* slot = pipeline->queues->candidates + pipeline->candidate_count + end;
  while (survivors != 0) {
    const u32 bit = highest_one(survivors);
    survivors ^= 1U << bit;
    *--slot = progression << PROGRESSION_BITS | warp.lane * 32 | bit;
  }
  pipeline->candidate_count += warp_read(warp, end, WARP_SIZE - 1);
  warp_barrier(warp);
}

// This lane's word of the survivors of the progression that lane `owner` holds.
FUNCTION u32 sieve_progression(Warp warp, SieveShape shape, GLOBAL const u32* vectors,
                               SHARED const u32* mod9_masks, Progression own_progression,
                               u32 owner) {
  const u32 first_bit = warp_read(warp, own_progression.first_bit, owner);
  const u32 rest = warp_read(
      warp,
      own_progression.length << 16 | own_progression.first_mod_9 << 8 | own_progression.vector,
      owner);
  u32 survivors = mod9_masks[(rest >> 8 & 0xFF) * PROGRESSION_WORDS + warp.lane];
  if (rest >> 16 < PROGRESSION_LENGTH) survivors &= length_bits(rest >> 16, warp.lane);
  return survivors & lookahead_bits(vectors, shape, rest & 0xFF, first_bit, warp.lane);
}

// Each warp repeatedly claims 32 classes from a shared counter, and sieves and walks their numbers.
// Heights are only checked between jumps, so the host sets `ceiling` to allow for the rise within
// one, and for the room in LIMBS.
KERNEL(WARPS* WARP_SIZE)
filter_progressions(GLOBAL const Window* window, GLOBAL const ResidueClass* classes,
                    u32 first_class, u32 class_count, GLOBAL const u32* vectors,
                    GLOBAL const u32* mod9_masks, GLOBAL const Jump* jumps, i32 ceiling,
                    GLOBAL FilterCounters* counters, GLOBAL u32* deferred,
                    u32 deferred_capacity SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  SHARED SharedMemory* shared = (SHARED SharedMemory*)shared_memory;
  for (u32 i = thread_index(); i < 1 << JUMP_STEPS; i += WARPS * WARP_SIZE) {
    shared->jumps[i] = jumps[i];
  }
  for (u32 i = thread_index(); i < 9 * PROGRESSION_WORDS; i += WARPS * WARP_SIZE) {
    shared->mod9_masks[i] = mod9_masks[i];
  }
  block_barrier();

  const SieveShape shape = window->shape;
  const u32 last_round =
      ((window->max_unmeasured_steps - shape.depth) / JUMP_STEPS - FIRST_JUMPS) / LATER_JUMPS;
  SHARED Queues* queues = &shared->queues[thread_index() / WARP_SIZE];
  Pipeline pipeline = {warp,    shared->jumps, queues,   0,        0,
                       ceiling, last_round,    counters, deferred, deferred_capacity};
  u32 past_residue = 0, past_mod_9 = 0, candidates = 0;

  while (true) {
    u32 first_progression = 0;
    if (warp.lane == 0) first_progression = atomic_add_u32(&counters->next_class, WARP_SIZE);
    first_progression = warp_read(warp, first_progression, 0);
    if (first_progression >= class_count) break;

    const ResidueClass entry =
        classes[first_class + min(first_progression + warp.lane, class_count - 1)];
    const Progression own_progression = progression_of(window, entry);
    if (first_progression + warp.lane < class_count) {
      past_residue += own_progression.length;
      past_mod_9 +=
          count_past_mod_9(own_progression.length,
                           shared->mod9_masks[own_progression.first_mod_9 * PROGRESSION_WORDS]);
    }
    Position start;
    skip_class_steps(&window->origin, entry, own_progression.carry, start.x, LIMBS);
    start.height = height_after(shape.depth, entry.odd_steps);
    queues->progression_starts[warp.lane] = start;
    queues->spacings[warp.lane] = window->origin.powers_of_3[entry.odd_steps];
    warp_barrier(warp);

    // The vectors are far larger than any cache, so each progression's bits are loaded one turn
    // early.
    const u32 progressions = min(class_count - first_progression, (u32)WARP_SIZE);
    u32 ahead = sieve_progression(warp, shape, vectors, shared->mod9_masks, own_progression, 0);
    for (u32 progression = 0; progression < progressions; ++progression) {
      const u32 survivors = ahead;
      ahead = sieve_progression(warp, shape, vectors, shared->mod9_masks, own_progression,
                                (progression + 1) % WARP_SIZE);
      candidates += count_ones(survivors);
      queue_candidates(&pipeline, progression, survivors);
      while (pipeline.candidate_count >= WARP_SIZE) {
        start_candidates(&pipeline, WARP_SIZE, first_progression);
      }
    }
    start_candidates(&pipeline, pipeline.candidate_count, first_progression);
  }
  while (pipeline.walker_count > 0) advance_walkers(&pipeline, pipeline.walker_count);

  warp_add_total(warp, &counters->stats.past_residue, past_residue);
  warp_add_total(warp, &counters->stats.past_mod_9, past_mod_9);
  warp_add_total(warp, &counters->stats.candidates, candidates);
}

// Bounds the walks that filter_progressions deferred, and lists those that the host must walk.
// `suspects` has room for all of them. It does nothing if the list overflowed.
KERNEL(WARP_SIZE)
bound_deferred(GLOBAL const Window* window, GLOBAL const ResidueClass* classes, u32 first_class,
               GLOBAL const Jump* jumps, GLOBAL FilterCounters* counters,
               GLOBAL const u32* deferred, u32 deferred_capacity, GLOBAL Suspect* suspects) {
  DECLARE_WARP(warp);
  const u32 count = counters->deferred > deferred_capacity ? 0 : counters->deferred;
  u64 long_walks = 0, long_walk_sum = 0;
  for (u32 i = global_index(); i < count; i += global_count()) {
    const Progression progression =
        progression_of(window, classes[first_class + (deferred[i] >> PROGRESSION_BITS)]);
    const Suspect suspect = bound_number(window, progression.offset,
                                         deferred[i] % PROGRESSION_LENGTH, jumps, JUMP_STEPS);
    if (needs_exact_walk(window, suspect))
      suspects[atomic_add_u32(&counters->suspects, 1)] = suspect;
    if (is_long(suspect)) {
      ++long_walks;
      long_walk_sum += long_walk_term(window->origin.low + suspect.offset, suspect.steps);
    }
  }
  warp_add_total(warp, &counters->stats.long_walks, long_walks);
  warp_add_total(warp, &counters->stats.long_walk_sum, long_walk_sum);
}
