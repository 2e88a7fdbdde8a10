#include "kernels/life/rules/circuit.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernels/life/rules/rule_source.h"

namespace quern::life {
namespace {

enum Cell : Signal { kNw, kN, kNe, kW, kSelf, kE, kSw, kS, kSe };

using Signals = std::vector<Signal>;

Signal Add(Circuit& circuit, unsigned table, Signal a, Signal b, Signal c) {
  circuit.gates.push_back({static_cast<uint8_t>(table), {a, b, c}});
  return Circuit::kInputs + circuit.gates.size() - 1;
}

struct Sum {
  Signal ones;
  Signal twos;
};

Sum AddUp(Circuit& circuit, Signal a, Signal b, Signal c) {
  return {Add(circuit, kA ^ kB ^ kC, a, b, c), Add(circuit, (kA & kB) | ((kA | kB) & kC), a, b, c)};
}

// The rule as a function of `signals` alone, or nothing if they do not determine the next state.
std::optional<PartialTruthTable> TruthTableOver(const Circuit& circuit, const Signals& signals,
                                                const TransitionTable& table) {
  PartialTruthTable truth_table;
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
    uint64_t values = configuration;
    for (Signal output = Circuit::kInputs; const auto& [gate_table, inputs] : circuit.gates) {
      unsigned entry = 0;
      for (const Signal input : inputs) entry = entry << 1 | (values >> input & 1);
      values |= uint64_t{gate_table >> entry & 1U} << output++;
    }
    uint32_t key = 0;
    for (size_t i = 0; i < signals.size(); ++i) key |= (values >> signals[i] & 1) << i;
    if (truth_table.emplace(key, table[configuration]).first->second != table[configuration])
      return std::nullopt;
  }
  return truth_table;
}

std::optional<Circuit> Complete(Circuit circuit, Signals signals, const TransitionTable& table,
                                int64_t effort) {
  const std::optional<PartialTruthTable> truth_table = TruthTableOver(circuit, signals, table);
  if (!truth_table) return std::nullopt;
  for (const auto& [gate_table, in] : Synthesise(*truth_table, signals.size(), effort)) {
    signals.push_back(Add(circuit, gate_table, signals[in[0]], signals[in[1]], signals[in[2]]));
  }
  circuit.outputs = {signals.back()};
  return circuit;
}

// An outer-totalistic rule is a function of at most five signals, once the adders have counted its
// neighbourhood. Other rules need the cells themselves, though the counts help those that are
// nearly totalistic.
Circuit TwoStateCircuit(const TransitionTable& table, int64_t effort) {
  Circuit adders;
  const Sum above = AddUp(adders, kNw, kN, kNe);
  const Sum middle = AddUp(adders, kW, kSelf, kE);
  const Sum below = AddUp(adders, kSw, kS, kSe);
  const Sum low = AddUp(adders, above.ones, middle.ones, below.ones);
  const Sum high = AddUp(adders, above.twos, middle.twos, below.twos);
  const Sum upper = AddUp(adders, kNw, kN, kW);
  const Sum lower = AddUp(adders, kE, kS, kSe);
  const Sum arms = AddUp(adders, kN, kW, kE);
  for (const Signals& signals : {Signals{arms.ones, arms.twos, kS, kSelf},
                                 Signals{upper.ones, upper.twos, lower.ones, lower.twos, kSelf},
                                 Signals{low.ones, low.twos, high.ones, high.twos, kSelf}}) {
    if (auto circuit = Complete(adders, signals, table, effort)) return *std::move(circuit);
  }
  const Signals cells = {kSelf, kN, kS, kW, kE, kNw, kSe, kNe, kSw};
  Signals counts_and_cells = {low.ones, high.twos, high.ones, low.twos};
  counts_and_cells.insert(counts_and_cells.end(), cells.begin(), cells.end());
  return std::ranges::min(Complete(adders, counts_and_cells, table, effort).value_or(Circuit()),
                          Complete(adders, cells, table, effort).value_or(Circuit()), {},
                          &Circuit::Cost);
}

// Adds the dying states of a Generations rule. The planes after the first are a counter that starts
// when a cell fails to survive, and returns to 0 after `last_age`.
void AddAgeing(Circuit& circuit, unsigned last_age) {
  const auto planes = static_cast<Signal>(std::bit_width(last_age));
  const Signal lives = circuit.outputs[0];
  Signal is_dying = Circuit::kFirstAge + planes - 1;
  Signal is_last = is_dying;
  for (Signal bit = 0; bit + 1 < planes; ++bit) {
    const Signal age = Circuit::kFirstAge + bit;
    is_dying = Add(circuit, kA | kB, is_dying, age, age);
    if (last_age >> bit & 1) is_last = Add(circuit, kA & kB, is_last, age, age);
  }
  circuit.outputs = {Add(circuit, kA & ~kB, lives, is_dying, is_dying)};
  Signal carry = Add(circuit, kA | (kB & ~kC), is_dying, kSelf, lives);
  for (Signal age = Circuit::kFirstAge; age < Circuit::kFirstAge + planes; ++age) {
    circuit.outputs.push_back(Add(circuit, (kA ^ kB) & ~kC, age, carry, is_last));
    carry = Add(circuit, kA & kB, age, carry, carry);
  }
}

std::string NameOf(Signal signal) {
  constexpr const char* kRows[] = {"above", "middle", "below"};
  constexpr const char* kColumns[] = {".left", ".centre", ".right"};
  if (signal < Circuit::kFirstAge) return absl::StrCat(kRows[signal / 3], kColumns[signal % 3]);
  if (signal < Circuit::kInputs) {
    return absl::StrCat("own.plane[", signal - Circuit::kFirstAge + 1, "]");
  }
  const size_t gate = signal - Circuit::kInputs;
  if (gate >= Circuit::kRowSumGates) return absl::StrCat("gate", gate);
  return absl::StrCat(kRows[gate / 2], gate % 2 == 0 ? ".ones" : ".twos");
}

std::string StatementsOf(const Circuit& circuit) {
  std::string text;
  for (const size_t gate : circuit.UsedGates()) {
    if (gate < Circuit::kRowSumGates) continue;
    const auto& [table, in] = circuit.gates[gate];
    absl::StrAppendFormat(&text, "  const u32 gate%d = LOGIC3(0x%02X, %s, %s, %s);\n", gate, table,
                          NameOf(in[0]), NameOf(in[1]), NameOf(in[2]));
  }
  for (size_t plane = 0; plane < circuit.outputs.size(); ++plane) {
    absl::StrAppendFormat(&text, "  own.plane[%d] = %s;\n", plane, NameOf(circuit.outputs[plane]));
  }
  return text + "  return own;\n";
}

}  // namespace

