#pragma once

// The interface that the dense, sparse and HashLife algorithms all implement.

#include <gmpxx.h>

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "kernels/life/board/board.h"

namespace quern::life {

enum class Algorithm : uint8_t { kAutomatic, kDense, kSparse, kHashLife };

using Clock = std::chrono::steady_clock;

// A pattern that is being stepped, in one algorithm's own data structure.
class Simulation {
 public:
  virtual ~Simulation() = default;

  // Sets the pattern. Converting it is left to the next AdvanceTo.
  void Load(Board board) {
    generation_ = board.generation;
    pending_ = std::move(board);
  }

  // Makes some progress, and returns at `goal` or near the deadline. Until it is reached, or
  // another board is loaded, the goal must stay the same. After a failure Snapshot still works.
  absl::Status AdvanceTo(const mpz_class& goal, Clock::time_point deadline) {
    if (pending_) RETURN_IF_ERROR(Import(*pending_));
    pending_.reset();
    return Advance(goal, deadline, generation_);
  }

  const mpz_class& generation() const { return generation_; }
  absl::StatusOr<Board> Snapshot() { return pending_ ? *pending_ : Export(); }

  // The algorithm that has done most of the generations.
  virtual Algorithm algorithm() const = 0;
  // Frees as much memory as it can. A board must then be loaded before any other call.
  virtual void Clear() = 0;

 private:
  virtual absl::Status Import(const Board& board) = 0;
  virtual absl::Status Advance(const mpz_class& goal, Clock::time_point deadline,
                               mpz_class& generation) = 0;
  virtual absl::StatusOr<Board> Export() = 0;

  std::optional<Board> pending_;
  mpz_class generation_;
};

}  // namespace quern::life
