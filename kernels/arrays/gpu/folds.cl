// Reductions and scans. Both combine elements in an order that only the length and the device
// decide, so floating-point results repeat to the bit.
//
// The host defines TYPE, WIDE, FOLD, SEGMENTS, WARPS and ROWS.

#define THREADS (WARPS * WARP_SIZE)

#if WIDE
typedef u64 Word;
#define PER_PACK 2
#else
typedef u32 Word;
#define PER_PACK 4
#endif

// What a thread loads at once.
typedef struct ALIGNED(16) {
  Word words[PER_PACK];
} Pack;

FUNCTION Partial partial_of(u64 bits, u32 has_start) {
  const Partial partial = {bits, SEGMENTS ? has_start : 0};
  return partial;
}

FUNCTION Partial nothing() { return partial_of(identity(FOLD, TYPE), 0); }
FUNCTION Partial then(Partial before, Partial after) { return extend(FOLD, TYPE, before, after); }

FUNCTION Partial partial_of_lane(Warp warp, Partial own, u32 lane) {
  const u32 low = warp_read(warp, (u32)own.bits, lane);
  const u64 high = WIDE ? warp_read(warp, own.bits >> 32, lane) : 0;
  return partial_of(high << 32 | low, SEGMENTS ? warp_read(warp, own.has_start, lane) : 0);
}

// Each lane gets the fold of the lanes up to its own.
FUNCTION Partial scan_warp(Warp warp, Partial own) {
  UNROLL
  for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
    const Partial below = partial_of_lane(warp, own, warp.lane - distance);
    if (warp.lane >= distance) own = then(below, own);
  }
  return own;
}

FUNCTION Partial fold_warp(Warp warp, Partial own) {
  return partial_of_lane(warp, scan_warp(warp, own), WARP_SIZE - 1);
}

FUNCTION u64 term(Word x, Word factor, bool has_factors) {
  return has_factors ? combine(FOLD_MULTIPLY, TYPE, x, factor) : x;
}

// Each block leaves one result. A second launch of one block folds those.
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

  SHARED Partial* warp_totals = (SHARED Partial*)shared_memory;
  const Partial warp_total = fold_warp(warp, partial_of(total, 0));
  if (warp.lane == 0) warp_totals[thread_index() / WARP_SIZE] = warp_total;
  block_barrier();
  if (thread_index() != 0) return;
  Partial all = nothing();
  for (int i = 0; i < WARPS; ++i) all = then(all, warp_totals[i]);
  out[block_index()] = finished(FOLD, TYPE, all.bits);
}

// The scan reads and writes each element once. A block takes the next tile, and needs the fold of
// all tiles before it. Looking back only until some finished prefix, as is usual, would make the
// rounding depend on timing. So tiles form a fixed tree of fan-out 32 instead: each posts its
// total, the last of each 32 posts theirs, and so on. A tile's prefix is then the fold of at most
// 31 posts on each level, which one warp reads at once.
#define LEVELS 5

// A post is two words that each carry half the value and say that they are ready, so it needs no
// fence.
typedef volatile GLOBAL u64* Posts;

FUNCTION Posts post_of(Posts posts, u32 tiles, u32 level, u32 index) {
  for (; level > 0; --level, tiles /= WARP_SIZE) index += tiles;
  return posts + 2 * (index + 1);  // The first holds the count of tiles taken.
}

FUNCTION void post(Posts place, Partial total) {
  place[0] = (u64)(2 + total.has_start) << 32 | (u32)total.bits;
  place[1] = (u64)2 << 32 | total.bits >> 32;
}

FUNCTION Partial await_post(Posts place) {
  u64 low, high;
  do {
    low = place[0];
    high = place[1];
  } while ((low & high) >> 33 == 0);
  return partial_of(high << 32 | (u32)low, low >> 32 & 1);
}

typedef struct {
  Partial warp_totals[WARPS];
  Partial levels[LEVELS];
  u32 tile;
} ScanMemory;

