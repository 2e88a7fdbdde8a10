#pragma once

// Plans how to compute all the rows of a group at once, as a database plans a query. The plan has
// one step for each node of the formula, and serves both the CPU and the GPU executor. A formula
// that no plan can express goes to the interpreter.

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/formula/grid/grid.h"

namespace quern::formula {

// The columns that an aggregate reads: x and, if it takes pairs, y, whose rows lie `offset` lower.
// Terms with equal sources share one aggregate tree.
struct TermSource {
  auto operator<=>(const TermSource&) const = default;

  int aggregate = 0;
  ColumnId x, y;
  int64_t offset = 0;
};

// An argument of an aggregate: either the value of a node, or some rows of a source.
struct Term {
  std::optional<uint32_t> value;
  TermSource source;
  RowReference top, bottom;
  bool needs_tree = false;
};

// One range of SUMIFS, with the index of the node that gives its criterion.
struct Condition {
  Rect range;
  uint32_t criterion;
};

struct Step {
  enum class Kind : uint8_t {
    kUnused,
    kConstant,  // The interpreter computes it once, before the first row.
    kCell,
    kRow,
    kAlias,  // Passes its input on unchanged.
    kCall,
    kAggregate,
    kWindow,  // An aggregate of one range that slides or expands from row to row.
    kSeries,
    kOrderStatistic,
    kBinarySearch,
    kHashLookup,  // An exact match, through a key table.
    kGroupBy,     // SUMIFS and the like, through a key table of totals.
    kGather,      // INDEX into a few columns.
  };

  // Whether it may defer rows, which leaves them to the interpreter.
  bool may_defer() const {
    return kind == Kind::kHashLookup || kind == Kind::kGroupBy || kind == Kind::kGather;
  }
  // Whether it goes through a window, a series or an index, which costs far more than arithmetic.
  bool is_costly() const {
    return may_defer() || kind == Kind::kWindow || kind == Kind::kSeries ||
           kind == Kind::kOrderStatistic || kind == Kind::kBinarySearch;
  }

  Kind kind = Kind::kUnused;
  std::vector<uint32_t> inputs;  // The nodes whose values it needs.
  Area area;  // The cell that is read, or the range that is searched or aggregated.
  std::vector<Term> terms;
  // Conditions whose criteria vary from row to row. The totals are grouped by these.
  std::vector<Condition> keys;
  std::vector<Condition> filters;  // Conditions whose criteria are the same in every row.
  // The direction of a search: 1 from the first or ascending, and -1 for the reverse.
  int order = 0;
  uint32_t patterns = 0;  // HAS_WILDCARDS if the lookup honours wildcards, and otherwise 0.
};

// Windows are computed in segments of at most so many rows, as window.cl explains. Only a window
// that is taller needs an aggregate tree.
inline constexpr int64_t kMaxSegmentRows = 1024;

struct BatchPlan {
  const Node& node(size_t index) const { return group->formula.nodes[index]; }
  int64_t length() const { return group->last_row + 1 - base_row; }

  const Group* group = nullptr;
  std::vector<Step> steps;  // Both of these are indexed by node.
  std::vector<Content> contents;

  // Whether the results replace the whole column, which saves copying them into it.
  bool is_whole_column = false;
  // The row of the first result. Results above the group's first row are blank.
  int64_t base_row = 1;
  double row_cost = 0;  // In vectorised additions, roughly.
  bool reads_text = false;
  bool orders_text = false;
  bool may_defer = false;
};

// Returns the plan, or the reason why only the interpreter can compute the group.
std::variant<BatchPlan, std::string_view> PlanBatch(Grid& grid, const Group& group);

}  // namespace quern::formula
