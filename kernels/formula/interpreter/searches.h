#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "kernels/formula/interpreter/reader.h"
#include "kernels/formula/interpreter/row_index.h"

namespace quern::formula {

// MATCH and XMATCH, of which every lookup is made.
class Searches {
 public:
  struct Search {
    double wanted;
    int mode, order;  // As in lookup.h.
    bool is_legacy;   // MATCH rather than XMATCH.
  };

  explicit Searches(Reader& reader) : reader_(reader) {}

  // A position from 1, or an error.
  double Match(const Search& search, const Operand& keys);

 private:
  struct Cached {
    Rent rent;
    std::optional<RowIndex> index;
  };

  double InColumn(const Search& search, const Rect& column);
  double Exactly(const Search& search, const Rect& column, Strip strip);
  std::optional<double> NearestNumber(const Search& search, const Rect& column, Strip strip);

  Reader& reader_;
  std::map<ColumnId, Cached> by_key_, by_number_;
  absl::flat_hash_map<std::tuple<int, int, int64_t, int64_t, u64, int, int>, double> answers_;
};

}  // namespace quern::formula
