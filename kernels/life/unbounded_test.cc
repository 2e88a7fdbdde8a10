#include "kernels/life/testing.h"

namespace quern::life {
namespace {

constexpr std::array kMethods = {Algorithm::kDense, Algorithm::kSparse, Algorithm::kHashLife,
                                 Algorithm::kAutomatic};

TEST(UnboundedLife, AlgorithmsMatchTheReferenceOnRandomRulesAndStepsAddUp) {
  std::mt19937 random(4);
  for (int kind = 0; kind < 4 * kLifeRuleKinds; ++kind) {
    const Rule rule = RuleOf(RandomLifeRule(kind, random));
    LifeCells start = LifeCells::Random(rule, 0.3, random, 1 + static_cast<int>(random() % 100));
    start.generation = static_cast<int>(random() % 2);
    const int first = static_cast<int>(random() % 40);
    const int second = static_cast<int>(random() % 40);
    const LifeCells expected = start.After(first + second);
    for (size_t i = 0; i < kMethods.size(); ++i) {
      SCOPED_TRACE(i);
      ExpectCells(Step(TestCpu(), start.ToBoard(), first + second, kMethods[i]), expected);
      const Board halfway = Step(TestCpu(), start.ToBoard(), first, kMethods[i]);
      ExpectCells(Step(TestCpu(), halfway, second, kMethods[(i + kind) % kMethods.size()]),
                  expected);
    }
  }
}

TEST(UnboundedLife, AlgorithmsAgreeOnSoupsThatSettle) {
  std::mt19937 random(5);
  for (const char* rule : {"B3/S23", "B36/S23", "B3/S2-i34q", "B017/S1", "23/3/3"}) {
    const Board soup = LifeCells::Random(RuleOf(rule), 0.4, random, 200).ToBoard();
    const int generations = 1500 + static_cast<int>(random() % 500);
    const std::string expected = Fingerprint(Step(TestCpu(), soup, generations, Algorithm::kDense));
    EXPECT_TRUE(Fingerprint(Step(TestCpu(), soup, generations, Algorithm::kSparse)) == expected)
        << rule;
    EXPECT_TRUE(Fingerprint(Step(TestCpu(), soup, generations, Algorithm::kHashLife)) == expected)
        << rule;
  }
}

TEST(UnboundedLife, PatternsGetTheRoomTheyNeedOnEveryDevice) {
  OnEveryBackEnd([&](Device& device) {
    for (const Algorithm algorithm : kMethods) {
      const StepResult pentomino = RunStep(device, {BoardOf(kPentomino)}, {1103, algorithm});
      EXPECT_EQ(pentomino.board.Population(), 116);
      EXPECT_TRUE(pentomino.board.Bounds() == (Box{-240, -258, 501, 525}));
      EXPECT_TRUE(algorithm == Algorithm::kAutomatic ? pentomino.algorithm != algorithm
                                                     : pentomino.algorithm == algorithm);
      // Under B1 a cell grows at the speed of light.
      EXPECT_TRUE(Step(device, BoardOf("o!", "B1/S"), 263, algorithm).Bounds() ==
                  (Box{-263, -263, 527, 527}));
      EXPECT_TRUE(Step(device, BoardOf("o!"), Power(200), algorithm).Bounds().empty());
      EXPECT_TRUE(Step(device, BoardOf("3o!"), Power(200) + 1, algorithm).Bounds() ==
                  (Box{1, -1, 1, 3}));
    }
  });
}

TEST(UnboundedLife, AnyAlgorithmTakesAPatternThatIsFarAway) {
  const Board far = Step(TestCpu(), BoardOf(kGlider), Power(8000));
  for (const Algorithm algorithm : kMethods) {
    EXPECT_TRUE(Step(TestCpu(), far, 400, algorithm).Bounds() ==
                (Box{Power(7998) + 100, Power(7998) + 100, 3, 3}));
  }
}

TEST(HashLife, CountsBeyond128Bits) {
  // The gun adds a glider of five cells every 30 generations.
  const mpz_class periods = Power(150) + 12345;
  const StepResult outcome = RunStep(TestCpu(), {BoardOf(kGun)}, {30 * periods});
  EXPECT_EQ(outcome.board.Population(), 36 + 5 * periods);
  EXPECT_EQ(outcome.algorithm, Algorithm::kHashLife);
}

TEST(HashLife, CollectsGarbageToStayWithinItsMemory) {
  std::mt19937 random(6);
  const Board soup = LifeCells::Random(Rule(), 0.4, random, 300).ToBoard();
  const StepOptions cramped{
      .generations = 3001, .algorithm = Algorithm::kHashLife, .hashlife_bytes = 2 << 20};
  Engine engine(TestCpu(), {});
  const size_t before = HostMemory().allocated();
  const auto task = Unwrap(engine.Step({soup}, cramped));
  Unwrap(task->Prepare());
  for (double progress = 0; !task->done(); progress = task->progress()) {
    ASSERT_LE(HostMemory().allocated() - before, cramped.hashlife_bytes);
    Unwrap(task->RunSlice());
    ASSERT_GE(task->progress(), progress);
  }
  EXPECT_TRUE(Fingerprint(task->TakeResult().board) ==
              Fingerprint(Step(TestCpu(), soup, 3001, Algorithm::kSparse)));

  const Board large = LifeCells::Random(Rule(), 0.4, random, 3000).ToBoard();
  EXPECT_THAT(RunAlone(engine.Step({large}, cramped)),
              FailsWith(absl::StatusCode::kResourceExhausted, "allow it more"));
}

TEST(AdaptiveSimulation, HandsOverWithoutChangingTheResult) {
  // Tile by tile, this would take minutes.
  const StepResult outcome = RunStep(TestCpu(), {BoardOf(kGun)}, {4'000'000});
  EXPECT_EQ(outcome.algorithm, Algorithm::kHashLife);
  EXPECT_TRUE(Fingerprint(outcome.board) ==
              Fingerprint(Step(TestCpu(), BoardOf(kGun), 4'000'000, Algorithm::kHashLife)));

  // HashLife goes first and has no room for the soup. It dies out, so any other can finish.
  const StepInput soup{{RuleOf("B/S8")}, Soup{.width = 3000, .height = 3000}};
  const StepResult rescued = RunStep(TestCpu(), {soup.board, soup.soup},
                                     {.generations = 1 << 30, .hashlife_bytes = 1 << 20});
  EXPECT_EQ(rescued.board.Population(), 0);
  EXPECT_NE(rescued.algorithm, Algorithm::kHashLife);
}

}  // namespace
}  // namespace quern::life
