#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/formula/grid/grid.h"

// A filler computes all the rows of a group at once, on a GPU or with the CPU's vectors and
// threads. Both kinds work from the same plan.
namespace quern::formula {

// What a fold reads: column x and, if it takes pairs, column y so many rows further down.
struct Source {
  auto operator<=>(const Source&) const = default;

  int fold = 0;
  ColumnId x, y;
  int64_t offset = 0;
};

// An argument of a fold: the value of a node, or else some rows of a source.
struct Term {
  std::optional<uint32_t> value;
  Source source;
  RowReference top, bottom;
  bool needs_pyramid = false;
};

// A range of SUMIFS and the node of its criterion.
struct Condition {
  Rect range;
  uint32_t criterion;
};

struct Step {
  enum class Kind : uint8_t {
    kUnused,
    kConstant,  // The interpreter computes it before the first row.
    kCell,
    kRow,
    kAlias,  // The same as its input.
    kCall,
    kFold,
    kWindow,  // A fold of one range that slides or expands.
    kSeries,
    kOrder,
    kBisect,
    kLookUp,   // An exact match, through a key table.
    kGrouped,  // SUMIFS and the like, through a key table.
    kPick,     // INDEX.
  };

  // Whether it may leave rows to the interpreter.
  bool may_be_unsettled() const {
    return kind == Kind::kLookUp || kind == Kind::kGrouped || kind == Kind::kPick;
  }
  // Whether it goes through a window, a series or an index, which costs far more than arithmetic.
  bool is_costly() const {
    return may_be_unsettled() || kind == Kind::kWindow || kind == Kind::kSeries ||
           kind == Kind::kOrder || kind == Kind::kBisect;
  }

  Kind kind = Kind::kUnused;
  std::vector<uint32_t> inputs;  // The nodes whose values it needs.
  Area area;                     // The cell, or the range that is searched or summed up.
  std::vector<Term> terms;
  std::vector<Condition> keys;     // Whose criteria vary.
  std::vector<Condition> filters;  // Whose criteria do not.
  int order = 0;                   // Of a search, as in lookup.h.
  uint32_t patterns = 0;           // As look_up takes them.
};

// A window goes by segments of at most so many rows. Only a higher one needs a pyramid.
inline constexpr int64_t kMaxSegmentRows = 1024;

struct Plan {
  const Node& node(size_t index) const { return group->formula.nodes[index]; }
  int64_t length() const { return group->last_row + 1 - base_row; }

  const Group* group = nullptr;
  std::vector<Step> steps;  // For each node, as are the contents.
  std::vector<Content> contents;

  // Whether the results become the column, rather than being copied into it.
  bool is_whole_column = false;
  int64_t base_row = 1;  // Of the first result. Those above the group are blank.
  double row_cost = 0;   // In vectorised additions, roughly.
  bool reads_text = false;
  bool orders_text = false;
  bool may_be_unsettled = false;
};

// Or the reason why only the interpreter can compute the group.
std::variant<Plan, std::string_view> PlanFor(Grid& grid, const Group& group);

}  // namespace quern::formula
