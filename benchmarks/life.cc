#include "tests/reference/life.h"

#include <algorithm>

#include "benchmarks/workloads.h"
#include "kernels/life/engine.h"

namespace quern::benchmarks {
namespace {

// An accelerator's whole result is compared with the CPU's. The reference is far slower still, so
// the CPU is compared with it over one pass and a generation.
absl::Status Check(life::Engine& engine, Device& device, Cpu& host, const life::Board& soup,
                   uint64_t generations) {
  if (device.AsCpu() != nullptr) {
    constexpr int kGenerations = 17;
    ASSIGN_OR_RETURN(const life::Board result, RunAlone(engine.Step(soup, kGenerations)));
    return CheckAnswer(reference::LifeGrid::FromBoard(result) ==
                       reference::LifeGrid::FromBoard(soup).After(kGenerations));
  }
  ASSIGN_OR_RETURN(const life::Board result, RunAlone(engine.Step(soup, generations)));
  ASSIGN_OR_RETURN(const life::Board expected,
                   RunAlone(life::Engine(host).Step(soup, generations)));
  ASSIGN_OR_RETURN(const std::span<const u64> cells, result.cells->OnHost<u64>());
  ASSIGN_OR_RETURN(const std::span<const u64> expected_cells, expected.cells->OnHost<u64>());
  return CheckAnswer(result.census.population == expected.census.population &&
                     std::ranges::equal(cells, expected_cells));
}

Workload Soup(std::string id, Workload::Scale scale, const char* rule_text, uint64_t generations) {
  return {std::move(id), scale, [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            const auto engine = std::make_shared<life::Engine>(device);
            ASSIGN_OR_RETURN(const life::Rule rule, life::ParseRule(rule_text));
            ASSIGN_OR_RETURN(const life::Board soup,
                             RunAlone(engine->StepRandom(rule, {.seed = 1}, 0)));
            RETURN_IF_ERROR(Check(*engine, device, host, soup, generations));
            return [=] { return RunAlone(engine->Step(soup, generations)).status(); };
          }};
}

}  // namespace

std::vector<Workload> LifeWorkloads() {
  return {Soup("L1", Workload::Scale::kAccelerator, "B3/S23:T65536", 1024),
          Soup("L2", Workload::Scale::kAccelerator, "B36/S23:T65536", 1024),
          Soup("L1-small", Workload::Scale::kCpu, "B3/S23:T4096", 1000)};
}

}  // namespace quern::benchmarks
