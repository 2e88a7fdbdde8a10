#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/formula/language/names.h"

namespace quern::formula {

// How the references in some text count.
struct Viewpoint {
  ColumnId place;  // Of the formula.
  int64_t own_row = 1;
  // Where the text was written, which differs for a shared formula or a defined name.
  int written_column = 0;
  int64_t written_row = 1;
};

struct SheetSpan {
  int first = 0, last = 0;
};

// Reads Sales!, 'Net sales'!, Jan:Mar!, 'Week 1:Week 9'! or 'Week 1':'Week 9'!. Does not move
// unless one comes next.
absl::StatusOr<std::optional<SheetSpan>> TakeSheets(Scanner& in, const Names& names,
                                                    const Viewpoint& from);

// Reads B2, $B$2, B2:D9, B:D or 2:9. Does not move unless one comes next.
std::optional<Area> TakeArea(Scanner& in, const Names& names, const Viewpoint& from, int sheet);

// Reads such as [@price], [price], [[#This Row],[a]:[c]] or [#Headers], of the table called `name`
// or, without one, of the table that the formula is in.
absl::StatusOr<Area> TakeTablePart(Scanner& in, const Names& names, const Viewpoint& from,
                                   std::string_view name);

const NamedTable* FindTable(const Names& names, const Viewpoint& from, std::string_view name);

}  // namespace quern::formula
