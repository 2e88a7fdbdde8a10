// Checks and transforms that the options of several commands share.

#pragma once

#include <CLI/CLI.hpp>
#include <string_view>
#include <vector>

namespace quern::cli {

// For Option::transform, on an integer option that counts something. It lets the option take
// 63,728,127, 10**6, 1e3 and all else that a request's large integers do.
CLI::Validator AsCount();
// The same for a real number, such as a rate.
CLI::Validator AsCountOrFraction();

// CheckExtension, for Option::check on the path of an output. The views must outlive the option.
CLI::Validator HasExtension(std::string_view contents, std::vector<std::string_view> extensions);

}  // namespace quern::cli
