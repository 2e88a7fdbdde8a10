#pragma once

// What the host and the kernels agree on: how tips are coded, how a tree becomes a list of steps,
// and how a model gives transition probabilities.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::likelihood {
#endif

enum {
  STATES = 4,
  MAX_CATEGORIES = 32,
  // Patterns are padded to whole tiles, the unit of work on every back end.
  TILE_PATTERNS = 128,
};

// A tip's code indexes its look-up table. The four bases come first and then "any base", so that
// alignments without rarer ambiguity need tables of only four or five rows.
enum { CODE_ANY = 4, MAX_CODES = 15 };

// The bases that a code allows, one bit each.
FUNCTION u32 states_of_code(u32 code) { return 0xEDCBA97653F8421UL >> (4 * code) & 15; }

// Pruning is a stack machine whose accumulator is one partial likelihood vector. Each branch of the
// tree is one step, which does what its flags say, in this order.
enum {
  STEP_PUSH = 1,      // Save the accumulator on the stack.
  STEP_START = 2,     // With STEP_TIP: replace the accumulator instead of multiplying it.
  STEP_TIP = 4,       // Multiply by the likelihood of the taxon's character through this branch.
  STEP_CLIMB = 8,     // Carry the accumulator up this branch.
  STEP_POP = 16,      // Multiply by the top of the stack, and remove that.
  STEP_RESCALE = 32,  // Move a power of two out of the accumulator, before it can underflow.
};

typedef struct ALIGNED(16) {
  u32 flags;
  u32 taxon;
  double length;
} Step;

typedef struct {
  // The rate matrix is vectors * diag(values) * inverse.
  double values[STATES];
  double vectors[STATES][STATES];
  double inverse[STATES][STATES];
  double frequencies[STATES];
  double invariant_share;
  double rates[MAX_CATEGORIES];
  double log_weights[MAX_CATEGORIES];
} ModelParameters;

// exp(value * distance) - 1 for each eigenvalue. Leaving the identity out of the sum below keeps
// the small probabilities of short branches accurate, and those of empty branches exact.
FUNCTION void decay_over(GLOBAL const ModelParameters* model, double distance, double* decay) {
  UNROLL
  for (int k = 0; k < STATES; ++k) {
    decay[k] = model->values[k] == 0 ? 0 : expm1(model->values[k] * distance);
  }
}

// The probability that `from` becomes one of the bases of `code`.
FUNCTION double transition(GLOBAL const ModelParameters* model, const double* decay, int from,
                           u32 code) {
  if (code == CODE_ANY) return 1;
  double sum = 0;
  UNROLL
  for (int to = 0; to < STATES; ++to) {
    if ((states_of_code(code) >> to & 1) == 0) continue;
    double change = 0;
    UNROLL
    for (int k = 0; k < STATES; ++k) {
      change = fma(model->vectors[from][k] * decay[k], model->inverse[k][to], change);
    }
    sum += fmax(0.0, from == to ? 1 + change : change);
  }
  return sum;
}

// The likelihood of a pattern if it cannot vary, given the bases that all of its taxa allow.
FUNCTION double invariant_likelihood(GLOBAL const ModelParameters* model, u32 common_states) {
  double sum = 0;
  UNROLL
  for (int state = 0; state < STATES; ++state) {
    if (common_states >> state & 1) sum += model->frequencies[state];
  }
  return model->invariant_share * sum;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::likelihood
#endif
