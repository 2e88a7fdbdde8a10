#include "kernels/life/simd/cpu_rule.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "kernels/life/simd/gates.h"

namespace quern::life {

CpuCircuit::CpuCircuit(const Transition& transition, int64_t effort) {
  for (int phase = 0; phase <= int{transition.alternates()}; ++phase) {
    const Circuit circuit = Circuit::For(transition, phase == 1, effort);
    phases_.push_back({circuit, circuit.UsedGates()});
  }
}

void CpuCircuit::Run(bool is_odd, const Operands& operands) const {
  struct alignas(kVectorBytes) Block {
    std::array<uint8_t, 512> bytes;
  };
  const auto& [circuit, used] = phases_[is_odd ? phases_.size() - 1 : 0];
  thread_local std::vector<Block> blocks;
  thread_local std::vector<uint8_t*> places;  // Where each signal's words are.
  blocks.resize(std::max(blocks.size(), used.size()));
  places.resize(std::max(places.size(), Circuit::kInputs + circuit.gates.size()));
  uint8_t** const signals = places.data();
  for (size_t i = 0; i < used.size(); ++i) {
    signals[Circuit::kInputs + used[i]] = blocks[i].bytes.data();
  }

  const GateLoops& loops = BestGateLoops();
  const size_t total = RoundUp(operands.bytes, kVectorBytes);
  for (size_t done = 0; done < total; done += sizeof(Block)) {
    // Inputs are only read.
    const auto from = [&](const void* start) {
      return static_cast<uint8_t*>(const_cast<void*>(start)) + done;
    };
    for (size_t row = 0; row < 3; ++row) {
      for (size_t column = 0;
           const void* start : {operands.left, operands.centre, operands.right}) {
        signals[3 * row + column++] = from(start) - operands.row_bytes + row * operands.row_bytes;
      }
    }
    for (size_t plane = 0; plane < circuit.outputs.size(); ++plane) {
      const size_t offset = plane * operands.plane_bytes;
      if (plane > 0) signals[Circuit::kFirstAge + plane - 1] = from(operands.centre) + offset;
      signals[circuit.outputs[plane]] = from(operands.next) + offset;
    }
    const size_t bytes = std::min(sizeof(Block), total - done);
    for (const size_t gate : used) {
      const auto& [table, in] = circuit.gates[gate];
      loops[table](signals[in[0]], signals[in[1]], signals[in[2]], bytes,
                   signals[Circuit::kInputs + gate]);
    }
  }
}

CpuRule CpuRule::For(const Transition& transition) {
  constexpr int64_t kEffort = 200'000;  // A few milliseconds.
  CpuRule rule{.planes = transition.planes()};
  const TransitionTable table = transition.ForegroundTable(false);
  const auto entry = [&](unsigned configuration) -> bool& {
    return rule.by_count[std::popcount(configuration)][(configuration & kCentre) != 0];
  };
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration)
    entry(configuration) = table[configuration];
  bool is_totalistic = rule.planes == 1 && !transition.alternates();
  for (unsigned configuration = 0; configuration < kConfigurations; ++configuration)
    is_totalistic &= entry(configuration) == table[configuration];
  rule.is_conways = is_totalistic && table == ConwaysTable();
  if (!is_totalistic) rule.circuit.emplace(transition, kEffort);
  return rule;
}

}  // namespace quern::life
