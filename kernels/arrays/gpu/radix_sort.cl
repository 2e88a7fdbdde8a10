// GPU kernels for one pass of a stable least-significant-digit radix sort, on eight bits of the
// keys.
//
// Each block owns `block_keys` consecutive keys, a whole number of tiles. count_digits counts each
// block's digits. The host scans those counts, ordered by digit and then by block, which gives
// where each block's keys of each digit go. scatter_digits then sorts each tile in shared memory,
// so that keys with the same digit are written out together.
//
// The host defines KEY_BYTES, VALUE_BYTES (0 for none), WARPS (in a block) and ITEMS (for a
// thread).

#define THREADS (WARPS * WARP_SIZE)
#define TILE (THREADS * ITEMS)
#define DIGITS 256

#if KEY_BYTES == 8
typedef u64 Key;
#else
typedef u32 Key;
#endif
#if VALUE_BYTES == 8
typedef u64 Value;
#else
typedef u32 Value;
#endif

FUNCTION u32 digit_of(Key key, u32 shift) { return (u32)(key >> shift) % DIGITS; }

KERNEL(256)
count_digits(GLOBAL const Key* keys, u32 length, u32 block_keys, u32 shift,
             GLOBAL u32* counts SHARED_MEMORY_PARAMETER) {
  SHARED u32* own = (SHARED u32*)shared_memory;
  own[thread_index()] = 0;
  block_barrier();
  const u32 first = block_index() * block_keys, end = min(first + block_keys, length);
  for (u32 base = first + thread_index(); base < end; base += 8 * 256) {
    Key loaded[8];  // Issuing all the loads first overlaps their latencies.
    UNROLL
    for (u32 i = 0; i < 8; ++i) loaded[i] = keys[min(base + i * 256, end - 1)];
    UNROLL
    for (u32 i = 0; i < 8; ++i) {
      if (base + i * 256 < end) atomic_add_shared(own + digit_of(loaded[i], shift), 1);
    }
  }
  block_barrier();
  counts[thread_index() * block_count() + block_index()] = own[thread_index()];
}

// A mask of the lanes that have the same digit as this one.
FUNCTION u32 peers_of(Warp warp, u32 digit) {
  u32 peers = ~0U;
#if HAS_PTX
  UNROLL
  for (u32 bit = 1; bit < DIGITS; bit *= 2) {
    const u32 votes = warp_vote(warp, digit & bit);
    peers &= digit & bit ? votes : ~votes;
  }
#else
  warp.values[warp.lane] = digit;
  warp_barrier(warp);
  for (u32 lane = 0; lane < WARP_SIZE; ++lane) peers ^= (u32)(warp.values[lane] != digit) << lane;
#endif
  return peers;
}

typedef struct {
  Key keys[TILE];
#if VALUE_BYTES > 0
  Value values[TILE];
#endif
  // First each warp's count of each digit, and later the sum for the warps before it.
  u32 counts[WARPS][DIGITS];
  u32 starts[DIGITS];  // Where each digit starts in the sorted tile.
  u32 shifts[DIGITS];  // Added to a position in the tile, gives that in the output.
  u32 next[DIGITS];    // Where each digit's next key goes in the output.
} SortMemory;

// Scans the warps' counts, to give `counts`, `starts` and `shifts` their final values.
FUNCTION void place_digits(Warp warp, SHARED SortMemory* shared) {
  for (u32 digit = thread_index(); digit < DIGITS; digit += THREADS) {
    u32 total = 0;
    UNROLL
    for (u32 i = 0; i < WARPS; ++i) {
      const u32 count = shared->counts[i][digit];
      shared->counts[i][digit] = total;
      total += count;
    }
    shared->starts[digit] = total;
  }
  block_barrier();
  if (WARPS == 1 || thread_index() < WARP_SIZE) {
    const u32 per_lane = DIGITS / WARP_SIZE, first = warp.lane * per_lane;
    u32 own = 0;
    UNROLL
    for (u32 i = 0; i < per_lane; ++i) own += shared->starts[first + i];
    u32 start = warp_running_sum(warp, own) - own;
    UNROLL
    for (u32 digit = first; digit < first + per_lane; ++digit) {
      const u32 count = shared->starts[digit];
      shared->starts[digit] = start;
      shared->shifts[digit] = shared->next[digit] - start;
      shared->next[digit] += count;
      start += count;
    }
  }
  block_barrier();
}

