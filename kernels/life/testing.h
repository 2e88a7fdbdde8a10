#pragma once

// Patterns and helpers that the tests of the Life engine share.

#include <string_view>

#include "backends/testing.h"
#include "kernels/life/engine.h"
#include "kernels/life/formats/patterns.h"
#include "kernels/testing.h"
#include "tests/reference/life.h"

namespace quern::life {

using reference::kLifeRuleKinds;
using reference::LifeCells;
using reference::RandomLifeRule;

inline constexpr std::string_view kGlider = "bo$2bo$3o!";
inline constexpr std::string_view kPentomino = "b2o$2o$bo!";
inline constexpr std::string_view kGun =
    "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$"
    "12b2o!";

inline Rule RuleOf(std::string_view text) { return Unwrap(ParseRule(text)); }

inline Board BoardOf(std::string_view file, std::string_view rule = "") {
  return Unwrap(ReadPattern(file, rule));
}

inline mpz_class Power(int exponent) { return mpz_class(1) << exponent; }

inline StepResult RunStep(Device& device, StepInput start, const StepOptions& options) {
  Engine engine(device);
  StepResult result = Unwrap(RunAlone(engine.Step(std::move(start), options)));
  result.simulation.reset();
  return result;
}

inline Board Step(Device& device, const Board& board, const mpz_class& generations,
                  Algorithm algorithm = Algorithm::kAutomatic) {
  return RunStep(device, {board}, {generations, algorithm}).board;
}

// Equal for equal boards of any size.
inline std::string Fingerprint(const Board& board) { return Unwrap(WriteMacrocell(board)); }

inline void ExpectCells(const Board& board, const LifeCells& expected) {
  SCOPED_TRACE(FormatRule(board.rule) + " at generation " + board.generation.get_str());
  ASSERT_EQ(board.Population(), expected.ToBoard().Population());
  ASSERT_TRUE(board.Bounds() == expected.ToBoard().Bounds());
  ASSERT_TRUE(LifeCells::FromBoard(board) == expected);
}

}  // namespace quern::life
