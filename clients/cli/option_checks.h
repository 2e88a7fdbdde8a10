#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

// Checks and transforms that the options of several commands share.
namespace quern::cli {

// For Option::transform, on an integer option that counts something. It lets the option take
// 63,728,127, 10**6, 1e3 and all else that a request's large integers do.
CLI::Validator AsCount();
// The same for a real number, such as a rate.
CLI::Validator AsCountOrFraction();

// In lower case, without its dot. Empty if there is none, as for "-" and "/dev/stdout".
std::string ExtensionOf(const std::string& path);

// For Option::check, on the path of an output. It refuses any extension but these.
CLI::Validator HasExtension(std::vector<std::string> extensions);

}  // namespace quern::cli
