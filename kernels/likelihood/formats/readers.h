#pragma once

// The reader of each alignment format. Callers outside this folder use sequences.h.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/likelihood/formats/sequences.h"

namespace quern::likelihood {

// Each expects the scanner at the first character of its format.
absl::StatusOr<std::vector<Sequence>> ReadFasta(Scanner in);
absl::StatusOr<std::vector<Sequence>> ReadPhylip(Scanner in);
absl::StatusOr<SequenceFile> ReadNexus(Scanner in);
absl::StatusOr<std::vector<Sequence>> ReadClustal(Scanner in);
absl::StatusOr<std::vector<Sequence>> ReadStockholm(Scanner in);

// Many aligners write Clustal's format, each under its own name.
bool IsClustalHeader(std::string_view line);

void AppendWithoutWhitespace(std::string_view text, std::string& characters);

}  // namespace quern::likelihood
