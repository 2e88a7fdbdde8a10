#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace quern::likelihood {

// The bases that a character allows: A is bit 0, then C, G and T.
using StateSet = uint8_t;

// One number for each of A, C, G and T.
using Frequencies = std::array<double, 4>;

inline constexpr StateSet kAllStates = 0b1111;

// The IUPAC symbol of each set.
inline constexpr std::string_view kSymbols = " ACMGRSVTWYHKDBN";

constexpr char SymbolOf(StateSet states) { return kSymbols[states]; }

// 0 for a character that is not DNA.
constexpr StateSet StatesOf(char symbol) {
  if (symbol >= 'a' && symbol <= 'z') symbol = static_cast<char>(symbol - 'a' + 'A');
  if (symbol == 'U') symbol = 'T';
  if (std::string_view("-?X~").find(symbol) != std::string_view::npos) return kAllStates;
  const size_t states = kSymbols.find(symbol);
  return states == std::string_view::npos ? 0 : static_cast<StateSet>(states);
}

}  // namespace quern::likelihood