// Prefetches the tile at `first`, with a cache line for each thread.
FUNCTION void prefetch_tile(GLOBAL const Key* keys, GLOBAL const Value* values, u32 first,
                            u32 end) {
  const u32 key = first + thread_index() * (128 / sizeof(Key));
  const u32 value = first + thread_index() * (128 / sizeof(Value));
  if (key < min(end, first + TILE)) prefetch_line(keys + key);
  if (VALUE_BYTES > 0 && value < min(end, first + TILE)) prefetch_line(values + value);
}

// Sorts a tile by one digit into shared memory. Each warp holds consecutive keys, and ranks them 32
// at a time. Keys past `count` are all ones, so they sort last and are never written out.
FUNCTION void sort_tile(Warp warp, SHARED SortMemory* shared, GLOBAL const Key* keys,
                        GLOBAL const Value* values, u32 count, u32 shift) {
  SHARED u32* warp_counts = shared->counts[thread_index() / WARP_SIZE];
  const u32 first = thread_index() / WARP_SIZE * WARP_SIZE * ITEMS + warp.lane;
  Key own[ITEMS];
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    own[i] = first + i * WARP_SIZE < count ? (keys + first)[i * WARP_SIZE] : ~(Key)0;
  }
  for (u32 digit = warp.lane; digit < DIGITS; digit += WARP_SIZE) warp_counts[digit] = 0;
  warp_barrier(warp);

  u32 places[ITEMS];
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    const u32 digit = digit_of(own[i], shift), peers = peers_of(warp, digit);
    places[i] = warp_counts[digit] + count_ones(peers & ((1U << warp.lane) - 1));
    warp_barrier(warp);
    if (peers >> warp.lane == 1) warp_counts[digit] = places[i] + 1;
    warp_barrier(warp);
  }
  block_barrier();
  place_digits(warp, shared);
#if VALUE_BYTES > 0
  Value carried[ITEMS];
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    carried[i] = first + i * WARP_SIZE < count ? (values + first)[i * WARP_SIZE] : 0;
  }
#endif
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) {
    const u32 digit = digit_of(own[i], shift);
    places[i] += shared->starts[digit] + warp_counts[digit];
    shared->keys[places[i]] = own[i];
  }
#if VALUE_BYTES > 0
  UNROLL
  for (u32 i = 0; i < ITEMS; ++i) shared->values[places[i]] = carried[i];
#endif
  block_barrier();
}

KERNEL(THREADS)
scatter_digits(GLOBAL const Key* keys, GLOBAL const Value* values, u32 length, u32 block_keys,
               u32 shift, GLOBAL const u32* offsets, GLOBAL Key* sorted_keys,
               GLOBAL Value* sorted_values SHARED_MEMORY_PARAMETER) {
  DECLARE_WARP(warp);
  SHARED SortMemory* shared = (SHARED SortMemory*)shared_memory;
  for (u32 digit = thread_index(); digit < DIGITS; digit += THREADS) {
    shared->next[digit] = offsets[digit * block_count() + block_index()];
  }
  const u32 end = min((block_index() + 1) * block_keys, length);
  for (u32 tile = block_index() * block_keys; tile < end; tile += TILE) {
    const u32 count = min(end - tile, (u32)TILE);
    prefetch_tile(keys, values, tile + TILE, end);
    sort_tile(warp, shared, keys + tile, values + tile, count, shift);
    UNROLL_BY(4)
    for (u32 place = thread_index(); place < count; place += THREADS) {
      const Key key = shared->keys[place];
      const u32 target = place + shared->shifts[digit_of(key, shift)];
      sorted_keys[target] = key;
#if VALUE_BYTES > 0
      sorted_values[target] = shared->values[place];
#endif
    }
  }
}
