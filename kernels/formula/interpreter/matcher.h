#pragma once

// Evaluates MATCH and XMATCH for the interpreter. Every other lookup is a macro over these. It
// builds an index on a column that is searched often.

#include <map>
#include <optional>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "kernels/formula/interpreter/grid_reader.h"
#include "kernels/formula/interpreter/row_index.h"

namespace quern::formula {

class Matcher {
 public:
  struct Search {
    double wanted;
    int mode, order;  // XMATCH's match_mode and search_mode, with the values in lookup.h.
    bool is_legacy;   // MATCH rather than XMATCH.
  };

  explicit Matcher(GridReader& reader) : reader_(reader) {}

  // Returns a position from 1, or an error.
  double Match(const Search& search, const Operand& keys);

 private:
  struct CacheEntry {
    IndexPolicy policy;
    std::optional<RowIndex> index;
  };

  double InColumn(const Search& search, const Rect& column);
  double Exactly(const Search& search, const Rect& column, ColumnRange range);
  std::optional<double> NearestNumber(const Search& search, const Rect& column, ColumnRange range);

  GridReader& reader_;
  std::map<ColumnId, CacheEntry> by_key_, by_number_;
  absl::flat_hash_map<std::tuple<int, int, int64_t, int64_t, u64, int, int>, double> results_;
};

}  // namespace quern::formula
