#pragma once

// Evaluates a list of likelihood queries on one device, in as few launches as possible.

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/machine/machine.h"

namespace quern::likelihood {

// One tree under one model, for one group of patterns. What it points to outlives its evaluation.
struct Query {
  const Patterns* patterns;
  const Patterns::Group* group;
  std::shared_ptr<const Model> model;
  const Tree* tree;
  double rate = 1;  // Multiplies the branch lengths.
  Wanted wanted;
};

// An impossible pattern has -infinity, and counts as 0 in everything else.
struct QueryResult {
  double log_likelihood = 0;

  // For each branch, the derivative by its length, and the sum of the sites' squared derivatives,
  // which near the maximum is about the curvature.
  std::vector<double> slopes;
  std::vector<double> information;

  // For each pattern.
  std::vector<double> log_likelihoods;
  std::vector<double> rates;
  std::vector<double> marginals;  // [pattern][inner node][state]
};

// The unit of work is one step for four states, in one class over one tile.
double StepCost(size_t stride);

// What a batch's tables may take, and half of what a run's tiles may, unless one alone needs more.
size_t BatchMemoryLimit(Device& device);

// Works a piece at a time: call Advance until done().
class Evaluation {
 public:
  Evaluation(Device& device, Machine& machine, std::vector<Query> queries);

  // Plans and compiles the next batch, if it has not begun. Does not use the device.
  absl::Status Prepare();

  // Does about `budget` units of work, and returns how many it did.
  absl::StatusOr<double> Advance(double budget);

  bool done() const { return !batch_ && waiting_.empty(); }
  double progress() const;

  // In the order of the queries.
  std::vector<QueryResult> TakeResults();

 private:
  // A model that leaves out constant sites has a second job, which finds how likely those are.
  struct Item {
    size_t query;
    size_t answer;
  };

  PlannedJob PlanFor(const Item& item) const;
  // Returns how many of the tiles exist.
  absl::StatusOr<size_t> Collect(const Readings& readings, size_t tile_count);

  Device& device_;
  Machine& machine_;
  const std::vector<Query> queries_;
  std::vector<QueryResult> answers_;  // Those of the second jobs come last, in order.
  std::deque<Item> waiting_;

  std::optional<PackedBatch> batch_;
  std::vector<Item> running_;
  size_t next_tile_ = 0;
};

}  // namespace quern::likelihood
