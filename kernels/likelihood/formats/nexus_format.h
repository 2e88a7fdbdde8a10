#pragma once

// How a NEXUS matrix is written, according to its DIMENSIONS and FORMAT commands.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "base/scanner.h"
#include "kernels/likelihood/formats/sequences.h"
#include "kernels/likelihood/formats/tokens.h"

namespace quern::likelihood {

struct NexusFormat {
  // Reads either command, without moving past it.
  absl::Status Read(Scanner in);

  size_t taxon_count = 0;
  size_t column_count = 0;
  bool is_interleaved = false;
  bool is_transposed = false;
  bool has_labels = true;
  bool is_molecular = false;
  bool respects_case = false;
  std::string symbols;
  std::string unknown_symbols;
  char match_symbol = '\0';
  std::vector<Setting> equates;
  std::vector<std::string> unknown_settings;
};

// Turns the cells of a matrix into one character each.
class CellReader {
 public:
  // `in` is only used to locate errors.
  static absl::StatusOr<CellReader> Create(const NexusFormat& format, const Scanner& in);

  // The cell that this one symbol stands for, or '\0' if Read is needed.
  char CellOf(char symbol) const { return cells_[static_cast<unsigned char>(symbol)]; }
  // A symbol, or a set such as {AG} or (0 2).
  absl::StatusOr<char> Read(Scanner& in);

  Notation TakeNotation() { return std::move(notation_); }

 private:
  void Define(char symbol, char cell);
  absl::Status ReadEquates(std::string_view text);

  std::array<char, 256> cells_{};
  Notation notation_;
};

}  // namespace quern::likelihood
