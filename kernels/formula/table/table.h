#pragma once

// A table of immutable columns, which is the input and the output of formulas outside a workbook.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/formula/cells/value.h"

namespace quern::formula {

// The types of cell that a column or an expression may hold. Saved columns store these numbers.
enum class Content : uint8_t {
  kNumbers = 0,
  kMostlyNumbers = 1,  // No text, and other types are rare enough for kernels to assume numbers.
  kAnyButText = 2,
  kAny = 3,
};

// The content of something that may hold either.
inline Content Union(Content a, Content b) {
  for (const Content widest : {Content::kAny, Content::kAnyButText, Content::kMostlyNumbers}) {
    if (a == widest || b == widest) return widest;
  }
  return Content::kNumbers;
}

inline bool IsLikelyNumber(Content content) {
  return content == Content::kNumbers || content == Content::kMostlyNumbers;
}

// Copies share the cells, which never change.
struct Column {
  // Takes cells as cell.h lays them out, whose texts are in `texts`.
  static Column FromCells(HostBuffer cells, std::shared_ptr<const TextPool> texts);
  // Takes any doubles. Those that are not finite become #NUM!.
  static Column FromNumbers(HostBuffer numbers);
  static absl::StatusOr<Column> FromValues(std::span<const Value> values);

  // These do not save the header.
  static absl::StatusOr<Column> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  size_t length() const { return cells->size() / sizeof(double); }
  absl::StatusOr<std::vector<Value>> Values() const;

  std::shared_ptr<const ResidentData> cells;
  Content content;
  std::shared_ptr<const TextPool> texts;  // Set if the content is kAny.
  Value header;
};

// Columns A, B, C and so on.
struct Table {
  // The length of the longest column.
  size_t rows() const;

  std::vector<Column> columns;
  // The row of each column's first cell: 2, below the header, or 1 if there is no header.
  int64_t first_row = 2;
};

}  // namespace quern::formula
