#pragma once

// A cell is a double. A number is itself, and is always finite. Anything else is a NaN whose top 16
// bits give its type and whose low 32 bits its content. So a column of numbers is a plain array,
// and arithmetic on anything but numbers gives a NaN, which fast paths notice and hand to slow
// ones.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
#include "base/work_context.h"
namespace quern::formula {
// A function with a long loop calls this in it.
inline void yield_after(i64 steps) { YieldAfter(steps); }
#else
#define yield_after(steps)
#endif

// Hardware makes no NaNs that begin like these.
enum { TYPE_BLANK = 0x7FF9, TYPE_LOGICAL = 0x7FFA, TYPE_TEXT = 0x7FFB, TYPE_ERROR = 0x7FFC };

// The payloads of errors. Saved columns store these numbers, and criteria order errors by them.
enum {
  ERROR_NULL = 0,
  ERROR_DIV0 = 1,
  ERROR_VALUE = 2,
  ERROR_REF = 3,
  ERROR_NAME = 4,
  ERROR_NUM = 5,
  ERROR_NA = 6
};

enum {
  HAS_WILDCARDS = 1,
  IS_CONDITION = 2,  // As a criterion it means more than itself, as ">5", "" and "TRUE" do.
  SPELLS_TRUE = 4,
  SPELLS_FALSE = 8,
};

// A text cell holds an id in a TextPool, which is 0 for the empty text. This is all that a device
// knows of the text.
typedef struct {
  double number;  // What it spells, or #VALUE!.
  u32 folded;     // The same for texts that differ only in letter case, and 0 for the empty text.
  u32 rank;       // Its place in spreadsheet order, if the pool has been ranked.
  u32 traits;
} TextFacts;

#ifdef KERNEL_DIALECT
typedef GLOBAL const TextFacts* Texts;

FUNCTION TextFacts facts_of(Texts texts, double text) { return texts[(u32)bits_of(text)]; }
FUNCTION i32 collate(Texts texts, double a, double b) {
  return (i32)(facts_of(texts, a).rank - facts_of(texts, b).rank);
}
#else
class TextPool;
using Texts = TextPool*;

TextFacts facts_of(Texts texts, double text);
i32 collate(Texts texts, double a, double b);
#endif

FUNCTION double make_cell(u32 type, u32 content) { return double_of((u64)type << 48 | content); }
FUNCTION u32 type_of(double cell) { return (u32)(bits_of(cell) >> 48); }
FUNCTION u32 content_of(double cell) { return (u32)bits_of(cell); }

FUNCTION double blank() { return make_cell(TYPE_BLANK, 0); }
FUNCTION double logical(bool truth) { return make_cell(TYPE_LOGICAL, truth); }
FUNCTION double error(u32 kind) { return make_cell(TYPE_ERROR, kind); }
// Stands for a result that a fast path has left to the interpreter.
FUNCTION double unsettled() { return make_cell(TYPE_BLANK, 1); }

// Tested on the bits, which leaves a GPU's floating-point units to the real work.
FUNCTION bool is_number(double cell) { return (u32)(bits_of(cell) >> 32) << 1 < 0xFFE00000U; }
FUNCTION bool is_blank(double cell) { return type_of(cell) == TYPE_BLANK; }
FUNCTION bool is_logical(double cell) { return type_of(cell) == TYPE_LOGICAL; }
FUNCTION bool is_text(double cell) { return type_of(cell) == TYPE_TEXT; }
FUNCTION bool is_error(double cell) { return type_of(cell) == TYPE_ERROR; }

// What arithmetic sees in a cell: a number or an error.
FUNCTION double to_number(Texts texts, double cell) {
  if (is_number(cell) || is_error(cell)) return cell;
  return is_text(cell) ? facts_of(texts, cell).number : (double)content_of(cell);
}

// What a condition sees in a cell: a logical or an error.
FUNCTION double to_logical(Texts texts, double cell) {
  if (is_number(cell)) return logical(cell != 0);
  if (is_text(cell)) {
    const u32 spelt = facts_of(texts, cell).traits & (SPELLS_TRUE | SPELLS_FALSE);
    return spelt == 0 ? error(ERROR_VALUE) : logical(spelt == SPELLS_TRUE);
  }
  return is_blank(cell) ? logical(false) : cell;
}

// The cell for the result of a numeric function, which may be an error, an infinity or a NaN.
FUNCTION double checked(double result) {
  return is_number(result) || is_error(result) ? result : error(ERROR_NUM);
}

// What a formula's cell holds: never a blank or a negative zero.
FUNCTION double stored(double result) { return is_blank(result) || result == 0 ? 0.0 : result; }

// A column's cells from the row `start` on. The header is apart, so that the rest can be numbers.
typedef struct {
  GLOBAL const double* cells;
  i64 start, length;
  double header;  // In the row before `start`.
} ColumnView;

FUNCTION ColumnView view_of(GLOBAL const double* cells, i64 start, i64 length, double header) {
  const ColumnView view = {cells, start, length, header};
  return view;
}

FUNCTION double cell_at(ColumnView column, i64 row) {
  const i64 index = row - column.start;
  if ((u64)index < (u64)column.length) return column.cells[index];
  return index == -1 ? column.header : blank();
}

// Some consecutive cells of a column.
typedef struct {
  ColumnView column;
  i64 top, count;
} Strip;

// Both rows are included, and may come in either order.
FUNCTION Strip strip_of(ColumnView column, i64 one_end, i64 other_end) {
  const i64 top = min(one_end, other_end);
  const Strip strip = {column, top, max(one_end, other_end) - top + 1};
  return strip;
}

FUNCTION double item_at(Strip strip, i64 index) { return cell_at(strip.column, strip.top + index); }

// The items from here on lie below the column's last cell.
FUNCTION i64 filled_count(Strip strip) {
  return max((i64)0, min(strip.count, strip.column.start + strip.column.length - strip.top));
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
