#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/likelihood/data/alphabet.h"
#include "kernels/likelihood/formats/matrix_file.h"

namespace quern::likelihood {

// Published values are rounded, so shares may miss 1 by this much before they are normalised.
inline constexpr double kSumTolerance = 0.01;

// A user's own, by name.
using Matrices = std::map<std::string, MatrixFile, std::less<>>;

// Rate matrices that differ only in their parameters and frequencies, such as all of HKY.
struct Family {
  // Its rate is the constant, times the parameters named, times what `target` says.
  struct Change {
    uint8_t from;
    uint8_t to;
    double constant = 1;
    std::array<uint16_t, 2> parameters{};  // From 1; 0 for none.
  };

  enum class Target : uint8_t {
    kState,    // The new state's frequency.
    kBase,     // That of the codon's new base.
    kNothing,  // The process need not be reversible.
  };

  // What kind of data the name is for; nothing if it is unknown. A user's name comes first.
  static std::optional<DataKind> KindOf(std::string_view name, const Matrices& matrices);

  // How many states the name is for, as in MULTI5_MK; 0 if the data decide.
  static size_t StateCountOf(std::string_view name, const Matrices& matrices);

  // The alphabet is of the name's kind. The error only states the problem.
  static absl::StatusOr<std::shared_ptr<const Family>> Find(std::string_view name,
                                                            const Alphabet& alphabet,
                                                            const Matrices& matrices);

  std::string name;
  Alphabet alphabet;
  std::vector<Change> changes;
  Target target = Target::kState;
  // Where a fit starts.
  std::vector<double> typical_parameters;
  // Whether the last parameter may be left out, and is then 1.
  bool has_reference_parameter = false;
  // For DNA without one, the parameter of each class of equal rates, in the order of AC, AG, AT,
  // CG, CT and GT.
  std::vector<uint8_t> rate_classes;
  // The frequencies that its name implies: these, or else those of a modifier such as "FQ".
  std::vector<double> frequencies;
  std::string_view frequency_modifier;
};

}  // namespace quern::likelihood
