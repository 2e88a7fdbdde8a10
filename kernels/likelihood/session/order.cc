#include "kernels/likelihood/session/order.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/container/flat_hash_map.h"

namespace quern::likelihood::session {
namespace {

constexpr int kNone = -1;

struct Node {
  std::array<int, 2> inputs = {kNone, kNone};  // The taller first.
  int height = 0;
  bool is_input = false;
  bool is_listed = false;
};

// Nothing unless the only thing that orders the steps is that some need the results of others.
std::optional<std::vector<Node>> FindInputs(const std::vector<Step>& steps) {
  absl::flat_hash_map<Line, int> writers(2 * steps.size());
  for (int i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps[i];
    if (!writers.emplace(step.destination, i).second) return std::nullopt;
    if (!(step.flags & WRITES_SCALE)) continue;
    if (!writers.emplace(step.scale, i).second) return std::nullopt;
    if (step.cumulative && writers.emplace(step.cumulative, kNone).first->second != kNone) {
      return std::nullopt;
    }
  }
  std::vector<Node> nodes(steps.size());
  for (int i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps[i];
    Node& node = nodes[i];
    if (step.scale && !(step.flags & WRITES_SCALE) && writers.contains(step.scale)) {
      return std::nullopt;
    }
    for (const Line operand : {step.first.buffer, step.second.buffer}) {
      const auto writer = writers.find(operand);
      if (writer == writers.end()) continue;
      if (writer->second >= i) return std::nullopt;
      Node& input = nodes[writer->second];
      input.is_input = true;
      node.inputs[1] = writer->second;
      if (input.height >= node.height) std::swap(node.inputs[0], node.inputs[1]);
      node.height = std::max(node.height, input.height + 1);
    }
  }
  return nodes;
}

std::vector<Step> DepthFirst(const std::vector<Step>& steps, std::vector<Node> nodes) {
  std::vector<Step> listed;
  listed.reserve(steps.size());
  std::vector<int> path;
  for (int root = 0; root < std::ssize(steps); ++root) {
    if (!nodes[root].is_input) path.push_back(root);
    while (!path.empty()) {
      Node& node = nodes[path.back()];
      const auto waiting = std::ranges::find_if(
          node.inputs, [&](int input) { return input != kNone && !nodes[input].is_listed; });
      if (waiting != node.inputs.end()) {
        path.push_back(*waiting);
        continue;
      }
      node.is_listed = true;
      listed.push_back(steps[path.back()]);
      path.pop_back();
    }
  }
  return listed;
}

}  // namespace

void OrderForReuse(std::vector<Step>& steps) {
  if (auto nodes = FindInputs(steps)) steps = DepthFirst(steps, *std::move(nodes));
  for (size_t i = 1; i < steps.size(); ++i) {
    Step& step = steps[i];
    const Line held = steps[i - 1].destination;
    if (step.second.buffer == held) std::swap(step.first, step.second);
    if (step.first.buffer == held) step.flags |= FIRST_IS_HELD;
    if (step.first.buffer != held || step.second.buffer == held)
      steps[i - 1].flags &= ~IS_TRANSIENT;
  }
}

}  // namespace quern::likelihood::session
