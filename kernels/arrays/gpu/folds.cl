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
//
// Nothing promises that another block will run, or that its post will be seen, so a tile looks only
// so many times. If one gives up, the host launches the scan again over the same posts. A launch
// sees all posts of the last, and so completes at least one more level of the tree.
#define LEVELS 5

// A post is four words that each carry a quarter of the value and say that they are ready, so it
// needs no fence.
typedef struct {
  u32 words[4];
} Post;

#define IS_READY (1U << 17)

// In place of the first post. The top bit of `tiles_taken` repeats `has_given_up`, so that a block
// learns both at once.
typedef struct {
  u32 tiles_taken;
  u32 has_given_up;
} ScanCounters;

#if HAS_PTX

// PTX defines these as relaxed atomic accesses of each word.
FUNCTION Post load_post(GLOBAL Post* place) {
  u32 a, b, c, d;
  asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "l"(place));
  const Post post = {{a, b, c, d}};
  return post;
}

FUNCTION void store_post(GLOBAL Post* place, Post post) {
  asm volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(place), "r"(post.words[0]),
               "r"(post.words[1]), "r"(post.words[2]), "r"(post.words[3]));
}

#else

FUNCTION Post load_post(GLOBAL Post* place) {
  Post post;
  UNROLL
  for (int i = 0; i < 4; ++i) post.words[i] = atomic_add_u32(place->words + i, 0);
  return post;
}

// A word is 0 or, from an earlier launch, already the same.
FUNCTION void store_post(GLOBAL Post* place, Post post) {
  UNROLL
  for (int i = 0; i < 4; ++i) atomic_max_u32(place->words + i, post.words[i]);
}

#endif

FUNCTION GLOBAL Post* post_of(GLOBAL Post* posts, u32 tiles, u32 level, u32 index) {
  for (; level > 0; --level, tiles /= WARP_SIZE) index += tiles;
  return posts + 1 + index;
}

FUNCTION void post_total(GLOBAL Post* place, Partial total) {
  Post post;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    post.words[i] = IS_READY | total.has_start << 16 | (u32)(total.bits >> 16 * i & 0xFFFF);
  }
  store_post(place, post);
}

// Says whether the post was there within `polls` looks.
FUNCTION bool poll_post(GLOBAL Post* place, u32 polls, Partial* total) {
  NO_UNROLL
  for (; polls > 0; --polls) {
    const Post post = load_post(place);
    if ((post.words[0] & post.words[1] & post.words[2] & post.words[3] & IS_READY) == 0) continue;
    const u32 low = post.words[1] << 16 | (post.words[0] & 0xFFFF);
    const u64 high = post.words[3] << 16 | (post.words[2] & 0xFFFF);
    *total = partial_of(high << 32 | low, post.words[0] >> 16 & 1);
    return true;
  }
  return false;
}

typedef struct {
  Partial warp_totals[WARPS];
  Partial levels[LEVELS];
  u32 missing_posts[LEVELS];  // A bit for each lane.
  u32 tiles_taken;
} ScanMemory;

// Every thread gets the fold of the tiles before this one, unless the tile gives up.
FUNCTION Partial prefix_of_tile(Warp warp, SHARED ScanMemory* shared, GLOBAL Post* posts, u32 polls,
                                u32 tile, Partial total) {
  const u32 tiles = block_count();
  if (thread_index() == 0) post_total(post_of(posts, tiles, 0, tile), total);
  NO_UNROLL
  for (u32 round = 0; round < (LEVELS + WARPS - 1) / WARPS; ++round) {
    const u32 level = WARPS == 1 ? round : round * WARPS + thread_index() / WARP_SIZE;
    if (level >= LEVELS) break;
    const u32 index = tile >> (5 * level), place = index % WARP_SIZE;
    Partial earlier = nothing();
    bool is_missing = false;
    if (warp.lane < place) {
      is_missing =
          !poll_post(post_of(posts, tiles, level, index - place + warp.lane), polls, &earlier);
    }
    const u32 missing_posts = warp_vote(warp, is_missing);
    earlier = fold_warp(warp, earlier);
    if (warp.lane == 0) {
      shared->levels[level] = earlier;
      shared->missing_posts[level] = missing_posts;
      // Posted before the higher levels are known, or each 32 tiles would wait for the last 32.
      if (level == 0 && place == WARP_SIZE - 1 && missing_posts == 0) {
        post_total(post_of(posts, tiles, 1, tile / WARP_SIZE), then(earlier, total));
      }
    }
  }
  block_barrier();
  Partial prefix = nothing();
  u32 missing_posts = 0;
  UNROLL
  for (u32 level = 0; level < LEVELS; ++level) {
    prefix = then(shared->levels[level], prefix);
    if (thread_index() != 0) continue;
    missing_posts |= shared->missing_posts[level];
    const u32 bits = 5 * (level + 1);
    if (level > 0 && missing_posts == 0 && (tile + 1) % (1U << bits) == 0) {
      post_total(post_of(posts, tiles, level + 1, tile >> bits), then(prefix, total));
    }
  }
  GLOBAL ScanCounters* counters = (GLOBAL ScanCounters*)posts;
  if (missing_posts != 0 && atomic_claim(&counters->has_given_up, 1) == 0) {
    atomic_add_u32(&counters->tiles_taken, 1U << 31);
  }
  return prefix;
}

// A warp has ROWS consecutive rows of 32 packs.
KERNEL(THREADS)
scan(GLOBAL const Word* in, GLOBAL const u32* starts, u32 length, u32 is_exclusive, u32 max_polls,
     GLOBAL Post* posts, GLOBAL Word* out SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  SHARED ScanMemory* shared = (SHARED ScanMemory*)shared_memory;
  // Tiles are taken in order, so those that a block looks for have already started.
  if (thread_index() == 0) {
    shared->tiles_taken = atomic_add_u32(&((GLOBAL ScanCounters*)posts)->tiles_taken, 1);
  }
  block_barrier();
  const u32 tile = shared->tiles_taken & ~(1U << 31), warp_index = thread_index() / WARP_SIZE;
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
  // Once a tile has given up, some posts will not come in this launch.
  const u32 polls = shared->tiles_taken >> 31 ? min(max_polls, 1U) : max_polls;
  const Partial prefix = then(prefix_of_tile(warp, shared, posts, polls, tile, total), within_tile);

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
