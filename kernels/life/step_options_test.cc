#include <list>
#include <numeric>

#include "kernels/life/testing.h"

namespace quern::life {
namespace {

LifeCells Within(LifeCells cells, int64_t left, int64_t top, int64_t width, int64_t height) {
  for (int64_t i = 0; i < cells.width * cells.height; ++i) {
    const int64_t x = cells.left + i % cells.width - left;
    const int64_t y = cells.top + i / cells.width - top;
    if (x < 0 || x >= width || y < 0 || y >= height) cells.states[i] = 0;
  }
  return cells;
}

TEST(LifeStepOptions, AWindowHasJustItsCells) {
  std::mt19937 random(7);
  const LifeCells cells = LifeCells::Random(RuleOf("345/2/4"), 0.5, random, 200);
  Board tree = cells.ToBoard();
  tree.cells = Unwrap(tree.AsTree());
  for (int i = 0; i < 30; ++i) {
    const auto upto = [&](int most) { return static_cast<int64_t>(random() % most); };
    const std::array<int64_t, 4> box = {cells.left - 50 + upto(260), cells.top - 50 + upto(260),
                                        1 + upto(200), 1 + upto(200)};
    const StepOptions options{.result_detail = Detail::kCells,
                              .window = Box{box[0], box[1], box[2], box[3]}};
    const LifeCells expected = Within(cells, box[0], box[1], box[2], box[3]);
    OnEveryBackEnd([&](Device& device) {
      for (const Board& board : {cells.ToBoard(), tree}) {
        const Sample result = RunStep(device, {board}, options).final_sample;
        ExpectCells(result.cells.value_or(Board()), expected);
        EXPECT_EQ(result.window_population, expected.ToBoard().Population());
        EXPECT_EQ(result.population, board.Population());
      }
    });
  }
}

TEST(LifeStepOptions, AWindowOfAHugePatternMayBeHuge) {
  const mpz_class periods = Power(90);
  const Board stream = Step(TestCpu(), BoardOf(kGun), 30 * periods);
  const auto population_in = [&](const Box& window) {
    return RunStep(TestCpu(), {stream}, {.window = window}).final_sample.window_population;
  };
  EXPECT_EQ(population_in({0, 0, 36, 9}), 36);
  // Gliders are 7.5 rows apart.
  EXPECT_EQ(population_in({-Power(200), 1000, Power(300), 15 * Power(80)}), 10 * Power(80));
}

TEST(LifeStepOptions, SamplesTheStartEachIntervalAndTheEnd) {
  const LifeCells start = LifeCells::FromBoard(BoardOf(kPentomino));
  OnEveryBackEnd([&](Device& device) {
    for (const Algorithm algorithm :
         {Algorithm::kDense, Algorithm::kSparse, Algorithm::kHashLife}) {
      const StepOptions options{.generations = 50,
                                .algorithm = algorithm,
                                .interval = 12,
                                .sample_detail = Detail::kCells};
      const std::vector<Sample> samples = RunStep(device, {start.ToBoard()}, options).samples;
      ASSERT_EQ(samples.size(), 6);
      for (int i = 0; i < 6; ++i)
        ExpectCells(samples[i].cells.value_or(Board()), start.After(std::min(12 * i, 50)));
    }
  });
}

TEST(LifeStepOptions, FindsPeriodsAndVelocities) {
  struct Case {
    std::string_view pattern, rule;
    std::array<int64_t, 3> cycle;
  };
  for (const auto& [pattern, rule, expected] : std::vector<Case>{
           {"2o$2o!", "", {1, 0, 0}},
           {"3o!", "", {2, 0, 0}},
           {"2bo4bo$2ob4ob2o$2bo4bo!", "", {15, 0, 0}},
           {kGlider, "", {4, 1, 1}},
           {"bo2bo$o$o3bo$4o!", "", {4, -2, 0}},
           {"2A$2B!", "/2/3", {1, 0, -1}},
           {kGlider, "B3/S23:T8,8", {32, 0, 0}},
           {kGlider, "B3/S23:T0,8", {32, 8, 0}},
           {"b!", "B017/S1", {2, 0, 0}},
           {kGun, "", {0, 0, 0}},
       }) {
    OnEveryBackEnd([&](Device& device) {
      const StepResult outcome =
          RunStep(device, {BoardOf(pattern, rule)}, {.generations = 4, .max_period = 40});
      const auto [period, dx, dy] = outcome.cycle;
      EXPECT_EQ((std::array{static_cast<int64_t>(period), dx, dy}), expected) << pattern << rule;
      EXPECT_EQ(outcome.board.generation, 4);
    });
  }
}

TEST(LifeStepOptions, APictureIsTheSameFromATreeAndFromARasterOnAnyDevice) {
  std::mt19937 random(8);
  const LifeCells cells = LifeCells::Random(RuleOf("345/2/4"), 0.002, random, 500);
  Board tree = cells.ToBoard();
  tree.cells = Unwrap(tree.AsTree());
  for (const uint32_t side : {16, 100, 512}) {
    const StepOptions options{.result_detail = Detail::kPicture, .picture_side = side};
    const Sample expected = RunStep(TestCpu(), {tree}, options).final_sample;
    const auto& [area, scale] = expected.view;
    ASSERT_LE(std::max(expected.picture.width, expected.picture.height), side);
    ASSERT_GT(std::max(expected.picture.width, expected.picture.height), side / 2 - 1);
    for (int64_t i = 0; const uint8_t shade : expected.picture.shades) {
      bool is_occupied = false;
      for (int64_t cell = 0; cell < 1 << 2 * scale; ++cell) {
        is_occupied |=
            cells.At(
                area.left.get_si() + (i % expected.picture.width << scale) + cell % (1 << scale),
                area.top.get_si() + (i / expected.picture.width << scale) + (cell >> scale)) != 0;
      }
      ASSERT_EQ(shade != 0, is_occupied) << i;
      ++i;
    }
    OnEveryBackEnd([&](Device& device) {
      EXPECT_TRUE(RunStep(device, {cells.ToBoard()}, options).final_sample.picture.shades ==
                  expected.picture.shades);
    });
  }
}

std::string Summary(const StepResult& outcome) {
  std::string summary = Fingerprint(outcome.board) + std::to_string(outcome.cycle.period);
  for (const Sample& sample : outcome.samples) {
    summary += sample.population.get_str() + Describe(sample.view.area);
    summary.append(sample.picture.shades.begin(), sample.picture.shades.end());
  }
  return summary;
}

TEST(LifeStepOptions, RestartsOnOtherDevicesChangeNothing) {
  const StepInput torus{{RuleOf("B3/S23:T1500,700")}, Soup{.width = 1500, .height = 700}};
  const StepInput pentomino{BoardOf("#CXRLE Gen=5\nb2o$2o$bo!")};
  const StepInput glider{BoardOf(kGlider, "B3/S23:T8,9")};
  for (const auto& [start, options] : std::vector<std::pair<const StepInput*, StepOptions>>{
           {&torus, {301}},
           {&pentomino, {1103, Algorithm::kDense}},
           {&pentomino, {1103, Algorithm::kSparse}},
           {&pentomino, {Power(70) - 1, Algorithm::kHashLife}},
           {&pentomino,
            {.generations = 400,
             .interval = 30,
             .sample_detail = Detail::kPicture,
             .shares_view = true}},
           {&glider, {.generations = 3, .max_period = 1000}},
       }) {
    const std::string expected = Summary(RunStep(TestCpu(), {start->board, start->soup}, options));
    OnEveryBackEnd([&](Device& device) {
      std::list<Engine> engines;  // New ones, so that slices start small.
      const auto create = [&] {
        return engines
            .emplace_back(engines.size() % 2 == 0 ? TestCpu() : device, SliceSizer::Duration())
            .Step({start->board, start->soup}, options);
      };
      int restarts = 0;
      EXPECT_TRUE(Summary(RunWithRestarts(create, 1, restarts)) == expected) << options.generations;
      EXPECT_GT(restarts, 0);
    });
  }
}

}  // namespace
}  // namespace quern::life
