#pragma once

// Wraps functions with ordinary parameter lists in the uniform signatures that Function holds. Each
// adapter takes the function twice: as a template argument to call, and as a value from which to
// deduce its parameters.

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kernels/formula/functions/function.h"

namespace quern::formula {

// Converts each argument to a number, and returns the first error if there is one.
template <auto kFunction, typename... Numbers>
auto OverNumbers(double (* /*signature*/)(Numbers...)) {
  return +[](Texts texts, const double* cells) {
    std::array<double, sizeof...(Numbers)> numbers{};
    for (size_t i = 0; i != numbers.size(); ++i) {
      numbers[i] = to_number(texts, cells[i]);
      if (is_error(numbers[i])) return numbers[i];
    }
    return checked(std::apply(kFunction, numbers));
  };
}

// Passes cells as they are. With `kPassesErrors`, the first error among them is the result instead.
template <auto kFunction, bool kPassesErrors, typename... Cells>
auto OverCells(double (* /*signature*/)(Texts, Cells...)) {
  return +[](Texts texts, const double* cells) {
    std::array<double, sizeof...(Cells)> copies{};
    for (size_t i = 0; i < copies.size(); ++i) {
      if (kPassesErrors && is_error(cells[i])) return cells[i];
      copies[i] = cells[i];
    }
    return std::apply([&](auto... each) { return kFunction(texts, each...); }, copies);
  };
}

template <typename T>
T Unpack(const SeriesArgument& argument) {
  if constexpr (std::is_same_v<T, ColumnRange>) {
    return argument.range;
  } else {
    return argument.number;
  }
}

// Passes each argument as the number or the range that its parameter is declared as.
template <auto kFunction, typename... Types>
auto OverSeries(double (* /*signature*/)(Types...)) {
  return +[](const SeriesArgument* arguments) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return checked(kFunction(Unpack<Types>(arguments[kIndex])...));
    }(std::index_sequence_for<Types...>());
  };
}

}  // namespace quern::formula
