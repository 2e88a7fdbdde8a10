#include "tests/reference/likelihood.h"

#include <cmath>
#include <numeric>

#include "benchmarks/workloads.h"
#include "kernels/likelihood/engine.h"
#include "kernels/likelihood/model/model_string.h"

namespace quern::benchmarks {
namespace {

bool AreClose(double a, double b) { return std::abs(a - b) <= 1e-11 * std::abs(b); }

// The first sites against the reference, and the total against the sites and the CPU.
absl::Status Check(likelihood::Engine& engine, Cpu& host,
                   std::span<const likelihood::Sequence> sequences, likelihood::Request request) {
  constexpr size_t kCheckedSites = 300;
  ASSIGN_OR_RETURN(const auto on_host, RunAlone(likelihood::Engine(host).Compute(request)));
  request.include_sites = true;
  ASSIGN_OR_RETURN(const auto results, RunAlone(engine.Compute(request)));
  const auto& [total, sites] = results.front();
  const std::vector<double> expected =
      reference::SiteLogLikelihoods(sequences, request.model, request.trees.front(), kCheckedSites);
  return CheckAnswer(std::equal(expected.begin(), expected.end(), sites.begin(), AreClose) &&
                     AreClose(total, std::accumulate(sites.begin(), sites.end(), 0.0)) &&
                     AreClose(total, on_host.front().total));
}

Workload RandomDna(std::string id, size_t taxa, size_t patterns) {
  return {std::move(id), Workload::Scale::kAnyDevice,
          [=](Device& device, Cpu& host) -> absl::StatusOr<TimedCall> {
            std::mt19937 random(1);
            const auto sequences = reference::RandomSequences(taxa, patterns, "ACGT", random);
            likelihood::Request request{.trees = {reference::RandomTree(taxa, 2, random)}};
            ASSIGN_OR_RETURN(request.alignment, likelihood::Alignment::Compress(sequences));
            ASSIGN_OR_RETURN(request.model,
                             likelihood::ParseModel("GTR{1.3,4.1,0.7,0.9,5.2}+F+G4{0.5}",
                                                    request.alignment->empirical_frequencies));
            const auto engine = std::make_shared<likelihood::Engine>(device);
            RETURN_IF_ERROR(Check(*engine, host, sequences, request));
            return [engine, request]() mutable {
              for (likelihood::Tree::Node& node : request.trees.front().nodes) {
                node.length *= 1.0001;
              }
              return RunAlone(engine->Compute(request)).status();
            };
          }};
}

}  // namespace

std::vector<Workload> LikelihoodWorkloads() {
  return {RandomDna("W1", 128, 100'000), RandomDna("W2", 1000, 10'000), RandomDna("W3", 64, 1000)};
}

}  // namespace quern::benchmarks
