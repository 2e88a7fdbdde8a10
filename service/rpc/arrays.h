#pragma once

#include "kernels/formula/table/table.h"
#include "service/collection.h"

namespace quern::service {

// Uploaded arrays are the same columns that formulas read and write.
inline constexpr Collection<formula::Column> kArrays{"arrays"};

}  // namespace quern::service
