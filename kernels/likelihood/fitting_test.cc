#include "kernels/likelihood/formats/trees.h"
#include "kernels/likelihood/testing.h"

namespace quern::likelihood {
namespace {

// Of their sites, this many are the same, transitions and transversions.
std::vector<Sequence> Pair(size_t same, size_t transitions, size_t transversions) {
  return {{"a", std::string(same + transitions + transversions, 'A')},
          {"b", std::string(same, 'A') + std::string(transitions, 'G') +
                    std::string(transversions, 'C')}};
}

double LengthOf(const Request& request, const std::string& newick) {
  const Tree tree = Unwrap(ReadTrees(newick, request.scheme->alignment->taxa()))[0];
  return tree.nodes[0].length + tree.nodes[1].length;
}

double JukesCantorDistance(double differing) { return -0.75 * std::log(1 - differing * 4 / 3); }

TEST(Fitting, FindsKimurasDistanceAndRatio) {
  const double p = 0.2, q = 0.1;
  const double fast = -std::log(1 - 2 * p - q) / 2, slow = -std::log(1 - 2 * q) / 4;
  for (const double start : {0.0, 0.1, 5000.0}) {
    Request request = MakeRequest(Pair(700, 200, 100), {"K80"}, {Star(2, start)});
    request.fits_lengths = true;
    OnEveryBackEnd([&](Device& device) {
      const Result result = Compute(device, request)[0];
      const PartitionResult& part = result.partitions[0];
      const ModelSpec spec = request.scheme->partitions[0].spec.At(part.coordinates);
      EXPECT_TRUE(result.converged);
      EXPECT_NEAR(LengthOf(request, part.tree), fast + slow, 1e-6);
      EXPECT_NEAR(spec.components[0].parameters.numbers[0], (fast - slow) / slow, 1e-4);
    });
  }
}

TEST(Fitting, EachLinkageFindsItsDistances) {
  std::vector<Sequence> pair = Pair(90, 10, 0);
  for (const int taxon : {0, 1}) pair[taxon].characters += Pair(150, 50, 100)[taxon].characters;
  const double near = JukesCantorDistance(0.1), far = JukesCantorDistance(0.5);
  OnEveryBackEnd([&](Device& device) {
    for (const auto [linkage, first, second] :
         {std::tuple(Linkage::kShared, JukesCantorDistance(0.4), JukesCantorDistance(0.4)),
          {Linkage::kProportional, near, far},
          {Linkage::kSeparate, near, far}}) {
      Request request = MakeRequest(
          pair, {.partition_file = "JC, a = 1-100\nJC, b = 101-400", .linkage = linkage},
          {Star(2, 1)});
      request.fits_lengths = true;
      const std::vector<PartitionResult> parts = Compute(device, request)[0].partitions;
      EXPECT_NEAR(parts[0].rate * LengthOf(request, parts[0].tree), first, 1e-5);
      EXPECT_NEAR(parts[1].rate * LengthOf(request, parts[linkage == Linkage::kSeparate].tree),
                  second, 1e-5);
      EXPECT_NEAR(parts[0].rate + 3 * parts[1].rate, 4, 1e-12);
    }
  });
}

// Each taxon is a copy of the one before, with changes that favour some sites and transitions.
std::vector<Sequence> Lineage(size_t taxa, size_t sites, std::mt19937& random) {
  std::vector<Sequence> sequences = reference::RandomSequences(taxa, sites, "AACGTT", random);
  for (size_t taxon = 1; taxon < taxa; ++taxon) {
    for (size_t site = 0; site < sites; ++site) {
      if (random() % 400 >= (site % 4) * (site % 4) * 20) {
        sequences[taxon].characters[site] = sequences[taxon - 1].characters[site];
      }
    }
  }
  return sequences;
}

TEST(Fitting, EndsWhereNoSmallChangeGainsAndSurvivesRestarts) {
  std::mt19937 random(1);
  const std::vector<Sequence> sequences = Lineage(7, 400, random);
  Request request = MakeRequest(sequences, {"TN+FO+I+G4"}, {Caterpillar(7, 0.1, 0.1), Star(7, 1)},
                                {.gradient = true});
  request.fits_lengths = true;
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device);
    int restarts = 0;
    const std::vector<Result> results =
        RunWithRestarts([&] { return engine.Compute(request); }, 3, restarts);
    EXPECT_GT(restarts, 2);
    EXPECT_EQ(results[1].log_likelihood, Compute(device, request)[1].log_likelihood);
    for (const Result& result : results) {
      const PartitionResult& part = result.partitions[0];
      const Tree tree = Unwrap(ReadTrees(part.tree, request.scheme->alignment->taxa()))[0];
      for (size_t branch = 0; branch < tree.branch_count(); ++branch) {
        EXPECT_LT(tree.nodes[branch].length > 1e-8 ? std::abs(part.gradient[branch])
                                                   : part.gradient[branch],
                  0.1);
      }
      const auto likelihood_at = [&](const std::vector<double>& coordinates) {
        const std::string model = request.scheme->partitions[0].spec.At(coordinates).Describe();
        return Compute(device, MakeRequest(sequences, {model}, {tree}))[0].log_likelihood;
      };
      EXPECT_THAT(likelihood_at(part.coordinates), IsCloseTo(result.log_likelihood));
      for (size_t i = 0; i < 2 * part.coordinates.size(); ++i) {
        std::vector<double> nearby = part.coordinates;
        nearby[i / 2] += i % 2 == 0 ? 0.02 : -0.02;
        EXPECT_LT(likelihood_at(nearby), result.log_likelihood + 1e-5);
      }
    }
  });
}

TEST(Fitting, GivesUpOnAnImpossibleTree) {
  OnEveryBackEnd([&](Device& device) {
    const Result result = Compute(device, MakeRequest(Pair(1, 1, 0), {"K80"}, {Star(2, 0)}))[0];
    EXPECT_FALSE(result.converged);
    EXPECT_THAT(result.impossible_columns, testing::ElementsAre(1));
  });
}

}  // namespace
}  // namespace quern::likelihood
