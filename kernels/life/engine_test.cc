#include "kernels/life/engine.h"

#include <list>

#include "backends/testing.h"
#include "kernels/life/rle.h"
#include "kernels/testing.h"
#include "tests/reference/life.h"

namespace quern::life {
namespace {

using reference::LifeGrid;

Board Step(Device& device, const Board& board, uint64_t generations) {
  return Unwrap(RunAlone(Engine(device).Step(board, generations)));
}

void ExpectTheReferenceCells(const LifeGrid& start, int generations) {
  const LifeGrid expected = start.After(generations);
  const Board expected_board = expected.ToBoard();
  OnEveryBackEnd([&](Device& device) {
    const Board result = Step(device, start.ToBoard(), generations);
    SCOPED_TRACE(FormatRule(result.rule) + " after " + std::to_string(generations));
    ASSERT_TRUE(LifeGrid::FromBoard(result) == expected);
    ASSERT_EQ(result.census.population, expected_board.census.population);
    ASSERT_EQ(result.Bounds(), expected_board.Bounds());
    ASSERT_EQ(result.generation, generations);
  });
}

TEST(Life, EveryNeighbourhoodFollowsTheRule) {
  for (const char* text : {"B3/S23:P2048,3", "B0258/S01467:P2048,3"}) {
    std::mt19937 random(0);
    LifeGrid blocks = LifeGrid::Random(Unwrap(ParseRule(text)), 0, random);
    for (int block = 0; block < 512; ++block) {
      for (int bit = 0; bit < 9; ++bit) {
        blocks.cells[bit / 3 * 2048 + 4 * block + bit % 3] = block >> bit & 1;
      }
    }
    ExpectTheReferenceCells(blocks, 1);
    // Upper and lower rows of a pair take different paths through a GPU's circuit.
    blocks.cells.insert(blocks.cells.begin(), 2048, 0);
    ++blocks.grid.height;
    ExpectTheReferenceCells(blocks, 1);
  }
}

TEST(Life, AnySizeMatchesTheReference) {
  constexpr std::pair<int, int> kSizes[] = {
      {1, 1},   {1, 70},   {2, 2},    {3, 3},     {7, 9},     {63, 17},   {64, 1},   {65, 33},
      {121, 5}, {127, 40}, {128, 16}, {129, 131}, {260, 300}, {3841, 20}, {4550, 35}};
  std::mt19937 random(1);
  for (const char* text : {"B3/S23", "B0258/S01467"}) {
    for (const Topology topology : {Topology::kTorus, Topology::kPlane}) {
      for (const auto [width, height] : kSizes) {
        const Rule rule{Unwrap(ParseRule(text)).transition, Grid{topology, width, height}};
        ExpectTheReferenceCells(LifeGrid::Random(rule, 0.4, random), random() % 40);
      }
    }
  }
}

TEST(Life, RandomRulesMatchTheReference) {
  std::mt19937 random(2);
  for (int i = 0; i < 6; ++i) {
    const Rule rule{Transition(random() % 512, random() % 512),
                    Grid(Topology(i % 2), 1 + random() % 200, 1 + random() % 50)};
    ExpectTheReferenceCells(LifeGrid::Random(rule, 0.5, random), 5);
  }
}

TEST(Life, ASeedGivesTheSameBoardEverywhereAndStepsAddUp) {
  const Rule rule = Unwrap(ParseRule("B3/S23:T1000,999"));
  const auto soup = [&](Device& device, RandomCells random, uint64_t generations) {
    return Unwrap(RunAlone(Engine(device).StepRandom(rule, random, generations)));
  };
  const RandomCells random{.seed = 7, .density = 3 << (DENSITY_BITS - 3)};
  const Board start = soup(TestCpu(), random, 0);
  EXPECT_NEAR(start.census.population, 999'000 * 0.375, 2000);  // Four standard deviations.
  EXPECT_FALSE(LifeGrid::FromBoard(soup(TestCpu(), {8, random.density}, 0)) ==
               LifeGrid::FromBoard(start));
  const LifeGrid expected = LifeGrid::FromBoard(Step(TestCpu(), start, 100));

  OnEveryBackEnd([&](Device& device) {
    const Board result = Step(device, soup(device, random, 43), 57);
    EXPECT_TRUE(LifeGrid::FromBoard(result) == expected);
    EXPECT_EQ(result.generation, 100);
    EXPECT_EQ(soup(device, {.density = 0}, 0).census.population, 0);
    EXPECT_EQ(soup(device, {.density = 1 << DENSITY_BITS}, 0).census.population, 999'000);
  });
}

TEST(Life, UnboundedPatternsGetTheRoomTheyNeed) {
  OnEveryBackEnd([&](Device& device) {
    const Board pentomino = Step(device, Unwrap(ReadRle("b2o$2o$bo!")), 1103);
    EXPECT_EQ(pentomino.census.population, 116);
    EXPECT_EQ(pentomino.Bounds(), Rectangle(-240, -258, 501, 525));
    // Under B1 a cell grows at the speed of light.
    const Board blast = Step(device, Unwrap(ReadRle("o!", Unwrap(ParseRule("B1/S")))), 263);
    EXPECT_EQ(blast.Bounds(), Rectangle(-263, -263, 527, 527));
    EXPECT_EQ(Step(device, Unwrap(ReadRle("o!")), 1'000'000'000'000).Bounds(), Rectangle());
  });
}

TEST(Life, RefusesWhatItCannotHold) {
  OnEveryBackEnd([&](Device& device) {
    Engine engine(device);
    EXPECT_THAT(RunAlone(engine.StepRandom(Unwrap(ParseRule("B3/S23:T1000000000")), {}, 1)),
                FailsWith(absl::StatusCode::kResourceExhausted, "cannot allocate"));
    EXPECT_THAT(engine.StepRandom(Rule(), {}, 1), IsInvalid("needs a grid"));
    EXPECT_THAT(engine.Step(Unwrap(ReadRle("x=1,y=1,rule=B0/S\no!")), 1), IsInvalid("B0"));
  });
}

TEST(Life, RestartsOnOtherDevicesChangeNothing) {
  const Rule torus = Unwrap(ParseRule("B3/S23:T1500,700"));
  const Board pentomino = Unwrap(ReadRle("#CXRLE Gen=5\nb2o$2o$bo!", std::nullopt));
  const auto start = [&](Engine& engine, bool is_random) {
    return is_random ? engine.StepRandom(torus, {.seed = 3}, 301) : engine.Step(pentomino, 1103);
  };
  for (const bool is_random : {true, false}) {
    Engine unbroken(TestCpu());
    const std::string expected = Unwrap(WriteRle(Unwrap(RunAlone(start(unbroken, is_random)))));
    OnEveryBackEnd([&](Device& device) {
      std::list<Engine> engines;  // New ones, so that slices start small.
      const auto create = [&] {
        return start(engines.emplace_back(engines.size() % 2 == 0 ? TestCpu() : device), is_random);
      };
      int restarts = 0;
      EXPECT_EQ(Unwrap(WriteRle(RunWithRestarts(create, 1, restarts))), expected);
      EXPECT_GT(restarts, 0);
    });
  }
}

}  // namespace
}  // namespace quern::life
