#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <unordered_map>

#include "absl/strings/str_cat.h"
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

using Numbers = std::span<const double>;

// The results that a row should have, one for each formula.
using Expectation = std::function<std::vector<double>(size_t row)>;

struct Job {
  formula::Table table;
  std::vector<std::string> formulas;
  Expectation expected;

  absl::StatusOr<Numbers> AddColumn(size_t rows, absl::FunctionRef<double(size_t row)> draw) {
    ASSIGN_OR_RETURN(HostBuffer buffer, HostBuffer::Allocate(rows * sizeof(double)));
    const std::span<double> numbers = buffer.As<double>();
    for (size_t row = 0; row < rows; ++row) numbers[row] = draw(row);
    table.columns.push_back(formula::Column::FromNumbers(std::move(buffer)));
    return numbers;
  }

  absl::StatusOr<Numbers> AddUniform(size_t rows, double lowest, double highest) {
    std::mt19937_64 random(table.columns.size());
    return AddColumn(rows, [&](size_t /*row*/) {
      return std::uniform_real_distribution(lowest, highest)(random);
    });
  }

  absl::StatusOr<Numbers> AddChoices(size_t rows, Numbers options) {
    std::mt19937_64 random(table.columns.size());
    return AddColumn(rows, [&](size_t /*row*/) { return options[random() % options.size()]; });
  }
};

absl::Status BlackScholes(size_t rows, Job& job) {
  std::array<Numbers, kLowest.size()> inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSIGN_OR_RETURN(inputs[i], job.AddUniform(rows, kLowest[i], kHighest[i]));
  }
  job.formulas = {kCallPrice};
  job.expected = [=](size_t row) {
    return std::vector{CallPrice(
        {inputs[0][row], inputs[1][row], inputs[2][row], inputs[3][row], inputs[4][row]})};
  };
  return absl::OkStatus();
}

absl::Status Windows(size_t rows, Job& job) {
  ASSIGN_OR_RETURN(const Numbers values, job.AddUniform(rows, 0, 100));
  job.formulas = {"B2=AVERAGE(A2:A1001)", "C2=MIN(A2:A1001)", "D2=MAX(A2:A1001)"};
  job.expected = [=](size_t row) {
    const Numbers window = values.subspan(row, std::min<size_t>(1000, rows - row));
    return std::vector{std::accumulate(window.begin(), window.end(), 0.0) / window.size(),
                       std::ranges::min(window), std::ranges::max(window)};
  };
  return absl::OkStatus();
}

absl::Status Lookups(size_t rows, Job& job) {
  const size_t entries = std::min<size_t>(rows, 100'000);
  ASSIGN_OR_RETURN(const Numbers keys, job.AddUniform(entries, 0, 1e9));
  ASSIGN_OR_RETURN(const Numbers values, job.AddUniform(entries, 0, 100));
  ASSIGN_OR_RETURN(const Numbers wanted, job.AddChoices(rows, keys));
  std::map<double, double> table;
  for (size_t i = 0; i < entries; ++i) table.emplace(keys[i], values[i]);
  job.formulas = {absl::StrCat("D2=VLOOKUP(C2,$A$2:$B$", entries + 1, ",2,FALSE)")};
  job.expected = [=](size_t row) { return std::vector{table.at(wanted[row])}; };
  return absl::OkStatus();
}

absl::Status GroupSums(size_t rows, Job& job) {
  std::mt19937_64 random(1);
  std::vector<double> labels(1000);
  for (double& label : labels) label = std::uniform_real_distribution(0.0, 1e9)(random);
  ASSIGN_OR_RETURN(const Numbers keys, job.AddChoices(rows, labels));
  ASSIGN_OR_RETURN(const Numbers values, job.AddUniform(rows, 0, 100));
  std::unordered_map<double, long double> sums;
  for (size_t row = 0; row < rows; ++row) sums[keys[row]] += values[row];
  job.formulas = {"C2=SUMIFS(B:B,A:A,A2)"};
  job.expected = [=](size_t row) { return std::vector{static_cast<double>(sums.at(keys[row]))}; };
  return absl::OkStatus();
}

absl::Status Check(const Job& job, const formula::Results& results) {
  constexpr size_t kStride = 101;
  for (size_t row = 0; row < job.table.rows(); row += kStride) {
    const std::vector<double> expected = job.expected(row);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSIGN_OR_RETURN(const Numbers cells, results.columns[i].cells->OnHost<double>());
      RETURN_IF_ERROR(
          CheckAnswer(std::abs(cells[row] - expected[i]) < 1e-12 * std::max(50.0, expected[i])));
    }
  }
  return absl::OkStatus();
}

Workload Timed(std::string id, Workload::Scale scale, absl::Status (*make)(size_t, Job&),
               size_t rows) {
  return {std::move(id), scale, [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            const auto job = std::make_shared<Job>();
            RETURN_IF_ERROR(make(rows, *job));
            const auto engine = std::make_shared<formula::Engine>(device, host);
            const auto evaluate = [=]() -> absl::StatusOr<formula::Results> {
              const formula::Names names = formula::NamesOf(job->table);
              std::vector<formula::Formula> formulas;
              for (const std::string& text : job->formulas) {
                ASSIGN_OR_RETURN(formulas.emplace_back(), formula::ParseAssignment(text, names));
              }
              return RunAlone(engine->Evaluate(job->table, std::move(formulas)));
            };
            ASSIGN_OR_RETURN(const formula::Results results, evaluate());
            RETURN_IF_ERROR(Check(*job, results));
            return [=] { return evaluate().status(); };
          }};
}

}  // namespace

std::vector<Workload> FormulaWorkloads() {
  std::vector<Workload> workloads;
  int number = 0;
  for (const auto make : {BlackScholes, Windows, Lookups, GroupSums}) {
    const std::string id = absl::StrCat("F", ++number);
    workloads.push_back(Timed(id, Workload::Scale::kAccelerator, make, size_t{1} << 26));
    workloads.push_back(Timed(id + "-small", Workload::Scale::kCpu, make, 10'000'000));
  }
  return workloads;
}

}  // namespace quern::benchmarks
