#include <array>
#include <cmath>
#include <random>

#include "benchmarks/workloads.h"
#include "kernels/formula/engine.h"
#include "kernels/formula/language/parser.h"

namespace quern::benchmarks {
namespace {

// Spot, strike, rate, volatility and years.
using Option = std::array<double, 5>;

constexpr Option kLowest = {50, 50, 0.01, 0.1, 0.25};
constexpr Option kHighest = {150, 150, 0.1, 0.6, 3};
constexpr const char* kCallPrice =
    "F2=A2*NORMSDIST((LN(A2/B2)+(C2+D2^2/2)*E2)/(D2*SQRT(E2)))"
    "-B2*EXP(-C2*E2)*NORMSDIST((LN(A2/B2)+(C2-D2^2/2)*E2)/(D2*SQRT(E2)))";

double CallPrice(const Option& option) {
  const auto [spot, strike, rate, volatility, years] = option;
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  const double spread = volatility * std::sqrt(years);
  const double d1 = (std::log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * normal(d1) - strike * std::exp(-rate * years) * normal(d1 - spread);
}

absl::StatusOr<formula::Table> RandomOptions(size_t rows) {
  std::mt19937_64 random(1);
  formula::Table table;
  for (size_t column = 0; column < kLowest.size(); ++column) {
    ASSIGN_OR_RETURN(HostBuffer numbers, HostBuffer::Allocate(rows * sizeof(double)));
    std::uniform_real_distribution<double> draw(kLowest[column], kHighest[column]);
    for (double& number : numbers.As<double>()) number = draw(random);
    table.columns.push_back(formula::Column::FromNumbers(std::move(numbers)));
  }
  return table;
}

absl::Status Check(const formula::Table& table, const formula::Column& result) {
  constexpr size_t kStride = 101;
  ASSIGN_OR_RETURN(const std::span<const double> prices, result.cells->OnHost<double>());
  for (size_t row = 0; row < table.rows(); row += kStride) {
    Option option{};
    for (size_t column = 0; column < option.size(); ++column) {
      ASSIGN_OR_RETURN(const std::span<const double> cells,
                       table.columns[column].cells->OnHost<double>());
      option[column] = cells[row];
    }
    RETURN_IF_ERROR(CheckAnswer(std::abs(prices[row] - CallPrice(option)) < 1e-12 * option[0]));
  }
  return absl::OkStatus();
}

Workload BlackScholes(std::string id, Workload::Scale scale, size_t rows) {
  return {std::move(id), scale, [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            ASSIGN_OR_RETURN(const formula::Table table, RandomOptions(rows));
            const auto engine = std::make_shared<formula::Engine>(device, host);
            const auto evaluate = [=]() -> absl::StatusOr<formula::Results> {
              ASSIGN_OR_RETURN(const formula::Formula price, formula::ParseFormula(kCallPrice));
              return RunAlone(engine->Evaluate(table, {price}));
            };
            ASSIGN_OR_RETURN(const formula::Results results, evaluate());
            RETURN_IF_ERROR(Check(table, results.columns.front()));
            return [=] { return evaluate().status(); };
          }};
}

}  // namespace

std::vector<Workload> FormulaWorkloads() {
  return {BlackScholes("F1", Workload::Scale::kAccelerator, size_t{1} << 26),
          BlackScholes("F1-small", Workload::Scale::kCpu, 10'000'000)};
}

}  // namespace quern::benchmarks
