#include <list>

#include "kernels/life/testing.h"

namespace quern::life {
namespace {

BatchResult FatesOn(Device& device, const Batch& batch, Part part = {}) {
  Engine engine(device);
  return Unwrap(RunAlone(engine.StepBatch(batch, part)));
}

uint32_t PeriodOf(const LifeCells& cells, uint32_t max_period) {
  LifeCells later = cells;
  for (uint32_t period = 1; period <= max_period; ++period) {
    later = later.After(1);
    if (later.states == cells.states && !(cells.rule.transition.alternates() && period % 2 == 1))
      return period;
  }
  return 0;
}

TEST(LifeBatch, MatchesTheReference) {
  std::mt19937 random(9);
  for (const char* rule : {"B3/S23:T1,1", "B3/S23:T9,8", "B3/S23:P70,5", "B3/S23:K8*+1,7",
                           "B3/S23:S9", "B0134/S2356:P5,6", "345/2/4:T7+2,7", "B2-a/S12:C6,5"}) {
    for (const int generations : {0, 1, 157}) {
      Batch batch{RuleOf(rule), static_cast<uint64_t>(generations), 40};
      BatchResult expected;
      for (int i = 0; i < 45; ++i) {
        const LifeCells start = LifeCells::Random(batch.rule, 0.35, random);
        const LifeCells end = start.After(generations);
        batch.boards.push_back(start.ToBoard());
        expected.populations.push_back(end.ToBoard().Population().get_ui());
        expected.periods.push_back(PeriodOf(end, batch.max_period));
      }
      OnEveryBackEnd([&](Device& device) {
        const BatchResult result = FatesOn(device, batch);
        EXPECT_EQ(result.populations, expected.populations) << rule << " after " << generations;
        EXPECT_EQ(result.periods, expected.periods) << rule << " after " << generations;
      });
    }
  }
}

TEST(LifeBatch, SoupsEndAsTheyDoOneByOneAtAnyGeneration) {
  const Batch batch{.rule = RuleOf("B3/S23:T20,15"),
                    .generations = (uint64_t{1} << 62) + 5,
                    .max_period = 300,
                    .first_soup = {.seed = 100, .width = 11, .height = 8},
                    .soups = 80};
  BatchResult expected;
  for (Soup soup = batch.first_soup; soup.seed < 140; ++soup.seed) {
    const StepResult outcome = RunStep(
        TestCpu(), {{batch.rule}, Soup{soup.seed + 40, soup.density, soup.width, soup.height}},
        {.generations = batch.generations, .max_period = batch.max_period});
    expected.populations.push_back(outcome.board.Population().get_ui());
    expected.periods.push_back(outcome.cycle.period);
  }
  OnEveryBackEnd([&](Device& device) {
    const BatchResult result = FatesOn(device, batch, {.index = 1, .count = 2});
    EXPECT_EQ(result.populations, expected.populations);
    EXPECT_EQ(result.periods, expected.periods);
  });
}

TEST(LifeBatch, RestartsChangeNothing) {
  const Batch batch{.rule = RuleOf("B3/S23:T6,6"),
                    .generations = 20,
                    .max_period = 4,
                    .first_soup = {.width = 6, .height = 6},
                    .soups = 3000 * TestCpu().info().compute_units};
  const BatchResult expected = FatesOn(TestCpu(), batch);
  OnEveryBackEnd([&](Device& device) {
    std::list<Engine> engines;
    const auto create = [&] {
      return engines.emplace_back(engines.size() < 3 ? TestCpu() : device).StepBatch(batch);
    };
    int restarts = 0;
    const BatchResult result = RunWithRestarts(create, 1, restarts);
    EXPECT_TRUE(result.populations == expected.populations && result.periods == expected.periods);
    EXPECT_GT(restarts, 0);
  });
}

}  // namespace
}  // namespace quern::life
