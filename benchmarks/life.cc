#include "tests/reference/life.h"

#include "benchmarks/workloads.h"
#include "kernels/life/engine.h"

namespace quern::benchmarks {
namespace {

using Scale = Workload::Scale;

absl::StatusOr<life::Board> Step(life::Engine& engine, life::StepInput start,
                                 uint64_t generations) {
  ASSIGN_OR_RETURN(life::StepResult outcome,
                   RunAlone(engine.Step(std::move(start), {generations})));
  return std::move(outcome.board);
}

// An accelerator's whole result is compared with the CPU's. The reference is far slower still, so
// the CPU is compared with it over one pass and a generation.
absl::Status Check(life::Engine& engine, Device& device, Cpu& host, const life::Board& soup,
                   uint64_t generations) {
  if (device.AsCpu() != nullptr) {
    constexpr int kGenerations = 17;
    ASSIGN_OR_RETURN(const life::Board result, Step(engine, {soup}, kGenerations));
    return CheckAnswer(reference::LifeCells::FromBoard(result) ==
                       reference::LifeCells::FromBoard(soup).After(kGenerations));
  }
  life::Engine on_host(host);
  ASSIGN_OR_RETURN(const life::Board result, Step(engine, {soup}, generations));
  ASSIGN_OR_RETURN(const life::Board expected, Step(on_host, {soup}, generations));
  ASSIGN_OR_RETURN(const bool has_same_cells, Repeats(expected, result));
  return CheckAnswer(has_same_cells && result.Bounds() == expected.Bounds());
}

// The soup fills the grid, or has `side` cells a side.
Workload Soup(std::string id, Scale scale, const char* rule_text, uint64_t generations,
              int64_t side = 0) {
  return {std::move(id), scale, [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            const auto engine = std::make_shared<life::Engine>(device);
            ASSIGN_OR_RETURN(const life::Rule rule, life::ParseRule(rule_text));
            ASSIGN_OR_RETURN(const life::Soup seed,
                             life::FitSoup({.seed = 1, .width = side, .height = side}, rule.grid));
            ASSIGN_OR_RETURN(const life::Board soup, Step(*engine, {{rule}, seed}, 0));
            RETURN_IF_ERROR(Check(*engine, device, host, soup, generations));
            return [=] { return Step(*engine, {soup}, generations).status(); };
          }};
}

// Soups on a 64 by 64 torus, each until it has settled. Some are checked against the dense engine.
Workload Soups(std::string id, Scale scale, size_t count) {
  return {std::move(id), scale, [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            const auto engine = std::make_shared<life::Engine>(device);
            const auto batch =
                std::make_shared<life::Batch>(life::Batch{.generations = 1'000'000,
                                                          .max_period = 1024,
                                                          .first_soup = {.width = 64, .height = 64},
                                                          .soups = count});
            ASSIGN_OR_RETURN(batch->rule, life::ParseRule("B3/S23:T64"));
            ASSIGN_OR_RETURN(const life::BatchResult results, RunAlone(engine->StepBatch(*batch)));
            life::Engine on_host(host);
            for (life::Soup soup = batch->first_soup; soup.seed < count; soup.seed += count / 50) {
              ASSIGN_OR_RETURN(const life::Board end,
                               Step(on_host, {{batch->rule}, soup}, batch->generations));
              RETURN_IF_ERROR(CheckAnswer(end.Population() == results.populations[soup.seed]));
            }
            return [=] { return RunAlone(engine->StepBatch(*batch)).status(); };
          }};
}

}  // namespace

std::vector<Workload> LifeWorkloads() {
  return {Soup("L1", Scale::kAccelerator, "B3/S23:T65536", 1024),
          Soup("L2", Scale::kAccelerator, "B36/S23:T65536", 1024),
          Soup("L1-ragged", Scale::kAccelerator, "B3/S23:T65409,65663", 1024),
          Soup("L1-narrow", Scale::kAccelerator, "B3/S23:T3901,1100991", 1024),
          Soup("L1-plane", Scale::kAccelerator, "B3/S23:P65536", 1024),
          Soup("L1-klein", Scale::kAccelerator, "B3/S23:K65536*,65536", 1024),
          Soup("L1-unbounded", Scale::kAccelerator, "B3/S23", 1024, 65536),
          Soup("L-generations", Scale::kAccelerator, "345/2/4:T16384", 1024),
          Soup("L-isotropic", Scale::kAccelerator, "B3/S2-i34q:T16384", 1024),
          Soups("L-batch", Scale::kAccelerator, 1 << 17),
          Soup("L1-small", Scale::kCpu, "B3/S23:T4096", 1000),
          Soup("L2-small", Scale::kCpu, "B36/S23:T4096", 1000),
          Soup("L-isotropic-small", Scale::kCpu, "B3/S2-i34q:T4096", 1000),
          Soups("L-batch-small", Scale::kCpu, 1 << 11)};
}

}  // namespace quern::benchmarks
