#include "kernels/likelihood/engine.h"

#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "backends/testing.h"
#include "kernels/likelihood/formats/trees.h"
#include "kernels/likelihood/model/model_string.h"
#include "kernels/testing.h"
#include "tests/reference/likelihood.h"

namespace quern::likelihood {
namespace {

using reference::RandomSequences;
using reference::RandomTree;

constexpr const char* kGtr = "GTR{1.3,4.1,0.7,0.9,5.2}+F{0.3,0.2,0.15,0.35}";

Request MakeRequest(std::span<const Sequence> sequences, std::string_view model,
                    std::vector<Tree> trees) {
  Request request{.alignment = Unwrap(Alignment::Compress(sequences)), .include_sites = true};
  request.model = Unwrap(ParseModel(model, request.alignment->empirical_frequencies));
  request.trees = std::move(trees);
  return request;
}

std::vector<TreeLikelihood> Compute(Device& device, const Request& request) {
  return Unwrap(RunAlone(Engine(device).Compute(request)));
}

testing::Matcher<double> IsCloseTo(double expected) {
  return testing::DoubleNear(expected, std::isinf(expected) ? 0 : 1e-11 * (1 + std::abs(expected)));
}

void ExpectTheReferenceValues(std::span<const Sequence> sequences, std::string_view model,
                              const std::vector<Tree>& trees) {
  const Request request = MakeRequest(sequences, model, trees);
  std::vector<std::vector<double>> expected;
  expected.reserve(trees.size());
  for (const Tree& tree : trees) {
    expected.push_back(reference::SiteLogLikelihoods(sequences, request.model, tree,
                                                     request.alignment->site_count()));
  }
  OnEveryBackEnd([&](Device& device) {
    const std::vector<TreeLikelihood> results = Compute(device, request);
    ASSERT_EQ(results.size(), trees.size());
    for (size_t tree = 0; tree < trees.size(); ++tree) {
      const std::vector<double>& sites = expected[tree];
      ASSERT_EQ(results[tree].sites.size(), sites.size());
      for (size_t site = 0; site < sites.size(); ++site) {
        ASSERT_THAT(results[tree].sites[site], IsCloseTo(sites[site]))
            << model << ", tree " << tree << ", site " << site;
      }
      ASSERT_THAT(results[tree].total, IsCloseTo(std::accumulate(sites.begin(), sites.end(), 0.0)));
    }
  });
}

Tree Star(uint32_t taxa, double length) {
  Tree tree;
  for (uint32_t taxon = 0; taxon < taxa; ++taxon) tree.nodes.push_back({0, taxon, length});
  tree.nodes.push_back({.child_count = taxa});
  return tree;
}

Tree Ladder(uint32_t taxa, double inner_length, double tip_length) {
  Tree tree{{{0, 0, tip_length}}};
  for (uint32_t taxon = 1; taxon < taxa; ++taxon) {
    tree.nodes.push_back({0, taxon, tip_length});
    tree.nodes.push_back({2, 0, inner_length});
  }
  return tree;
}

TEST(Likelihood, TwoTaxaFollowJukesAndCantorsFormula) {
  const std::vector<Sequence> pair = {{"a", "AAN"}, {"b", "AC-"}};
  const double same = 0.25 + 0.75 * std::exp(-4.0 / 3 * 0.3);
  OnEveryBackEnd([&](Device& device) {
    EXPECT_THAT(Compute(device, MakeRequest(pair, "JC", {Star(2, 0.15)}))[0].sites,
                testing::ElementsAre(IsCloseTo(std::log(same / 4)),
                                     IsCloseTo(std::log((1 - same) / 12)), IsCloseTo(0)));
  });
}

TEST(Likelihood, RandomTreesMatchTheReference) {
  struct Case {
    size_t taxa, sites, trees;
    const char* alphabet;
    const char* rates;
  };
  std::mt19937 random(1);
  for (const Case& shape : {
           Case{3, 1, 1, "ACGT", "+G4{0.5}"},
           Case{40, 129, 9, "ACGT", "+G4{0.5}"},
           Case{12, 9000, 5, "ACGT", "+G4{0.5}"},
           Case{12, 5000, 4, "ACGT-", "+G2{2}"},
           Case{7, 700, 3, "AAAAAAAAAAAACGTuRYKMSWBDHVN?", "+I{0.2}+G6{0.3}"},
           Case{25, 300, 2, "ACGT-", "+R5{0.1,0,0.2,0.3,0.3,1,0.4,2,0,9}"},
       }) {
    std::vector<Tree> trees(shape.trees);
    for (size_t i = 0; i < shape.trees; ++i) trees[i] = RandomTree(shape.taxa, 2 + i % 4, random);
    ExpectTheReferenceValues(RandomSequences(shape.taxa, shape.sites, shape.alphabet, random),
                             absl::StrCat(kGtr, shape.rates), trees);
  }
}

TEST(Likelihood, ThousandsOfTaxaDoNotUnderflow) {
  std::mt19937 random(2);
  ExpectTheReferenceValues(RandomSequences(2000, 20, "ACGT", random), "HKY{3}+G4{0.2}",
                           {RandomTree(2000, 2, random), Ladder(2000, 0.1, 0.3)});
}

// Half-way through the children, C is 10^-1000 as likely as A, and yet it wins in the end.
TEST(Likelihood, AStateSurvivesBeingFarBehindAtAPolytomy) {
  std::vector<Sequence> sequences(1000);
  for (int i = 0; i < 1000; ++i) sequences[i] = {absl::StrCat(i), i < 300 ? "AC" : "CC"};
  std::mt19937 random(3);
  ExpectTheReferenceValues(sequences, "JC+G4{5}",
                           {Star(1000, 1e-3), RandomTree(1000, 2, random), Ladder(1000, 0, 1e-3),
                            RandomTree(1000, 90, random)});
}

TEST(Likelihood, ExtremeBranchesAndModelsMatchTheReference) {
  std::mt19937 random(4);
  const std::vector<Sequence> sequences = RandomSequences(9, 50, "AAAAAAAAACT", random);
  std::vector<Tree> trees;
  for (const double length : {0.0, 1e-200, 1e-40, 1e-9, 30.0}) {
    Tree& tree = trees.emplace_back(RandomTree(9, 3, random));
    for (Tree::Node& node : tree.nodes) {
      if (random() % 2 == 0) node.length = length;
    }
  }
  ExpectTheReferenceValues(sequences, "HKY{2}+F+G4{0.02}", trees);  // G has a frequency of 0.
  ExpectTheReferenceValues(sequences, "GTR{0,2,1,1,3}+FQ+G4{9}", {RandomTree(9, 2, random)});
}

TEST(Likelihood, AnImpossibleSiteIsMinusInfinity) {
  const std::vector<Sequence> pair = {{"a", "GA"}, {"b", "GC"}};
  OnEveryBackEnd([&](Device& device) {
    const TreeLikelihood result = Compute(device, MakeRequest(pair, "JC", {Star(2, 0)}))[0];
    EXPECT_THAT(result.sites, testing::ElementsAre(IsCloseTo(std::log(0.25)), -INFINITY));
    EXPECT_EQ(result.total, -INFINITY);
  });
}

// On endless branches every tip is an independent draw from the frequencies.
TEST(Likelihood, ALadderOfAHundredThousandTaxaNeedsNoRecursion) {
  constexpr int kTaxa = 100'000;
  std::mt19937 random(5);
  Request request = MakeRequest(RandomSequences(kTaxa, 1, "ACGT", random), "JC", {});
  std::string newick = std::string(kTaxa - 1, '(') + "t0:1e300";
  for (int i = 1; i < kTaxa; ++i) absl::StrAppend(&newick, ",t", i, ":1e300):1");
  request.trees = Unwrap(ReadTrees(newick, request.alignment->taxa));
  OnEveryBackEnd([&](Device& device) {
    EXPECT_THAT(Compute(device, request)[0].total, IsCloseTo(kTaxa * std::log(0.25)));
  });
}

TEST(Likelihood, SlicingDoesNotChangeABit) {
  std::mt19937 random(6);
  const Request request = MakeRequest(RandomSequences(300, 6000, "ACGT", random), "JC+G4{1}",
                                      {RandomTree(300, 2, random)});
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device);  // Its slices start short and then grow.
    const TreeLikelihood first = Unwrap(RunAlone(engine.Compute(request)))[0];
    const TreeLikelihood second = Unwrap(RunAlone(engine.Compute(request)))[0];
    EXPECT_EQ(first.total, second.total);
    EXPECT_EQ(first.sites, second.sites);
  });
}

