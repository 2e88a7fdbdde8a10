#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/formula/language/address.h"

namespace quern::formula {

// Columns with headers, as [@price] and Sales[price] mean them.
struct NamedTable {
  std::string name;  // Folded, as are the headers. Empty for the one table of a call.
  std::vector<std::string> headers;
  Rect data;
  bool has_header_row = true;
  bool has_totals_row = false;
};

struct Definition {
  std::string formula;
  // The cell from which its relative references count.
  int column = 0;
  int64_t row = 1;
};

// What the words in formulas stand for. Every key has been through FoldCase.
struct Names {
  static constexpr int kEverySheet = -1;

  std::map<std::string, int> sheets;
  std::set<int> lost_sheets;  // Those whose cells are missing from the file.
  std::map<std::pair<int, std::string>, Definition> definitions;  // By the sheet that sees them.
  std::vector<NamedTable> tables;

  int64_t last_row = kSheetRows;  // Of a whole column.
  uint64_t seed = 0;              // For RAND.
  int epoch = 0;                  // As in TextPool.
};

}  // namespace quern::formula
