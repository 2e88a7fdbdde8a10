#pragma once

// The text functions, which run only on the host. The caller has checked that no argument is an
// error. Lengths and positions count UTF-16 units, as in Excel.

#include <string_view>

#include "kernels/formula/cells/cell.h"

namespace quern::formula {

double op_concatenate(Texts texts, double a, double b);
double fn_len(Texts texts, double text);
double fn_left(Texts texts, double text, double count);
double fn_right(Texts texts, double text, double count);
double fn_mid(Texts texts, double text, double start, double count);
double fn_upper(Texts texts, double text);
double fn_lower(Texts texts, double text);
double fn_trim(Texts texts, double text);
double fn_exact(Texts texts, double a, double b);
double fn_find(Texts texts, double part, double text, double start);
double fn_search(Texts texts, double pattern, double text, double start);
// Replaces every occurrence if `occurrence` is blank.
double fn_substitute(Texts texts, double text, double old_part, double new_part, double occurrence);
double fn_text(Texts texts, double value, double format);

// The cell for a text that a function has built, or #VALUE! if it is longer than Excel allows.
double BuiltText(Texts texts, std::string_view text);

}  // namespace quern::formula
