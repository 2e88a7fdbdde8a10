#pragma once

#include <optional>
#include <string_view>

// The dates, times and durations that workbooks store as text.
namespace quern::formula {

// Reads such as 2024-02-29 or 1850-01-01T13:05:00.5+01:00, in days since the one that is `epoch`
// days after 30 December 1899. Earlier dates are negative. A time with a zone is converted to UTC.
std::optional<double> ReadIsoDate(std::string_view text, int epoch = 0);

// In days. Reads a time such as 13:05:00, or a duration such as PT36H or -P1DT0.5S. Years and
// months have no one length, so only 0 of them are taken.
std::optional<double> ReadIsoTime(std::string_view text);

}  // namespace quern::formula
