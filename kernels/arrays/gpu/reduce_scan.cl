// GPU kernels for reductions and scans. Both combine elements in an order that depends only on the
// length and the device, so floating-point results are reproducible to the bit.
//
// The host defines TYPE, WIDE (whether it has 64 bits), FOLD, SEGMENTS (whether a scan is
// segmented), WARPS (in a block) and ROWS.

#define THREADS (WARPS * WARP_SIZE)

#if WIDE
typedef u64 Word;
#define PER_PACK 2
#else
typedef u32 Word;
#define PER_PACK 4
#endif

// The 16 bytes that a thread loads at once.
typedef struct ALIGNED(16) {
  Word words[PER_PACK];
} Pack;

FUNCTION Aggregate aggregate_of(u64 bits, u32 has_head) {
  const Aggregate partial = {bits, SEGMENTS ? has_head : 0};
  return partial;
}

FUNCTION Aggregate empty_aggregate() { return aggregate_of(identity(FOLD, TYPE), 0); }
FUNCTION Aggregate followed_by(Aggregate before, Aggregate after) {
  return combine_aggregates(FOLD, TYPE, before, after);
}

FUNCTION Aggregate aggregate_of_lane(Warp warp, Aggregate own, u32 lane) {
  const u32 low = warp_read(warp, (u32)own.bits, lane);
  const u64 high = WIDE ? warp_read(warp, own.bits >> 32, lane) : 0;
  return aggregate_of(high << 32 | low, SEGMENTS ? warp_read(warp, own.has_head, lane) : 0);
}

// An inclusive scan across the warp.
FUNCTION Aggregate scan_warp(Warp warp, Aggregate own) {
  UNROLL
  for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
    const Aggregate below = aggregate_of_lane(warp, own, warp.lane - distance);
    if (warp.lane >= distance) own = followed_by(below, own);
  }
  return own;
}

FUNCTION Aggregate fold_warp(Warp warp, Aggregate own) {
  return aggregate_of_lane(warp, scan_warp(warp, own), WARP_SIZE - 1);
}

FUNCTION u64 term(Word x, Word factor, bool has_factors) {
  return has_factors ? combine(FOLD_PRODUCT, TYPE, x, factor) : x;
}

// Each block reduces a grid-strided share of the input to one value. A second launch, of one block,
// reduces those.
KERNEL(THREADS)
reduce(GLOBAL const Word* in, GLOBAL const Word* factors, u32 has_factors, u32 length,
       GLOBAL Word* out SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  u64 total = identity(FOLD, TYPE);
  const u32 packs = length / PER_PACK;
  UNROLL_BY(4)
  for (u32 i = global_index(); i < packs; i += global_count()) {
    const Pack pack = ((GLOBAL const Pack*)in)[i];
    const Pack other = has_factors ? ((GLOBAL const Pack*)factors)[i] : pack;
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      total = combine(FOLD, TYPE, total, term(pack.words[j], other.words[j], has_factors));
    }
  }
  const u32 last = packs * PER_PACK + global_index();
  if (last < length) total = combine(FOLD, TYPE, total, term(in[last], factors[last], has_factors));

  SHARED Aggregate* warp_totals = (SHARED Aggregate*)shared_memory;
  const Aggregate warp_total = fold_warp(warp, aggregate_of(total, 0));
  if (warp.lane == 0) warp_totals[thread_index() / WARP_SIZE] = warp_total;
  block_barrier();
  if (thread_index() != 0) return;
  Aggregate all = empty_aggregate();
  for (int i = 0; i < WARPS; ++i) all = followed_by(all, warp_totals[i]);
  out[block_index()] = canonical(FOLD, TYPE, all.bits);
}

// The scan is single-pass: it reads and writes each element once. A block takes the next tile, and
// needs the fold of all tiles before it. The usual decoupled look-back stops at the first finished
// prefix that it finds, which would make the rounding depend on timing. Here the tiles form a fixed
// tree of fan-out 32 instead. Each tile publishes its aggregate, the last of every 32 tiles
// publishes the aggregate of those 32, and so on up. A tile's prefix is then the fold of at most 31
// aggregates on each level, which one warp reads at once.
//
// Nothing guarantees that another block makes progress, or that its writes become visible, so a
// tile polls only a limited number of times. If one gives up, the host launches the scan again and
// keeps the descriptors. A launch sees everything that the last one published, so it completes at
// least one more level of the tree.
#define LEVELS 5

// A published aggregate. Each of the four words holds 16 bits of the value and its own ready bit,
// so no memory fence is needed.
typedef struct {
  u32 words[4];
} TileDescriptor;

#define IS_READY (1U << 17)

// Stored in the place of the first descriptor. The top bit of `tiles_taken` repeats `has_given_up`,
// so that one atomic operation gives a block both.
typedef struct {
  u32 tiles_taken;
  u32 has_given_up;
} ScanCounters;

