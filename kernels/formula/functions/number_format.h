#pragma once

#include <optional>
#include <string>
#include <string_view>

// Excel's format codes in American English, such as "#,##0.00;(0.00)", "# ?/?" and "yyyy-mm-dd".
// There is no result if the code is malformed, or if a date is out of range.
namespace quern::formula {

// `epoch` is as in TextPool.
std::optional<std::string> ShowNumber(double number, std::string_view code, int epoch = 0);
std::optional<std::string> ShowText(std::string_view text, std::string_view code);

}  // namespace quern::formula
