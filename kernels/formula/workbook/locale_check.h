#pragma once

// Finds the results of a workbook that depend on the locale in which text is read.
//
// A file does not record its author's locale, and Quern reads text as American English. So a
// British VALUE("2/3/2023") would silently move from March to February. To catch that, the formulas
// that can see text are computed again in other locales and compared with the stored values.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/formula/workbook/raw_workbook.h"

namespace quern::formula {

// Takes a recalculated grid, and looks at the cells whose new value differs both from the stored
// one and from that in another locale. If any stored value is the other locale's, it omits them
// all, so they keep their values. If the stored values fit neither locale, they are stale: the new
// values stand, and a warning names them.
absl::Status CheckLocale(const RawWorkbook& raw, Grid& grid, std::vector<std::string>& warnings);

}  // namespace quern::formula
