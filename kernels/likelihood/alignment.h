#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/resident_data.h"
#include "kernels/likelihood/dna.h"
#include "kernels/likelihood/formats/sequences.h"
#include "kernels/likelihood/tree.h"

namespace quern::likelihood {

// A DNA alignment as its distinct columns, called patterns. The arrays that kernels read are padded
// to whole tiles with patterns of weight 0.
struct Alignment {
  static constexpr size_t kMaxTaxa = 1'000'000;
  static constexpr size_t kMaxSites = 1'000'000'000;

  static absl::StatusOr<std::shared_ptr<const Alignment>> Read(std::string_view file);
  static absl::StatusOr<std::shared_ptr<const Alignment>> Compress(
      std::span<const Sequence> sequences);

  static absl::StatusOr<std::shared_ptr<const Alignment>> Load(ArchiveReader& archive);
  absl::Status Save(ArchiveWriter& archive) const;

  size_t site_count() const { return pattern_of_site.size(); }

  Taxa taxa;
  std::vector<uint32_t> pattern_of_site;
  size_t pattern_count;
  size_t padded_patterns;
  uint32_t code_count;  // Every code is below this.
  Frequencies empirical_frequencies;

  ResidentData codes;          // u8 [taxon][pattern]; see pruning.h.
  ResidentData weights;        // u32 [pattern]: how many sites have it.
  ResidentData common_states;  // StateSet [pattern]: the bases that every taxon allows.
};

}  // namespace quern::likelihood
