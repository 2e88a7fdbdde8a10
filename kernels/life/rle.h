#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/life/board.h"

namespace quern::life {

inline constexpr size_t kMaxRleBytes = size_t{1} << 30;

// Reads a run-length encoded pattern. `rule` replaces the file's, but keeps the file's grid if it
// has none. On a grid the pattern is centred unless the file gives its position; otherwise its
// corner is at the origin.
absl::StatusOr<Board> ReadRle(std::string_view file,
                              const std::optional<Rule>& rule = std::nullopt);

// With the position and the generation in a #CXRLE line, as Golly writes them.
absl::StatusOr<std::string> WriteRle(const Board& board);

}  // namespace quern::life
