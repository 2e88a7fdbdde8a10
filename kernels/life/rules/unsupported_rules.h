#pragma once

// Recognises the rules of Golly and LifeViewer that Quern cannot step, so that an error can name
// them.

#include <optional>
#include <string>
#include <string_view>

namespace quern::life {

// For text that does not parse: a sentence that says what kind of rule it is. Nothing if it looks
// like a supported rule with a typing mistake.
std::optional<std::string> DescribeUnsupportedRule(std::string_view text);

}  // namespace quern::life
