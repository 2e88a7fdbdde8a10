#include "absl/strings/str_cat.h"
#include "kernels/life/testing.h"

namespace quern::life {
namespace {

void ExpectTheReferenceCells(const LifeCells& start, int generations) {
  const LifeCells expected = start.After(generations);
  OnEveryBackEnd([&](Device& device) {
    ExpectCells(Step(device, start.ToBoard(), generations, Algorithm::kDense), expected);
  });
}

TEST(DenseLife, EveryConfigurationFollowsTheRule) {
  for (const char* rule : {"B3/S23", "B0258/S01467"}) {
    // Upper and lower rows of a pair take different paths through a GPU's circuit.
    for (const int top : {0, 1}) {
      std::mt19937 random(0);
      LifeCells blocks = LifeCells::Random(RuleOf(absl::StrCat(rule, ":P2048,4")), 0, random);
      for (int configuration = 0; configuration < 512; ++configuration) {
        for (int bit = 0; bit < 9; ++bit) {
          blocks.states[(top + bit / 3) * 2048 + 4 * configuration + bit % 3] =
              configuration >> bit & 1;
        }
      }
      ExpectTheReferenceCells(blocks, 1);
    }
  }
}

TEST(DenseLife, AnySizeMatchesTheReference) {
  constexpr std::pair<int, int> kSizes[] = {
      {1, 1},   {1, 70},   {2, 2},    {3, 3},     {7, 9},     {63, 17},   {64, 1},   {65, 33},
      {121, 5}, {127, 40}, {128, 16}, {129, 131}, {260, 300}, {3841, 20}, {4550, 35}};
  std::mt19937 random(1);
  for (const char* rule : {"B3/S23", "B0258/S01467"}) {
    for (const char* topology : {":T", ":P", ":K"}) {
      for (const auto [width, height] : kSizes) {
        const Rule sized = RuleOf(absl::StrCat(rule, topology, width, ",", height));
        LifeCells start = LifeCells::Random(sized, 0.4, random);
        start.generation = static_cast<int>(random() % 2);
        ExpectTheReferenceCells(start, static_cast<int>(random() % 40));
      }
    }
  }
}

TEST(DenseLife, EveryTopologyMatchesTheReference) {
  std::mt19937 random(2);
  // The second rule is not its own mirror image.
  for (const char* rule : {"B3/S23", "34/2/3H"}) {
    for (const char* grid : {"T0,21", "T130,0", "T1,0", "P0,5", "P33,0", "T30+5,20", "T200-70,3",
                             "T30,20-2", "T3,9+4", "K61*,47", "K300*,5", "K2*,3", "K30*+1,20",
                             "K131,20*+1", "C1,1", "C70,33", "S1", "S67"}) {
      const Rule gridded = RuleOf(absl::StrCat(rule, ":", grid));
      ExpectTheReferenceCells(LifeCells::Random(gridded, 0.4, random, 40), 75);
    }
  }
}

TEST(DenseLife, RandomRulesMatchTheReference) {
  std::mt19937 random(3);
  for (int kind = 0; kind < kLifeRuleKinds; ++kind) {
    const std::string rule = RandomLifeRule(kind, random);
    const int width = 1 + static_cast<int>(random() % 300);
    const Rule gridded =
        RuleOf(absl::StrCat(rule, kind % 3 == 0 ? ":P" : ":T", width, ",", 1 + random() % 150));
    ExpectTheReferenceCells(LifeCells::Random(gridded, 0.5, random), 24);
  }
}

TEST(DenseLife, ASeedGivesTheSameBoardEverywhereAndStepsAddUp) {
  const auto soup = [](Device& device, uint64_t seed, uint32_t density, int generations) {
    return RunStep(device, {{RuleOf("B3/S23:T1000,999")}, Soup{seed, density, 1000, 999}},
                   {generations})
        .board;
  };
  constexpr uint32_t kDensity = 3 << (DENSITY_BITS - 3);
  const Board start = soup(TestCpu(), 7, kDensity, 0);
  EXPECT_NEAR(start.Population().get_d(), 999'000 * 0.375, 2000);  // Four standard deviations.
  EXPECT_NE(Fingerprint(soup(TestCpu(), 8, kDensity, 0)), Fingerprint(start));
  const LifeCells expected = LifeCells::FromBoard(Step(TestCpu(), start, 100));

  OnEveryBackEnd([&](Device& device) {
    ExpectCells(Step(device, soup(device, 7, kDensity, 43), 57), expected);
    EXPECT_EQ(soup(device, 0, 0, 0).Population(), 0);
    EXPECT_EQ(soup(device, 0, 1 << DENSITY_BITS, 0).Population(), 999'000);
  });
}

TEST(DenseLife, SkipsTheCyclesOfABoardThatRepeats) {
  const Board on_torus = BoardOf(kGlider, "B3/S23:T12,10");  // It is back after 240 generations.
  const Board in_tube = BoardOf(kGlider, "B3/S23:T0,16");
  const mpz_class far = 240 * Power(100);
  OnEveryBackEnd([&](Device& device) {
    Board result = Step(device, on_torus, far + 7);
    result.generation -= far;
    ExpectCells(result, LifeCells::FromBoard(on_torus).After(7));
    EXPECT_TRUE(Step(device, in_tube, far).Bounds() == (Box{far / 4 - 1, -1, 3, 3}));
  });
}

TEST(DenseLife, RefusesWhatItCannotHold) {
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device);
    EXPECT_THAT(RunAlone(engine.Step({BoardOf(kGlider, "B3/S23:T1000000000")}, {1})),
                FailsWith(absl::StatusCode::kResourceExhausted, "cannot allocate"));
    EXPECT_THAT(engine.Step({BoardOf(kGlider, "B3/S23:T9")}, {1, Algorithm::kHashLife}),
                IsInvalid("only the dense one takes a grid"));
  });
}

}  // namespace
}  // namespace quern::life
