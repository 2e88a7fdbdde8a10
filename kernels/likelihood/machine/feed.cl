// Brings each step, its table and the codes of its tip to the threads of a block.
//
// The steps are one chain, so every wait for device memory adds up. With STAGES, the block copies
// the next step into shared memory while it works on this one. Without them, warps read device
// memory on their own, and only ask for a step and its codes ahead of time.
//
// The host defines STAGES and WALK_THREADS.

#define BLOCK_PATTERNS (WALK_THREADS / LANES * OWN_PATTERNS)

typedef struct {
  Step step;
  u32 codes;  // Of the thread's patterns, one byte each.
  TABLE_SPACE const Pair* table;
} Order;

typedef struct {
  GLOBAL const Step* unread;
  GLOBAL const Pair* tables;
  GLOBAL const u8* codes;  // Of the block's first pattern.
  u32 padded_patterns;
  Step ahead;
#if STAGES
  SHARED Pair* filling;
  SHARED Pair* other;
#else
  Order next;
#endif
} Feed;

#if STAGES

// A stage holds a step, the codes and the table.
#define HEAD_PAIRS (1 + BLOCK_PATTERNS / 16)

FUNCTION void request_order(Feed* feed) {
  const Step step = feed->ahead;
  const u32 own = thread_index();
  SHARED Pair* head = feed->filling;
  if (own == 0) *(SHARED Step*)head = step;
  if ((step.flags & STEP_TIP) && own < BLOCK_PATTERNS / 16) {
    copy_in_background(head + 1 + own,
                       feed->codes + (u64)step.row * feed->padded_patterns + 16 * own);
  }
  if (step.flags & (STEP_TIP | STEP_CLIMB)) {
    GLOBAL const Pair* table = feed->tables + (u64)step.table * TABLE_PAIRS;
    UNROLL
    for (u32 i = 0; i < TABLE_PAIRS; i += WALK_THREADS) {
      if (i + own < TABLE_PAIRS) copy_in_background(head + HEAD_PAIRS + own + i, table + own + i);
    }
  }
  feed->ahead = *feed->unread++;
}

FUNCTION void start_feed(Feed* feed, SHARED Pair* memory) {
  feed->filling = memory;
  feed->other = memory + HEAD_PAIRS + TABLE_PAIRS;
  feed->ahead = *feed->unread++;
  request_order(feed);
}

FUNCTION Order take_order(Feed* feed) {
  await_copies();
  block_barrier();
  SHARED Pair* head = feed->filling;
  feed->filling = feed->other;
  feed->other = head;
  request_order(feed);
  const Order order = {*(SHARED const Step*)head,
                       ((SHARED const u16*)(head + 1))[thread_index() / LANES], head + HEAD_PAIRS};
  return order;
}

#else

FUNCTION void request_order(Feed* feed) {
  const Step step = feed->ahead;
  feed->next.step = step;
  feed->next.table = feed->tables + (u64)step.table * TABLE_PAIRS;
  if (step.flags & STEP_TIP) {
    GLOBAL const u8* codes =
        feed->codes + (u64)step.row * feed->padded_patterns + thread_index() / LANES * OWN_PATTERNS;
    feed->next.codes = OWN_PATTERNS == 2 ? *(GLOBAL const u16*)codes : *codes;
  }
  feed->ahead = *feed->unread++;
}

FUNCTION void start_feed(Feed* feed, SHARED Pair* memory) {
  feed->ahead = *feed->unread++;
  request_order(feed);
}

FUNCTION Order take_order(Feed* feed) {
  const Order order = feed->next;
  request_order(feed);
  return order;
}

#endif
