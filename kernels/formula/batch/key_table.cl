// Builds the hash table that probe() reads, from `count` rows of KEYS key columns. For a lookup a
// key's value is its position. For SUMIFS and the like it is a total, and the host also defines
// AGGREGATE and FINALIZE. Every column is shifted so that its first row is row 0.
//
// OpenCL swaps only 32 bits atomically, which is too few for a key. So a slot is claimed by writing
// a row number, its owner, and keys are compared by reading that row.
//
// Sums are exact, and so the same in any order: each number is added to a 128-bit integer whose
// unit is the lowest bit that any of the numbers has.

#define COLUMN(name) \
  GLOBAL const double *name, i64 name##_start, i64 name##_length, double name##_header
#define VIEW(name) view_of(name, name##_start, name##_length, name##_header)
#define ROWS_PARAMETERS \
  Texts texts, u32 count, u32 mask, COLUMN(values), COLUMN(a), COLUMN(b), COLUMN(c), COLUMN(d)
#define ROWS                                                    \
  {                                                             \
    texts, VIEW(values), { VIEW(a), VIEW(b), VIEW(c), VIEW(d) } \
  }

typedef struct {
  Texts texts;
  ColumnView values;
  ColumnView keys[MAX_KEYS];
} Rows;

// Indexes into `statistics`. Bit positions count from 2^-1074. The lowest is stored complemented,
// so that an atomic maximum can find it.
enum { CLAIMED, HIGHEST_BIT, LOWEST_BIT, HAS_ERRORS };

// A slot's total is four limbs, lowest first, and a count.
enum { LIMBS = 4, TOTAL_WORDS = 5, LOWEST_EXPONENT = -1074 };

FUNCTION void read_keys(const Rows* rows, u32 row, u64* keys) {
  UNROLL
  for (u32 i = 0; i < KEYS; ++i) {
#ifdef AGGREGATE
    keys[i] = coerced_key_of(rows->texts, cell_at(rows->keys[i], row));
#else
    keys[i] = key_of(rows->texts, cell_at(rows->keys[i], row));
#endif
  }
}

// Finds or claims the slot for a row's keys. Returns more than `mask` if the table is too full.
FUNCTION u32 claim_slot(const Rows* rows, u32 row, GLOBAL u32* owners, u32 mask,
                        GLOBAL u32* statistics) {
  u64 keys[KEYS], owned[KEYS];
  read_keys(rows, row, keys);
  for (u32 slot = hash_keys(keys, KEYS) & mask, probes = 1;; slot = (slot + 1) & mask, ++probes) {
    u32 owner = owners[slot];
    if (owner == 0) owner = atomic_claim(owners + slot, row + 1);
#ifdef AGGREGATE
    if (owner == 0 && atomic_add_u32(statistics + CLAIMED, 1) > mask / 2) return ~0U;
    if (probes % 32 == 0 && atomic_add_u32(statistics + CLAIMED, 0) > mask / 2) return ~0U;
#endif
    if (owner == 0) return slot;
    read_keys(rows, owner - 1, owned);
    bool is_same = true;
    UNROLL
    for (u32 i = 0; i < KEYS; ++i) is_same &= keys[i] == owned[i];
    if (is_same) return slot;
  }
}

FUNCTION void write_entries(const Rows* rows, u32 owner, GLOBAL KeyEntry* entries, double value) {
  u64 keys[KEYS];
  if (owner != 0) read_keys(rows, owner - 1, keys);
  UNROLL
  for (u32 i = 0; i < KEYS; ++i) {
    entries[i].key = owner != 0 ? keys[i] : 0;
    entries[i].value = value;
  }
}

#ifndef AGGREGATE

// Finds the row that a search gives for each key. `flip` is all ones for the first of equal keys
// and 0 for the last, so that an atomic maximum serves both.
KERNEL(256)
find_best_rows(ROWS_PARAMETERS, GLOBAL u32* owners, GLOBAL u32* best_rows, u32 flip) {
  const Rows rows = ROWS;
  for (u64 row = global_index(); row < count; row += global_count()) {
    atomic_max_u32(best_rows + claim_slot(&rows, row, owners, mask, 0), row ^ flip);
  }
}

KERNEL(256)
write_positions(ROWS_PARAMETERS, GLOBAL const u32* owners, GLOBAL const u32* best_rows, u32 flip,
                i64 first_position, GLOBAL KeyEntry* table) {
  const Rows rows = ROWS;
  for (u64 slot = global_index(); slot <= mask; slot += global_count()) {
    write_entries(&rows, owners[slot], table + slot, first_position + (best_rows[slot] ^ flip));
  }
}

#else

// A number is its significand times 2^(LOWEST_EXPONENT + scale).
FUNCTION u32 scale_of(double x) { return max((u32)(bits_of(x) >> 52) & 0x7FF, 1U) - 1; }
FUNCTION u64 significand_of(double x) { return (bits_of(x) << 1 >> 1) - ((u64)scale_of(x) << 52); }

