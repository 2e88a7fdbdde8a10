#pragma once

// A cell is a double. A number is itself, and is always finite. Anything else is a NaN whose top 16
// bits give its type and whose low 32 bits its content. So a column of numbers is a plain array,
// and arithmetic on anything but numbers gives a NaN, which fast paths notice and hand to slow
// ones.

#ifndef KERNEL_DIALECT
#include "backends/dialect/host.h"
namespace quern::formula {
#endif

// Hardware makes no NaNs that begin like these.
enum { TYPE_BLANK = 0x7FF9, TYPE_LOGICAL = 0x7FFA, TYPE_TEXT = 0x7FFB, TYPE_ERROR = 0x7FFC };

enum { ERROR_NULL, ERROR_DIV0, ERROR_VALUE, ERROR_REF, ERROR_NAME, ERROR_NUM, ERROR_NA };

// A text cell holds an id in a TextPool, which is 0 for the empty text.
#ifdef KERNEL_DIALECT
typedef struct {
  GLOBAL const double* numbers;
  GLOBAL const u32* ranks;
} Texts;

FUNCTION double text_as_number(Texts texts, u32 id) { return texts.numbers[id]; }
FUNCTION i32 compare_texts(Texts texts, u32 a, u32 b) {
  return (i32)(texts.ranks[a] - texts.ranks[b]);
}
#else
class TextPool;
using Texts = TextPool*;

double text_as_number(Texts texts, u32 id);
i32 compare_texts(Texts texts, u32 a, u32 b);
#endif

FUNCTION double make_cell(u32 type, u32 content) { return double_of((u64)type << 48 | content); }
FUNCTION u32 type_of(double cell) { return (u32)(bits_of(cell) >> 48); }
FUNCTION u32 content_of(double cell) { return (u32)bits_of(cell); }

FUNCTION double blank() { return make_cell(TYPE_BLANK, 0); }
FUNCTION double logical(bool truth) { return make_cell(TYPE_LOGICAL, truth); }
FUNCTION double error(u32 kind) { return make_cell(TYPE_ERROR, kind); }

// Tested on the bits, which leaves a GPU's floating-point units to the real work.
FUNCTION bool is_number(double cell) { return (u32)(bits_of(cell) >> 32) << 1 < 0xFFE00000U; }
FUNCTION bool is_blank(double cell) { return type_of(cell) == TYPE_BLANK; }
FUNCTION bool is_logical(double cell) { return type_of(cell) == TYPE_LOGICAL; }
FUNCTION bool is_text(double cell) { return type_of(cell) == TYPE_TEXT; }
FUNCTION bool is_error(double cell) { return type_of(cell) == TYPE_ERROR; }

// What arithmetic sees in a cell: a number or an error.
FUNCTION double to_number(Texts texts, double cell) {
  if (is_number(cell) || is_error(cell)) return cell;
  return is_text(cell) ? text_as_number(texts, content_of(cell)) : (double)content_of(cell);
}

// What a condition sees in a cell: a logical or an error.
FUNCTION double to_logical(double cell) {
  if (is_number(cell)) return logical(cell != 0);
  if (is_text(cell)) return error(ERROR_VALUE);
  return is_blank(cell) ? logical(false) : cell;
}

// The cell for the result of a numeric function, which may be an error, an infinity or a NaN.
FUNCTION double checked(double result) {
  return is_number(result) || is_error(result) ? result : error(ERROR_NUM);
}

// What a formula's cell holds: never a blank or a negative zero.
FUNCTION double stored(double result) { return is_blank(result) || result == 0 ? 0.0 : result; }

// A column's cells from the first row of results on, which has the index 0.
typedef struct {
  GLOBAL const double* cells;
  i64 length;
  double header;  // At the index -1.
} ColumnView;

FUNCTION ColumnView view_of(GLOBAL const double* cells, i64 length, double header) {
  const ColumnView view = {cells, length, header};
  return view;
}

FUNCTION double cell_at(ColumnView column, i64 index) {
  if (index < 0) return column.header;
  return index < column.length ? column.cells[index] : blank();
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
