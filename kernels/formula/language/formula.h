#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/formula/cells/value.h"
#include "kernels/formula/language/address.h"
#include "kernels/formula/language/functions.h"

namespace quern::formula {

struct Node {
  enum class Kind : uint8_t {
    kLiteral,
    kCell,  // `area` is one cell.
    kRow,   // The formula's own row number.
    kCall,
  };

  // An aggregate's arguments keep their order, which decides which error it reports.
  struct Argument {
    uint32_t node = 0;
    std::optional<Area> range;  // If set, instead of the node. Only for aggregates.

    bool operator==(const Argument&) const = default;
  };

  Kind kind;
  Value literal;
  Area area;
  const Function* function = nullptr;
  std::vector<Argument> arguments;

  bool operator==(const Node&) const = default;
};

// One formula filled down a column, which is parsed and compiled once for all its rows.
struct Formula {
  int column;
  int64_t first_row;
  // Each node follows its arguments, and no two are the same. The last is the result.
  std::vector<Node> nodes;

  // Such as "Z2".
  std::string name() const { return ColumnName(column) + std::to_string(first_row); }

  bool BuildsText() const {
    return std::ranges::any_of(nodes, [](const Node& node) {
      return node.function != nullptr && node.function->form == Function::Form::kText;
    });
  }

  std::vector<Area> References() const {
    std::vector<Area> areas;
    for (const Node& node : nodes) {
      if (node.kind == Node::Kind::kCell) areas.push_back(node.area);
      for (const Node::Argument& argument : node.arguments) {
        if (argument.range) areas.push_back(*argument.range);
      }
    }
    return areas;
  }
};

}  // namespace quern::formula
