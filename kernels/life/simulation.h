#pragma once

#include <gmpxx.h>

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "kernels/life/board/board.h"

namespace quern::life {

enum class Method : uint8_t { kAutomatic, kDense, kSparse, kHashLife };

using Clock = std::chrono::steady_clock;

// A pattern that is being stepped under one rule, in the form that suits one method.
class Simulation {
 public:
  virtual ~Simulation() = default;

  void Load(Board board) {
    generation_ = board.generation;
    unopened_ = std::move(board);
  }

  // Makes some progress, and returns at `goal` or near the deadline. Until it is reached, or
  // another board is loaded, the goal must stay the same. After a failure Snapshot still works.
  absl::Status AdvanceTo(const mpz_class& goal, Clock::time_point deadline) {
    if (unopened_) RETURN_IF_ERROR(Open(*unopened_));
    unopened_.reset();
    return Advance(goal, deadline, generation_);
  }

  const mpz_class& generation() const { return generation_; }
  absl::StatusOr<Board> Snapshot() { return unopened_ ? *unopened_ : Pack(); }

  // The one that has done most of the generations.
  virtual Method method() const = 0;
  // Frees what can be. A board must then be loaded.
  virtual void Clear() = 0;

 private:
  virtual absl::Status Open(const Board& board) = 0;
  virtual absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                               mpz_class& generation) = 0;
  virtual absl::StatusOr<Board> Pack() = 0;

  std::optional<Board> unopened_;
  mpz_class generation_;
};

}  // namespace quern::life