// Every thread gets the fold of the tiles before this one.
FUNCTION Partial prefix_of_tile(Warp warp, SHARED ScanMemory* shared, Posts posts, u32 tile,
                                Partial total) {
  const u32 tiles = block_count();
  if (thread_index() == 0) post(post_of(posts, tiles, 0, tile), total);
  NO_UNROLL
  for (u32 round = 0; round < (LEVELS + WARPS - 1) / WARPS; ++round) {
    const u32 level = WARPS == 1 ? round : round * WARPS + thread_index() / WARP_SIZE;
    if (level >= LEVELS) break;
    const u32 index = tile >> (5 * level), place = index % WARP_SIZE;
    Partial earlier = nothing();
    if (warp.lane < place)
      earlier = await_post(post_of(posts, tiles, level, index - place + warp.lane));
    earlier = fold_warp(warp, earlier);
    if (warp.lane == 0) {
      shared->levels[level] = earlier;
      // Posted before the higher levels are known, or each 32 tiles would wait for the last 32.
      if (level == 0 && place == WARP_SIZE - 1) {
        post(post_of(posts, tiles, 1, tile / WARP_SIZE), then(earlier, total));
      }
    }
  }
  block_barrier();
  Partial prefix = nothing();
  UNROLL
  for (u32 level = 0; level < LEVELS; ++level) {
    prefix = then(shared->levels[level], prefix);
    const u32 bits = 5 * (level + 1);
    if (level > 0 && thread_index() == 0 && (tile + 1) % (1U << bits) == 0) {
      post(post_of(posts, tiles, level + 1, tile >> bits), then(prefix, total));
    }
  }
  return prefix;
}

// A warp has ROWS consecutive rows of 32 packs.
KERNEL(THREADS)
scan(GLOBAL const Word* in, GLOBAL const u32* starts, u32 length, u32 is_exclusive,
     GLOBAL u64* posts, GLOBAL Word* out SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  SHARED ScanMemory* shared = (SHARED ScanMemory*)shared_memory;
  // Tiles are taken in order, so those that a block waits for are already running.
  if (thread_index() == 0) shared->tile = atomic_add_u32((GLOBAL u32*)posts, 1);
  block_barrier();
  const u32 tile = shared->tile, warp_index = thread_index() / WARP_SIZE;
  const u32 first_pack = (tile * WARPS + warp_index) * ROWS * WARP_SIZE + warp.lane;
  const bool is_whole = (tile + 1) * THREADS * ROWS * PER_PACK <= length;

  Pack packs[ROWS];
  u32 start_bits = 0;
  if (is_whole && !SEGMENTS) {
    UNROLL
    for (int row = 0; row < ROWS; ++row)
      packs[row] = ((GLOBAL const Pack*)in)[first_pack + row * WARP_SIZE];
  } else {
    UNROLL
    for (int i = 0; i < ROWS * PER_PACK; ++i) {
      const u32 at = (first_pack + i / PER_PACK * WARP_SIZE) * PER_PACK + i % PER_PACK;
      packs[i / PER_PACK].words[i % PER_PACK] = at < length ? in[at] : identity(FOLD, TYPE);
      if (SEGMENTS && at < length) start_bits |= starts[at] << i;
    }
  }

  // Each element becomes its result within the warp, and its bit says whether a start has been
  // seen.
  Partial warp_total = nothing();
  u32 seen_bits = 0;
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    Partial items[PER_PACK], own = nothing();
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      items[j] = partial_of(packs[row].words[j], start_bits >> (row * PER_PACK + j) & 1);
      own = j == 0 ? items[j] : then(own, items[j]);
    }
    own = scan_warp(warp, own);
    const Partial below = partial_of_lane(warp, own, warp.lane - 1);
    const Partial row_total = partial_of_lane(warp, own, WARP_SIZE - 1);
    Partial running = warp.lane == 0 ? warp_total : then(warp_total, below);
    warp_total = then(warp_total, row_total);
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      const Partial next = then(running, items[j]);
      packs[row].words[j] = is_exclusive ? running.bits : next.bits;
      seen_bits |= next.has_start << (row * PER_PACK + j);
      running = next;
    }
  }
  if (warp.lane == 0) shared->warp_totals[warp_index] = warp_total;
  block_barrier();
  Partial within_tile = nothing(), total = nothing();
  UNROLL
  for (u32 i = 0; i < WARPS; ++i) {
    if (i == warp_index) within_tile = total;
    total = then(total, shared->warp_totals[i]);
  }
  const Partial prefix = then(prefix_of_tile(warp, shared, posts, tile, total), within_tile);

  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const u32 pack = first_pack + row * WARP_SIZE;
    UNROLL
    for (int j = 0; j < PER_PACK; ++j) {
      const Partial own = partial_of(packs[row].words[j], seen_bits >> (row * PER_PACK + j) & 1);
      packs[row].words[j] = finished(FOLD, TYPE, then(prefix, own).bits);
      if (!is_whole && pack * PER_PACK + j < length) out[pack * PER_PACK + j] = packs[row].words[j];
    }
    if (is_whole) ((GLOBAL Pack*)out)[pack] = packs[row];
  }
}
