// A signal is a bit vector of its values in all rows of the truth table. A gate over three signals
// can meet a goal unless two rows in which those signals agree need different outputs.
//
// Shannon expansion, which splits on one input after another, always gives a circuit. For few
// inputs, a bounded search then looks for shorter ones. In both, a subgoal's complement is as good
// as the subgoal, since the gate that reads it can invert it for free.

#include "kernels/life/rules/synthesis.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <utility>

#include "base/work_context.h"

namespace quern::life {
namespace {

using Values = std::array<uint64_t, 8>;

// The rows in which a signal must be 1, and those in which it must be 0.
struct Goal {
  Values ones{};
  Values zeros{};
};

uint64_t Where(uint64_t values, bool is_set) { return is_set ? values : ~values; }

class Synthesiser {
 public:
  Synthesiser(const PartialTruthTable& truth_table, int inputs)
      : words_((truth_table.size() + 63) / 64), inputs_(inputs), signals_(inputs) {
    for (size_t row = 0; const auto& [key, output] : truth_table) {
      const uint64_t bit = uint64_t{1} << row % 64;
      for (int i = 0; i < inputs; ++i) signals_[i][row / 64] |= key >> i & 1 ? bit : 0;
      (output ? goal_.ones : goal_.zeros)[row / 64] |= bit;
      ++row;
    }
  }

  int64_t tries() const { return tries_; }

  std::vector<Gate> BySplitting(std::span<const Signal> order) {
    return Finish(Split(goal_, order));
  }

  std::optional<std::vector<Gate>> BySearching(int gates, int64_t effort) {
    last_try_ = tries_ + effort;
    const std::optional<Signal> output = Search(goal_, gates);
    return output ? std::optional(Finish(*output)) : std::nullopt;
  }

 private:
  std::vector<Gate> Finish(Signal output) {
    if (gates_.empty()) AddToMeet(goal_, output, output, output);
    signals_.resize(inputs_);
    return std::exchange(gates_, {});
  }

  std::optional<uint8_t> Fit(const Goal& goal, Signal a, Signal b, Signal c) {
    ++tries_;
    unsigned table = 0;
    for (int entry = 0; entry < 8; ++entry) {
      uint64_t ones = 0;
      uint64_t zeros = 0;
      for (size_t w = 0; w < words_; ++w) {
        const uint64_t rows = Where(signals_[a][w], entry & 4) & Where(signals_[b][w], entry & 2) &
                              Where(signals_[c][w], entry & 1);
        ones |= rows & goal.ones[w];
        zeros |= rows & goal.zeros[w];
      }
      if (ones != 0 && zeros != 0) return std::nullopt;
      table |= unsigned{ones != 0} << entry;
    }
    return table;
  }

  Signal Add(Gate gate) {
    Values values{};
    const auto [a, b, c] = gate.inputs;
    for (int entry = 0; entry < 8; ++entry) {
      for (size_t w = 0; w < words_ && (gate.table >> entry & 1); ++w) {
        values[w] |= Where(signals_[a][w], entry & 4) & Where(signals_[b][w], entry & 2) &
                     Where(signals_[c][w], entry & 1);
      }
    }
    gates_.push_back(gate);
    signals_.push_back(values);
    return signals_.size() - 1;
  }

  Signal AddToMeet(const Goal& goal, Signal a, Signal b, Signal c) {
    return Add({Fit(goal, a, b, c).value_or(0), {a, b, c}});
  }

  // Tries only the inputs and the latest gates: the triples grow as a cube, and few older ones fit.
  std::optional<Signal> ByOneGate(const Goal& goal) {
    constexpr size_t kRecentGates = 24;
    const auto end = static_cast<Signal>(signals_.size());
    const size_t first_recent = end - std::min(gates_.size(), kRecentGates);
    const auto after = [&](size_t signal) {
      return static_cast<Signal>(signal + 1 == inputs_ ? first_recent : signal + 1);
    };
    for (Signal a = 0; a < end; a = after(a)) {
      for (Signal b = after(a); b < end; b = after(b)) {
        YieldAfter(end);
        for (Signal c = after(b); c < end; c = after(c)) {
          if (const auto table = Fit(goal, a, b, c)) return Add({*table, {a, b, c}});
        }
      }
    }
    return std::nullopt;
  }

  Goal Within(Goal goal, Signal signal, bool is_set) const {
    for (size_t w = 0; w < words_; ++w) {
      goal.ones[w] &= Where(signals_[signal][w], is_set);
      goal.zeros[w] &= Where(signals_[signal][w], is_set);
    }
    return goal;
  }

  Signal Split(const Goal& goal, std::span<const Signal> order) {
    for (size_t signal = 0; signal < signals_.size(); ++signal) {
      if (Fit(goal, signal, signal, signal)) return signal;
    }
    if (const std::optional<Signal> gate = ByOneGate(goal)) return *gate;
    const Signal selector = order.front();
    const Signal if_clear = Split(Within(goal, selector, false), order.subspan(1));
    const Signal if_set = Split(Within(goal, selector, true), order.subspan(1));
    return AddToMeet(goal, selector, if_set, if_clear);
  }