TEST(Alignment, CompressesPatternsAndNamesBadInput) {
  const auto alignment = Unwrap(Alignment::Read(">a\nAaCN-t\n>b\nGgC?nU"));
  EXPECT_THAT(alignment->pattern_of_site, testing::ElementsAre(0, 0, 1, 2, 2, 3));
  EXPECT_THAT(Alignment::Read(">a\nAC\n>b\nAE"), IsInvalid("taxon \"b\" has \"E\" at site 2"));
  EXPECT_THAT(Alignment::Read(">a\nAC\n>b\nA"), IsInvalid("\"b\" has 1 sites, but \"a\" has 2"));
  EXPECT_THAT(Alignment::Read(">a\nAC"), IsInvalid("from 2 to"));
}

TEST(Likelihood, RestartsFromAStoredAlignmentChangeNoBit) {
  std::mt19937 random(9);
  Request request = MakeRequest(RandomSequences(9, 700, "ACGTRYSWKMBDHVN-", random), "F81+F", {});
  // Trees that need logarithms never share a slice with those that do not.
  for (int i = 0; i < 6; ++i)
    request.trees.push_back(i % 2 ? Star(9, 1e-300) : Star(9, 0.1 * i + 1));
  Request stored = request;
  stored.alignment = Unwrap(Unarchive(
      Archive([&](ArchiveWriter& to) { return request.alignment->Save(to); }), Alignment::Load));
  EXPECT_EQ(stored.alignment->empirical_frequencies, request.alignment->empirical_frequencies);
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device);
    int restarts = 0;
    const auto results = RunWithRestarts([&] { return engine.Compute(stored); }, 1, restarts);
    const std::vector<TreeLikelihood> expected = Compute(device, request);
    for (size_t tree = 0; tree < expected.size(); ++tree) {
      EXPECT_EQ(results.at(tree).total, expected[tree].total);
      EXPECT_EQ(results.at(tree).sites, expected[tree].sites);
    }
    EXPECT_GT(restarts, 0);
  });
}

}  // namespace
}  // namespace quern::likelihood
