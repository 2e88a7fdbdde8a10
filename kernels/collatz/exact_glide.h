#pragma once

#include <gmpxx.h>

#include <cstdint>

#include "kernels/collatz/range.h"

namespace quern::collatz {

enum class Sieve : uint8_t {
  kDescent,  // A walk ends when it falls below its start.
  kFull,     // It also ends when it is seen to have joined the walk of a smaller number.
};

struct Glide {
  mpz_class peak;  // The highest value before the walk ended, the start included.
  bool decided;    // Whether it ended within the step limit.
};

// Walks from `n` in exact arithmetic of any width. Every reported result comes from here.
Glide WalkExactly(u128 n, Sieve sieve, uint32_t step_limit);

}  // namespace quern::collatz