  std::optional<Signal> Search(const Goal& goal, int gates) {
    if (const std::optional<Signal> gate = ByOneGate(goal)) return gate;
    if (gates == 1 || tries_ > last_try_) return std::nullopt;
    std::vector<LastGate> last_gates;
    const auto end = static_cast<Signal>(signals_.size());
    for (Signal a = 0; a < end; ++a) {
      for (Signal b = a + 1; b < end; ++b) last_gates.push_back(LastGateOver(goal, a, b));
    }
    // The fewer rows are left to decide, the likelier it is that few gates decide them.
    if (gates > 2) std::ranges::stable_sort(last_gates, {}, &LastGate::undecided_rows);
    for (const LastGate& last_gate : last_gates) {
      YieldAfter();
      if (const std::optional<Signal> third = SearchThirdInput(last_gate, gates - 1)) {
        return AddToMeet(goal, last_gate.a, last_gate.b, *third);
      }
    }
    return gates > 2 ? SearchAfterAnyGate(goal, gates) : std::nullopt;
  }

  // What remains to be done if the last gate reads `a` and `b`. For each pair of their values that
  // does not decide the output, the third input must be the goal or its complement. The search is
  // only used on truth tables that fit one word.
  struct LastGate {
    Signal a;
    Signal b;
    size_t count = 0;
    int undecided_rows = 0;
    std::array<std::array<uint64_t, 2>, 4> ones_and_zeros{};
  };

  LastGate LastGateOver(const Goal& goal, Signal a, Signal b) const {
    LastGate last_gate{a, b};
    for (int values = 0; values < 4; ++values) {
      const uint64_t rows = Where(signals_[a][0], values & 2) & Where(signals_[b][0], values & 1);
      const uint64_t ones = rows & goal.ones[0];
      const uint64_t zeros = rows & goal.zeros[0];
      if (ones == 0 || zeros == 0) continue;
      last_gate.ones_and_zeros[last_gate.count++] = {ones, zeros};
      last_gate.undecided_rows += std::popcount(ones | zeros);
    }
    return last_gate;
  }

  std::optional<Signal> SearchThirdInput(const LastGate& last_gate, int gates) {
    for (unsigned complemented = 0; 2 * complemented < 1U << last_gate.count; ++complemented) {
      Goal third;
      for (size_t i = 0; i < last_gate.count; ++i) {
        third.ones[0] |= last_gate.ones_and_zeros[i][complemented >> i & 1];
        third.zeros[0] |= last_gate.ones_and_zeros[i][~complemented >> i & 1];
      }
      if (const std::optional<Signal> signal = Search(third, gates)) return signal;
    }
    return std::nullopt;
  }

  std::optional<Signal> SearchAfterAnyGate(const Goal& goal, int gates) {
    const auto end = static_cast<Signal>(signals_.size());
    for (Signal a = 0; a < end; ++a) {
      for (Signal b = a + 1; b < end; ++b) {
        for (Signal c = b + 1; c < end; ++c) {
          YieldAfter(128);
          // The other half of the tables are complements.
          for (uint8_t table = 1; table < 128 && tries_ <= last_try_; ++table) {
            Add({table, {a, b, c}});
            if (const std::optional<Signal> signal = Search(goal, gates - 1)) return signal;
            gates_.pop_back();
            signals_.pop_back();
          }
        }
      }
    }
    return std::nullopt;
  }

  const size_t words_;
  const size_t inputs_;
  Goal goal_;
  std::vector<Values> signals_;
  std::vector<Gate> gates_;
  int64_t tries_ = 0;
  int64_t last_try_ = 0;
};

}  // namespace

std::vector<Gate> Synthesise(const PartialTruthTable& truth_table, int inputs, int64_t effort) {
  constexpr int kMaxSearchedInputs = 5;
  constexpr int kMaxOrders = 64;
  Synthesiser synthesiser(truth_table, inputs);
  std::vector<Signal> order(inputs);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Gate> best = synthesiser.BySplitting(order);

  std::mt19937 random(1);
  for (int i = 0; i < kMaxOrders && synthesiser.tries() < effort; ++i) {
    std::vector<Signal> other_order = order;
    std::swap(other_order[random() % inputs], other_order[i % inputs]);
    std::vector<Gate> gates = synthesiser.BySplitting(other_order);
    if (gates.size() > best.size()) continue;
    best = std::move(gates);
    order = std::move(other_order);
  }
  for (size_t gates = 2; inputs <= kMaxSearchedInputs && gates < best.size(); ++gates) {
    best = synthesiser.BySearching(static_cast<int>(gates), effort).value_or(best);
  }
  return best;
}

}  // namespace quern::life
