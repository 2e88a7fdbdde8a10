// The parsers that the fuzzer runs, each with its seed inputs.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace quern::fuzz {

// A parser, with whatever must hold of all that it accepts.
struct Target {
  std::string_view name;
  absl::Status (*parse)(std::string_view input);
  std::vector<std::string> seeds;  // It accepts each of these.
};

std::vector<Target> LikelihoodTargets();
std::vector<Target> FormulaTargets();
std::vector<Target> WorkbookTargets();
std::vector<Target> OtherTargets();

inline std::vector<Target> AllTargets() {
  std::vector<Target> all;
  for (const auto group : {LikelihoodTargets, FormulaTargets, WorkbookTargets, OtherTargets}) {
    for (Target& target : group()) all.push_back(std::move(target));
  }
  return all;
}

inline void Require(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u does not hold\n", place.file_name(), place.line());
  std::abort();
}

}  // namespace quern::fuzz
