#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/likelihood/formats/assumptions.h"
#include "kernels/likelihood/formats/partitions.h"
#include "kernels/likelihood/tree.h"

// Which columns and taxa a likelihood is of, and warnings of those that it leaves out.
namespace quern::likelihood {

// For a request that names no partitions: all columns, or those of each type in a mixed matrix.
std::vector<PartitionEntry> DefaultPartitions(const Assumptions& assumptions, size_t column_count);

// Takes the excluded columns out of the partitions, and drops the partitions that had no others.
absl::Status RemoveExcluded(const Assumptions& assumptions, std::vector<PartitionEntry>& partitions,
                            std::vector<std::string>& warnings);

void WarnOfColumnsInNoPartition(const Assumptions& assumptions, size_t column_count,
                                const std::vector<PartitionEntry>& partitions,
                                std::vector<std::string>& warnings);

void WarnOfDeletedTaxa(const Taxa& taxa, std::vector<std::string>& warnings);

// Whether the columns that are left make codons in the frame that the file gives, with one weight
// each.
absl::Status CheckCodons(const Assumptions& assumptions, const Columns& columns);

}  // namespace quern::likelihood
