#pragma once

// What the host and the kernels agree on: how a tree becomes a list of steps, and where the inputs
// and outputs of a batch lie.

#ifndef KERNEL_DIALECT
#include "kernels/likelihood/machine/common.h"
namespace quern::likelihood {
#endif

// Patterns are padded to whole tiles, the unit of work on every back end.
enum { TILE_PATTERNS = 128 };

// The machine has an accumulator and numbered slots, each a vector with an entry for every state.
// It runs the same steps for each pattern in each site class. A step does what its flags say, in
// this order. One that climbs neither starts nor takes a tip.
enum {
  STEP_STORE = 1,         // Copy the accumulator to the slot.
  STEP_START = 2,         // Fill it with ones.
  STEP_TIP = 4,           // Multiply it by the table's row for the taxon's character.
  STEP_CLIMB = 8,         // Replace it by its product with the table's matrix.
  STEP_SLOT = 16,         // Multiply it by the slot.
  STEP_FREQUENCIES = 32,  // Multiply it by the frequencies at the root.
  STEP_RESCALE = 64,      // Move a power of two out of it, before it can underflow.
  STEP_TOTAL = 128,       // Remember the sum of its entries.
  STEP_ROOT = 256,        // Report that sum and the powers moved out so far.
  STEP_MARGINAL = 512,    // Report the entries as shares of that sum, from `row` on.
  STEP_SLOPE = 1024,      // Report in `row` by how much the sum now exceeds that one, times speed.
};

typedef struct ALIGNED(16) {
  u32 flags;
  u32 row;  // Of the alignment for a tip, or of the report.
  u32 table;
  u32 slot;
} Step;

// A table has a row for each code, or for each state that a matrix takes in.
enum {
  TABLE_UP,    // The transition probabilities, which carry a vector toward the root.
  TABLE_DOWN,  // Their transpose.
  TABLE_TIP,   // The likelihood of each code, given the state above.
  TABLE_JUMP,  // One jump of the uniformised process, from which derivatives follow.
};

typedef struct ALIGNED(16) {
  double length;
  u32 kind;
} Table;

// A rate matrix at one rate.
typedef struct ALIGNED(16) {
  double speed;  // Jumps for each unit of branch length.
  double rate;   // Relative to the model's mean.
  double weight;
  u32 process;  // Where, among the batch's constants, its frequencies and then its series lie.
  u32 longest_path;
} SiteClass;

// One tree, model and run of tiles.
typedef struct ALIGNED(16) {
  u32 first_pattern;
  u32 tile_count;
  u32 invariant_terms;   // Where the likelihood of each state at an invariant site lies.
  u32 sums_likelihoods;  // Instead of their logarithms.
} Job;

// The sizes that all jobs of a batch share. In memory it is followed by the arrays below.
typedef struct ALIGNED(16) {
  u32 job_count;
  u32 class_count;
  u32 step_count;
  u32 table_count;
  u32 slot_count;
  u32 slope_count;
  u32 marginal_count;  // Inner nodes times states.
  u32 states;
  u32 stride;      // Of vectors and of tables' rows, which are padded with zeros.
  u32 table_rows;  // At least the stride and the number of codes.
  u32 code_count;
  u32 padded_patterns;
} Batch;

FUNCTION GLOBAL const Job* job_of(GLOBAL const Batch* batch, u32 job) {
  return (GLOBAL const Job*)(batch + 1) + job;
}

FUNCTION GLOBAL const SiteClass* classes_of(GLOBAL const Batch* batch, u32 job) {
  return (GLOBAL const SiteClass*)job_of(batch, batch->job_count) + (u64)job * batch->class_count;
}

FUNCTION GLOBAL const Table* tables_of(GLOBAL const Batch* batch, u32 job) {
  return (GLOBAL const Table*)classes_of(batch, batch->job_count) + (u64)job * batch->table_count;
}

FUNCTION GLOBAL const Step* steps_of(GLOBAL const Batch* batch, u32 job) {
  return (GLOBAL const Step*)tables_of(batch, batch->job_count) + (u64)job * batch->step_count;
}

// Each job's steps end in at least this many empty ones, so that kernels can read ahead.
enum { SPARE_STEPS = 2 };

// Where a table's entries begin. They are [job][class][table][row][state].
FUNCTION u64 table_start(GLOBAL const Batch* batch, u32 job, u32 site_class, u32 table) {
  const u64 tables = ((u64)job * batch->class_count + site_class) * batch->table_count + table;
  return tables * batch->table_rows * batch->stride;
}

// What a run through the steps reports, as [job][tile][class][row][pattern]. The likelihood is the
// value times two to the power. Slopes and then marginals follow.
enum { REPORT_VALUE, REPORT_POWER, REPORT_SLOPES };

FUNCTION u64 report_size(GLOBAL const Batch* batch) {
  return (u64)(REPORT_SLOPES + batch->slope_count + batch->marginal_count) * TILE_PATTERNS;
}

// What mixing the classes gives, as [job][tile][row][pattern].
enum { MIXED_LOG_LIKELIHOOD, MIXED_RATE, MIXED_INVARIANT, MIXED_WEIGHT, MIXED_MARGINALS };

FUNCTION u64 mixed_size(GLOBAL const Batch* batch) {
  return (u64)(MIXED_MARGINALS + batch->marginal_count) * TILE_PATTERNS;
}

// Weighted sums over patterns, as [job][tile]: of the log-likelihood, and then for each branch of
// the slope and of its square.
FUNCTION u64 sums_size(GLOBAL const Batch* batch) { return 1 + 2 * (u64)batch->slope_count; }

#ifndef KERNEL_DIALECT
}  // namespace quern::likelihood
#endif
