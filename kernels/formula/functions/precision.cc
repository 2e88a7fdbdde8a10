#include "kernels/formula/functions/precision.h"

#include <algorithm>

namespace quern::formula {
namespace {

Precision::Rule RuleOf(format_code::Section& section) {
  const format_code::Tokens tokens = section.tokens;
  if (section.is_date() || CountDigits(tokens) == 0) return {section.condition};
  if (const auto fraction = format_code::FractionLayout::Of(tokens)) {
    if (fraction->fixed_denominator != 0)
      return {section.condition, DISPLAY_PARTS, fraction->fixed_denominator};
    return {section.condition, DISPLAY_FRACTION, fraction->largest_denominator()};
  }
  const auto layout = format_code::DecimalLayout::Of(tokens);
  const int width = CountDigits(layout.whole), places = CountDigits(layout.decimals);
  if (layout.exponent.empty()) return {section.condition, DISPLAY_DECIMALS, places + layout.scale};
  return {section.condition, DISPLAY_SCIENTIFIC, places - (width == 0), std::max(1, width)};
}

}  // namespace

Precision Precision::Of(std::string_view code) {
  Precision precision;
  if (auto sections = format_code::ReadNumberSections(code)) {
    for (format_code::Section& section : *sections) precision.rules.push_back(RuleOf(section));
  }
  return precision;
}

bool Precision::rounds() const {
  return std::ranges::any_of(rules, [](const Rule& rule) { return rule.style != DISPLAY_ALL; });
}

double Precision::Round(double cell) const {
  if (!is_number(cell)) return cell;
  for (const Rule& rule : rules) {
    if (rule.condition.Admits(cell))
      return stored(checked(fn_displayed(cell, rule.style, rule.size, rule.step)));
  }
  return cell;
}

}  // namespace quern::formula
