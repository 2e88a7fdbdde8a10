#pragma once

// Reads and writes pattern files, compatibly with Golly.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/life/board/board.h"

namespace quern::life {

// Reads RLE, plaintext, Life 1.05, Life 1.06 or macrocell, whichever the contents are. Unless
// `rule` is empty it replaces the file's, as OverrideRule says. docs/life.md says where the cells
// go. `warnings` is set to what was left out of the file, or deserves a second look.
absl::StatusOr<Board> ReadPattern(std::string_view file, std::string_view rule = "",
                                  std::vector<std::string>* warnings = nullptr);

// All three keep the rule, the position and the generation. In plaintext those are comments.
absl::StatusOr<std::string> WriteRle(const Board& board);
absl::StatusOr<std::string> WritePlaintext(const Board& board);
absl::StatusOr<std::string> WriteMacrocell(const Board& board);

absl::Status CheckPlaintextSupports(const Rule& rule);

}  // namespace quern::life