#if HAS_PTX

// PTX defines these as relaxed atomic accesses of each word.
FUNCTION TileDescriptor load_descriptor(GLOBAL TileDescriptor* place) {
  u32 a, b, c, d;
  asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "l"(place));
  const TileDescriptor descriptor = {{a, b, c, d}};
  return descriptor;
}

FUNCTION void store_descriptor(GLOBAL TileDescriptor* place, TileDescriptor descriptor) {
  asm volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(place),
               "r"(descriptor.words[0]), "r"(descriptor.words[1]), "r"(descriptor.words[2]),
               "r"(descriptor.words[3]));
}

#else

FUNCTION TileDescriptor load_descriptor(GLOBAL TileDescriptor* place) {
  TileDescriptor descriptor;
  UNROLL
  for (int i = 0; i < 4; ++i) descriptor.words[i] = atomic_add_u32(place->words + i, 0);
  return descriptor;
}

// Each word is either 0 or, from an earlier launch, already this value.
FUNCTION void store_descriptor(GLOBAL TileDescriptor* place, TileDescriptor descriptor) {
  UNROLL
  for (int i = 0; i < 4; ++i) atomic_max_u32(place->words + i, descriptor.words[i]);
}

#endif

// The descriptors are stored level by level, after the counters.
FUNCTION GLOBAL TileDescriptor* descriptor_of(GLOBAL TileDescriptor* descriptors, u32 tiles,
                                              u32 level, u32 index) {
  for (; level > 0; --level, tiles /= WARP_SIZE) index += tiles;
  return descriptors + 1 + index;
}

FUNCTION void publish_aggregate(GLOBAL TileDescriptor* place, Aggregate total) {
  TileDescriptor descriptor;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    descriptor.words[i] = IS_READY | total.has_head << 16 | (u32)(total.bits >> 16 * i & 0xFFFF);
  }
  store_descriptor(place, descriptor);
}

// Returns whether the aggregate was ready within `polls` reads.
FUNCTION bool poll_aggregate(GLOBAL TileDescriptor* place, u32 polls, Aggregate* total) {
  NO_UNROLL
  for (; polls > 0; --polls) {
    const TileDescriptor descriptor = load_descriptor(place);
    if ((descriptor.words[0] & descriptor.words[1] & descriptor.words[2] & descriptor.words[3] &
         IS_READY) == 0)
      continue;
    const u32 low = descriptor.words[1] << 16 | (descriptor.words[0] & 0xFFFF);
    const u64 high = descriptor.words[3] << 16 | (descriptor.words[2] & 0xFFFF);
    *total = aggregate_of(high << 32 | low, descriptor.words[0] >> 16 & 1);
    return true;
  }
  return false;
}

typedef struct {
  Aggregate warp_totals[WARPS];
  Aggregate levels[LEVELS];
  u32 missing[LEVELS];  // A bit for each lane.
  u32 tiles_taken;
} ScanMemory;

// Publishes this tile's aggregates, and gives every thread the fold of the tiles before it. The
// result is meaningless if the tile gives up.
FUNCTION Aggregate prefix_of_tile(Warp warp, SHARED ScanMemory* shared,
                                  GLOBAL TileDescriptor* descriptors, u32 polls, u32 tile,
                                  Aggregate total) {
  const u32 tiles = block_count();
  if (thread_index() == 0) publish_aggregate(descriptor_of(descriptors, tiles, 0, tile), total);
  NO_UNROLL
  for (u32 round = 0; round < (LEVELS + WARPS - 1) / WARPS; ++round) {
    const u32 level = WARPS == 1 ? round : round * WARPS + thread_index() / WARP_SIZE;
    if (level >= LEVELS) break;
    const u32 index = tile >> (5 * level), place = index % WARP_SIZE;
    Aggregate earlier = empty_aggregate();
    bool is_missing = false;
    if (warp.lane < place) {
      is_missing = !poll_aggregate(
          descriptor_of(descriptors, tiles, level, index - place + warp.lane), polls, &earlier);
    }
    const u32 missing = warp_vote(warp, is_missing);
    earlier = fold_warp(warp, earlier);
    if (warp.lane == 0) {
      shared->levels[level] = earlier;
      shared->missing[level] = missing;
      // Published before the higher levels are read. Otherwise each group of 32 tiles would wait
      // for the group before.
      if (level == 0 && place == WARP_SIZE - 1 && missing == 0) {
        publish_aggregate(descriptor_of(descriptors, tiles, 1, tile / WARP_SIZE),
                          followed_by(earlier, total));
      }
    }
  }
  block_barrier();
  Aggregate prefix = empty_aggregate();
  u32 missing = 0;
  UNROLL
  for (u32 level = 0; level < LEVELS; ++level) {
    prefix = followed_by(shared->levels[level], prefix);
    if (thread_index() != 0) continue;
    missing |= shared->missing[level];
    const u32 bits = 5 * (level + 1);
    if (level > 0 && missing == 0 && (tile + 1) % (1U << bits) == 0) {
      publish_aggregate(descriptor_of(descriptors, tiles, level + 1, tile >> bits),
                        followed_by(prefix, total));
    }
  }
  GLOBAL ScanCounters* counters = (GLOBAL ScanCounters*)descriptors;
  if (missing != 0 && atomic_claim(&counters->has_given_up, 1) == 0) {
    atomic_add_u32(&counters->tiles_taken, 1U << 31);
  }
  return prefix;
}

