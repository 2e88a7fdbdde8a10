#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/scanner.h"
#include "kernels/likelihood/formats/assumptions.h"
#include "kernels/likelihood/formats/nexus_sets.h"

// The commands of a NEXUS file that choose, weight and group its characters and taxa. They are
// collected first and interpreted once the matrix is known, which may be in another file.
namespace quern::likelihood {

struct NexusCommand {
  std::string block;
  std::string name;
  Scanner in;  // After the name.
  size_t end;
};

// Moves past any command, and keeps it if it is of that kind.
absl::Status CollectCommand(Scanner& in, std::string_view block, std::string_view command,
                            std::vector<NexusCommand>& commands);

absl::StatusOr<NexusSets> ReadCharacterSets(std::span<const NexusCommand> commands,
                                            size_t column_count);

// `taxa` are the names in the order of their numbers.
absl::StatusOr<Assumptions> ReadAssumptions(std::span<const NexusCommand> commands,
                                            NexusSets& character_sets, size_t column_count,
                                            std::span<const std::string> taxa);

// Whether the command starts a search or a sampler in MrBayes or PAUP.
bool IsAnalysis(std::string_view command);

// Nothing is declared by a word that is not known.
DataType DataTypeCalled(std::string_view word);

}  // namespace quern::likelihood
