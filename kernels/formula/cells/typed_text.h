#pragma once

#include <optional>
#include <string_view>

// The numbers that a spreadsheet sees in what people type.
namespace quern::formula {

struct Readings {
  std::optional<double> american;  // With a decimal point, or the month before the day.
  std::optional<double> european;  // With a decimal comma, or the day before the month.

  bool Any() const { return american || european; }

  // The value, if there is just one.
  std::optional<double> Only() const {
    if (!american) return european;
    return !european || european == american ? american : std::nullopt;
  }
};

// Plain numbers, and such as 1,234.5, 1 234,5, 12%, $5, (5) and 5-.
Readings ReadNumber(std::string_view text);

// A date with a four-digit year, such as 2024-02-29, 29.2.2024, 2/29/2024 or 29 Feb 2024, as its
// serial number.
// It may have a time after it.
Readings ReadDate(std::string_view text);

// A time such as 13:05, 1:05:30.5 or 1:05 PM, in days.
std::optional<double> ReadTime(std::string_view text);

// What arithmetic makes of a text: a number with a decimal point, a date or a time.
std::optional<double> NumberSpelt(std::string_view text);

}  // namespace quern::formula
