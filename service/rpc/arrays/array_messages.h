// Converts between the messages that hold arrays and the array engine's types.

#pragma once

#include <algorithm>
#include <array>

#include "kernels/arrays/elements/array.h"
#include "quern/v1/arrays.pb.h"
#include "service/resources.h"

namespace quern::service {

// These are also the columns that formulas read and write.
inline constexpr Collection<arrays::Array> kArrays{"arrays"};

// Indexed by the engine's element type.
inline constexpr std::array kElementTypes = {v1::ELEMENT_TYPE_I32, v1::ELEMENT_TYPE_U32,
                                             v1::ELEMENT_TYPE_F32, v1::ELEMENT_TYPE_I64,
                                             v1::ELEMENT_TYPE_U64, v1::ELEMENT_TYPE_F64};

// Returns the engine's element type, and checks that `bytes` are a whole array of it.
absl::StatusOr<int> ReadElementType(v1::ElementType type, int64_t bytes, std::string_view subject);

// From its handle, or from whichever field holds its elements.
absl::StatusOr<arrays::Array> ReadArray(const v1::Array& array, Resources& resources);

// Into `data` if `is_packed`, and otherwise into `numbers` or `integers`.
absl::Status WriteElements(const arrays::Array& array, bool is_packed, v1::Array& message);

}  // namespace quern::service