Circuit Circuit::For(const Transition& transition, bool is_odd, int64_t effort) {
  Circuit circuit = TwoStateCircuit(transition.ForegroundTable(is_odd), effort);
  if (transition.states > 2) AddAgeing(circuit, transition.states - 2);
  return circuit;
}

std::vector<size_t> Circuit::UsedGates() const {
  std::vector<bool> is_used(kInputs + gates.size());
  for (const Signal output : outputs) is_used[output] = true;
  std::vector<size_t> used;
  for (size_t gate = gates.size(); gate-- > 0;) {
    if (!is_used[kInputs + gate]) continue;
    used.push_back(gate);
    for (const Signal input : gates[gate].inputs) is_used[input] = true;
  }
  std::ranges::reverse(used);
  return used;
}

size_t Circuit::Cost() const {
  return std::ranges::count_if(UsedGates(), [](size_t gate) { return gate >= kRowSumGates; });
}

RuleSource RuleSource::For(const Transition& transition) {
  constexpr int64_t kEffort = 40'000'000;  // A small part of what compiling the kernels takes.
  const Circuit even = Circuit::For(transition, false, kEffort);
  const std::string if_odd =
      transition.alternates()
          ? absl::StrCat("if (is_odd) {\n", StatementsOf(Circuit::For(transition, true, kEffort)),
                         "} else ")
          : "";
  return {
      absl::StrCat(
          "#define PLANES ", transition.planes(), "\n", kRuleSource,
          "FUNCTION Cells next_cells(bool is_odd, Row above, Row middle, Row below, Cells own) {",
          if_odd, "{\n", StatementsOf(even), "}}\n"),
      even.Cost()};
}

}  // namespace quern::life
