#include "kernels/likelihood/formats/columns.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace quern::likelihood {

void AppendColumn(uint32_t column, Columns& columns) {
  if (!columns.empty() && columns.back().stride == 1 && columns.back().last + 1 == column) {
    columns.back().last = column;
  } else {
    columns.push_back({column, column});
  }
}

size_t CountColumns(const Columns& columns) {
  size_t count = 0;
  for (const auto [first, last, stride] : columns) count += (last - first) / stride + 1;
  return count;
}

std::string DescribeColumns(const Columns& columns) {
  constexpr size_t kShown = 5;
  const size_t count = CountColumns(columns);
  std::string text = absl::StrCat(count, count == 1 ? " column (" : " columns (");
  for (size_t i = 0; i < std::min(columns.size(), kShown); ++i) {
    const auto [first, last, stride] = columns[i];
    absl::StrAppend(&text, i > 0 ? ", " : "", first + 1);
    if (last > first) absl::StrAppend(&text, "-", last + 1);
    if (stride > 1) absl::StrAppend(&text, "\\", stride);
  }
  return text + (columns.size() > kShown ? ", ...)" : ")");
}

}  // namespace quern::likelihood
