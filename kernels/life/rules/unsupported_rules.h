#pragma once

#include <optional>
#include <string>
#include <string_view>

// Recognises the rules of Golly and LifeViewer that Quern cannot step, so that a refusal can name
// them.
namespace quern::life {

// For text that is no rule of ours: a sentence that says what it is instead, unless it only looks
// like a slip in one of ours.
std::optional<std::string> DescribeUnsupportedRule(std::string_view text);

}  // namespace quern::life
