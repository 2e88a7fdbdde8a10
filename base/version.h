// The release that this source is.

#pragma once

#include <string_view>

namespace quern {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace quern
