#include "base/testing.h"
#include "tests/fuzz/target.h"

namespace quern::fuzz {
namespace {

// Otherwise the fuzzer would spend its time on the first error.
TEST(FuzzSeeds, AreAccepted) {
  for (const Target& target : AllTargets()) {
    EXPECT_FALSE(target.seeds.empty()) << target.name;
    for (const std::string& seed : target.seeds) {
      EXPECT_EQ(target.parse(seed), absl::OkStatus()) << target.name << ": " << seed;
    }
  }
}

}  // namespace
}  // namespace quern::fuzz