// Scans one tile in each block. A warp holds ROWS consecutive rows of 32 packs in registers.
KERNEL(THREADS)
scan(GLOBAL const Word* in, GLOBAL const u32* head_flags, u32 length, u32 is_exclusive,
     u32 max_polls, GLOBAL TileDescriptor* descriptors, GLOBAL Word* out SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  SHARED ScanMemory* shared = (SHARED ScanMemory*)shared_memory;
  // Tiles are handed out in order, so any tile that a block waits for has already started.
  if (thread_index() == 0) {
    shared->tiles_taken = atomic_add_u32(&((GLOBAL ScanCounters*)descriptors)->tiles_taken, 1);
  }
  block_barrier();
  const u32 tile = shared->tiles_taken & ~(1U << 31), warp_index = thread_index() / WARP_SIZE;
  const u32 first_pack = (tile * WARPS + warp_index) * ROWS * WARP_SIZE + warp.lane;
  const bool is_whole = (tile + 1) * THREADS * ROWS * PER_PACK <= length;

  Pack packs[ROWS];
  u32 head_bits = 0;
  if (is_whole && !SEGMENTS) {
    UNROLL
    for (int row = 0; row < ROWS; ++row)
      packs[row] = ((GLOBAL const Pack*)in)[first_pack + row * WARP_SIZE];
  } else {
    UNROLL
    for (int i = 0; i < ROWS * PER_PACK; ++i) {
      const u32 at = (first_pack + i / PER_PACK * WARP_SIZE) * PER_PACK + i % PER_PACK;
      packs[i / PER_PACK].words[i % PER_PACK] = at < length ? in[at] : identity(FOLD, TYPE);
      if (SEGMENTS && at < length) head_bits |= head_flags[at] << i;
    }
  }

  // Scans within the warp, in place. `seen_bits` records which elements have a segment head at or
  // before them.
  Aggregate warp_total = empty_aggregate();
  u32 seen_bits = 0;
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    Aggregate items[PER_PACK], own = empty_aggregate();
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      items[j] = aggregate_of(packs[row].words[j], head_bits >> (row * PER_PACK + j) & 1);
      own = j == 0 ? items[j] : followed_by(own, items[j]);
    }
    own = scan_warp(warp, own);
    const Aggregate below = aggregate_of_lane(warp, own, warp.lane - 1);
    const Aggregate row_total = aggregate_of_lane(warp, own, WARP_SIZE - 1);
    Aggregate running = warp.lane == 0 ? warp_total : followed_by(warp_total, below);
    warp_total = followed_by(warp_total, row_total);
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      const Aggregate next = followed_by(running, items[j]);
      packs[row].words[j] = is_exclusive ? running.bits : next.bits;
      seen_bits |= next.has_head << (row * PER_PACK + j);
      running = next;
    }
  }
  if (warp.lane == 0) shared->warp_totals[warp_index] = warp_total;
  block_barrier();
  Aggregate within_tile = empty_aggregate(), total = empty_aggregate();
  UNROLL
  for (u32 i = 0; i < WARPS; ++i) {
    if (i == warp_index) within_tile = total;
    total = followed_by(total, shared->warp_totals[i]);
  }
  // Once a tile has given up, some aggregates will not arrive in this launch, so do not wait.
  const u32 polls = shared->tiles_taken >> 31 ? min(max_polls, 1U) : max_polls;
  const Aggregate prefix =
      followed_by(prefix_of_tile(warp, shared, descriptors, polls, tile, total), within_tile);

  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const u32 pack = first_pack + row * WARP_SIZE;
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      const Aggregate own =
          aggregate_of(packs[row].words[j], seen_bits >> (row * PER_PACK + j) & 1);
      packs[row].words[j] = canonical(FOLD, TYPE, followed_by(prefix, own).bits);
      if (!is_whole && pack * PER_PACK + j < length) out[pack * PER_PACK + j] = packs[row].words[j];
    }
    if (is_whole) ((GLOBAL Pack*)out)[pack] = packs[row];
  }
}
