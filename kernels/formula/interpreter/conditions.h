#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "kernels/formula/interpreter/criterion.h"
#include "kernels/formula/interpreter/lazy_pyramid.h"
#include "kernels/formula/interpreter/reader.h"
#include "kernels/formula/interpreter/row_index.h"

namespace quern::formula {

// SUMIFS and its family. Equations pick a bucket of an index, bounds on one column pick a run
// within it, and only the remaining criteria are tried row by row.
class Conditions {
 public:
  explicit Conditions(Reader& reader) : reader_(reader) {}

  // The values, then each range and its criterion.
  double Fold(const Function& function, std::span<const Operand> arguments);

 private:
  struct Query;

  struct Cached {
    Rent rent;
    std::optional<RowIndex> index;
    LazyPyramid pyramid;  // Over the index's rows.
    bool has_several_errors = false;
  };

  Tally OverColumn(Query& query);
  Cached* IndexFor(const Query& query);

  Reader& reader_;
  absl::node_hash_map<std::vector<int64_t>, Cached> indexes_;
  absl::flat_hash_map<std::vector<u64>, Tally> answers_;  // That took many rows to find.
};

}  // namespace quern::formula
