#include "kernels/likelihood/scheme.h"

#include "base/testing.h"

namespace quern::likelihood {
namespace {

using testing::ElementsAre;

absl::StatusOr<std::shared_ptr<const Scheme>> Create(
    const Scheme::Options& options, std::string_view file = ">a\nAAATGAEV05\n>b\nACATGGQL12") {
  return Scheme::Create(Unwrap(Alignment::Read(file)), options);
}

// Each partition's matrix and number of states.
std::vector<std::string> Models(const Scheme::Options& options) {
  std::vector<std::string> models;
  const auto scheme = Unwrap(Create(options));
  for (const Partition& partition : scheme->partitions) {
    models.push_back(partition.spec.components[0].family->name + " " +
                     std::to_string(partition.model->states()));
  }
  return models;
}

TEST(Scheme, TypesOfDataTakeTheRequestsModelIfItSuits) {
  const char* const file = "DNA, a = 1-6\nAA, b = 7\nWAGF, c = 8\nBIN, d = 9\nMULTI, e = 10";
  EXPECT_THAT(Models({"", file}), ElementsAre("GTR 4", "LG 20", "WAG 20", "GTR2 2", "MK 6"));
  EXPECT_THAT(Models({"HKY", file}), ElementsAre("HKY 4", "LG 20", "WAG 20", "GTR2 2", "MK 6"));
  EXPECT_THAT(Models({"MG", "CODON2, a = 1-6"}), ElementsAre("MG 60"));
  EXPECT_THAT(
      Models({"JC", "#nexus begin sets; charset a=1; charset b=2; charpartition p=one:a,F81:b;"}),
      ElementsAre("JC 4", "F81 4"));
}

TEST(Scheme, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(Create({}), IsInvalid("model: none is given"));
  EXPECT_THAT(Create({"", "JC, a = 1\nGRT+G, b = 2"}), IsInvalid("(in partition \"b\")"));
  EXPECT_THAT(Create({"", "JC+ASC, a = 2-3"}), IsInvalid("column 3 does not vary"));
  EXPECT_THAT(Create({"LG"}, ">a\n" + std::string(60, 'A') + "\n>b\n" + std::string(60, 'T')),
              IsInvalid("the sequences are DNA"));
  EXPECT_THAT(Create({.partition_file = "#nexus begin sets; charpartition p=JC:1{2},JC:2;",
                      .linkage = Linkage::kProportional}),
              IsInvalid("\"2\" has no rate"));
}

}  // namespace
}  // namespace quern::likelihood