// Claims slots for the rows from `first` on, and finds which bits their values use.
KERNEL(256)
scan_rows(ROWS_PARAMETERS, u32 first, GLOBAL u32* owners, GLOBAL u32* statistics) {
  const Rows rows = ROWS;
  u32 highest = 0, lowest = 0;
  for (u64 row = first + global_index(); row < count; row += global_count()) {
    const double x = AGGREGATE == AGG_COUNT_ROWS ? 0.0 : cell_at(rows.values, row);
    if (claim_slot(&rows, row, owners, mask, statistics) > mask) return;
    if (is_error(x)) statistics[HAS_ERRORS] = 1;
    if (!is_number(x) || x == 0) continue;
    const u64 significand = significand_of(x);
    highest = max(highest, scale_of(x) + 52);
    lowest = max(lowest, ~(scale_of(x) + highest_one_u64(significand & -significand)));
  }
  if (highest > statistics[HIGHEST_BIT]) atomic_max_u32(statistics + HIGHEST_BIT, highest);
  if (lowest > statistics[LOWEST_BIT]) atomic_max_u32(statistics + LOWEST_BIT, lowest);
}

// Writes each slot's keys. Its value is its own index until write_totals, so add_rows can probe for
// it.
KERNEL(256)
write_slots(ROWS_PARAMETERS, GLOBAL const u32* owners, GLOBAL KeyEntry* table) {
  const Rows rows = ROWS;
  for (u64 slot = global_index(); slot <= mask; slot += global_count()) {
    write_entries(&rows, owners[slot], table + slot * KEYS, double_of(slot));
  }
}

// Converts a number to a 128-bit integer in two's complement, whose unit is bit `lowest`.
FUNCTION void to_limbs(double x, u32 lowest, u32* limbs) {
  const i32 shift = x == 0 ? 0 : (i32)(scale_of(x) - lowest);
  const u64 significand = significand_of(x);
  u64 low = shift < 0 ? significand >> -shift : shift < 64 ? significand << shift : 0;
  u64 high = shift <= 0   ? 0
             : shift < 64 ? significand >> (64 - shift)
                          : significand << (shift - 64);
  if (x < 0) {
    high = ~high + (low == 0);
    low = -low;
  }
  limbs[0] = low, limbs[1] = low >> 32, limbs[2] = high, limbs[3] = high >> 32;
}

// Adds limb by limb, atomically. The thread whose addition overflows a limb adds the carry.
#define ADD_TOTAL(add, total, words)                             \
  u32 carry = 0;                                                 \
  UNROLL                                                         \
  for (u32 i = 0; i < TOTAL_WORDS; ++i) {                        \
    const u32 word = (words)[i] + (i < LIMBS ? carry : 0);       \
    if (word != 0) carry = add((total) + i, word) + word < word; \
  }

// If `is_private`, a block adds up its rows in shared memory first.
KERNEL(256)
add_rows(ROWS_PARAMETERS, GLOBAL const KeyEntry* table, GLOBAL u32* totals, u32 lowest,
         u32 is_private SHARED_MEMORY_PARAMETER) {
  const Rows rows = ROWS;
  SHARED u32* own_totals = (SHARED u32*)shared_memory;
  const u32 own_slots = is_private ? mask + 1 : 0;
  for (u32 i = thread_index(); i < own_slots * TOTAL_WORDS; i += 256) own_totals[i] = 0;
  block_barrier();
  for (u64 row = global_index(); row < count; row += global_count()) {
    if (row + global_count() + 1 < count) {
      prefetch_line(a + (row + global_count() - a_start));
    }
    const double x = AGGREGATE == AGG_COUNT_ROWS ? 0.0 : cell_at(rows.values, row);
    u64 keys[KEYS];
    read_keys(&rows, row, keys);
    const u64 slot = bits_of(probe(table, mask, keys, KEYS, 0));
    if (!is_number(x)) continue;
    u32 words[TOTAL_WORDS];
    to_limbs(x, lowest, words);
    words[LIMBS] = 1;
    if (is_private) {
      ADD_TOTAL(atomic_add_shared, own_totals + slot * TOTAL_WORDS, words)
    } else {
      ADD_TOTAL(atomic_add_u32, totals + slot * TOTAL_WORDS, words)
    }
  }
  block_barrier();
  for (u32 slot = thread_index(); slot < own_slots; slot += 256) {
    ADD_TOTAL(atomic_add_u32, totals + slot * TOTAL_WORDS, own_totals + slot * TOTAL_WORDS)
  }
}

KERNEL(256)
write_totals(u32 mask, GLOBAL const u32* totals, u32 lowest, GLOBAL KeyEntry* table) {
  for (u64 slot = global_index(); slot <= mask; slot += global_count()) {
    GLOBAL const u32* total = totals + slot * TOTAL_WORDS;
    const u32 sign = (i32)total[LIMBS - 1] < 0 ? ~0U : 0;
    Accumulator accumulator = empty_accumulator(), limb = empty_accumulator();
    // Convert the magnitude, since the limbs of a negative number would cancel.
    for (i32 i = LIMBS - 1; i >= 0; --i) {
      const double magnitude = (double)(total[i] ^ sign) + (i == 0 && sign ? 1.0 : 0.0);
      limb.value = ldexp(sign ? -magnitude : magnitude, 32 * i + (i32)lowest + LOWEST_EXPONENT);
      accumulator = merge_accumulators(AGG_SUM, accumulator, limb);
    }
    accumulator.count = total[LIMBS];
    table[slot * KEYS].value = final_result(AGGREGATE, accumulator, FINALIZE(accumulator));
  }
}

#endif
