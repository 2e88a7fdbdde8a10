#pragma once

#include <algorithm>
#include <array>

#include "kernels/arrays/elements/array.h"
#include "quern/v1/data.pb.h"
#include "service/collection.h"

namespace quern::service {

// These are also the columns that formulas read and write.
inline constexpr Collection<arrays::Array> kArrays{"arrays"};

// By the engine's types.
inline constexpr std::array kElementTypes = {v1::ELEMENT_TYPE_I32, v1::ELEMENT_TYPE_U32,
                                             v1::ELEMENT_TYPE_F32, v1::ELEMENT_TYPE_I64,
                                             v1::ELEMENT_TYPE_U64, v1::ELEMENT_TYPE_F64};

// Also checks that so many bytes make an array of the type.
absl::StatusOr<int> ReadElementType(v1::ElementType type, int64_t bytes, std::string_view subject);

}  // namespace quern::service
