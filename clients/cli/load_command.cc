// `quern load`: measures the rate and the latency of calls.

#include <list>

#include "absl/strings/str_format.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/bare_echo.h"
#include "clients/cli/commands.h"
#include "clients/cli/load_generator.h"
#include "clients/cli/option_checks.h"
#include "google/protobuf/struct.pb.h"

namespace quern::cli {
namespace {

using client::Client;

struct LoadArguments {
  std::string work;
  bool stream = false;
  double seconds = 5;
  size_t payload_bytes = 0;
  LoadGenerator::Options options;
};

struct Scenario {
  std::string name;
  LoadGenerator load;
};

constexpr std::array<std::pair<const char*, double>, 4> kPercentiles = {
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"max", 1}}};

std::function<LoadGenerator::Caller()> Pings(const Client& client, const std::string& payload) {
  return [=] { return [=] { return client.Ping(payload); }; };
}

std::function<LoadGenerator::Caller()> StreamedPings(const Client& client,
                                                     const std::string& payload) {
  return [=] { return [=, ping = client.OpenPingStream()]() mutable { return ping(payload); }; };
}

std::function<LoadGenerator::Caller()> StreamedBatches(const Client& client,
                                                       const v1::ComputeLikelihoodRequest& batch) {
  return [=] {
    return [=, ask = client.OpenLikelihoodStream()]() mutable { return ask(batch).status(); };
  };
}

absl::StatusOr<v1::Work> ReadWork(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  v1::Work work;
  const absl::Status status = ParseJson(json, work);
  if (!status.ok()) return InvalidInput("work", status.message());
  return work;
}

// Scenarios take turns, so that a change in the machine's load affects them all alike.
absl::Status Measure(std::list<Scenario>& scenarios, double seconds) {
  const int rounds = scenarios.size() > 1 ? 10 : 1;
  for (Scenario& scenario : scenarios) {
    const absl::Status status = scenario.load.WarmUp();
    if (!RetryDelayOf(status)) RETURN_IF_ERROR(status);
  }
  for (int round = 0; round < rounds; ++round) {
    for (Scenario& scenario : scenarios) scenario.load.Run(seconds / rounds / scenarios.size());
  }
  return absl::OkStatus();
}

absl::Status PrintAsJson(const std::list<Scenario>& scenarios) {
  google::protobuf::Struct report;
  for (const auto& [name, load] : scenarios) {
    auto& fields = *(*report.mutable_fields())[name].mutable_struct_value()->mutable_fields();
    fields["calls"].set_number_value(load.calls());
    fields["calls_per_second"].set_number_value(load.calls_per_second());
    for (const auto& [label, share] : kPercentiles) {
      fields[std::string(label) + "_seconds"].set_number_value(load.Percentile(share));
    }
    auto& failures = *fields["failures"].mutable_struct_value()->mutable_fields();
    for (const auto& [kind, count] : load.failures()) failures[kind].set_number_value(count);
  }
  return PrintJson(report);
}

void PrintAsTable(const std::list<Scenario>& scenarios) {
  absl::PrintF("%-16s%10s%10s", "", "calls", "calls/s");
  for (const auto& [label, share] : kPercentiles) absl::PrintF("%7s ms", label);
  for (const auto& [name, load] : scenarios) {
    absl::PrintF("\n%-16s%10d%10.1f", name, load.calls(), load.calls_per_second());
    for (const auto& [label, share] : kPercentiles)
      absl::PrintF("%10.3f", 1e3 * load.Percentile(share));
    for (const auto& [kind, count] : load.failures())
      absl::PrintF("\n  %d failed: %s", count, kind);
  }
  absl::PrintF("\n");
  if (scenarios.size() == 1) return;
  const auto median = [&](int index) {
    return std::next(scenarios.begin(), index)->load.Percentile(0.5);
  };
  absl::PrintF(
      "\nAt the median, a call takes %.2f and a streamed message %.2f times as long as with\n"
      "a bare gRPC echo on this machine.\n",
      median(0) / median(1), median(2) / median(3));
}

absl::Status Load(const Invocation& invocation, const LoadArguments& arguments) {
  std::unique_ptr<BareEcho> echo;
  if (arguments.work.empty()) {
    ASSIGN_OR_RETURN(
        echo, BareEcho::Start(invocation.server.empty() || invocation.server.starts_with("unix")));
  }
  ASSIGN_OR_RETURN(const Client daemon, invocation.Connect());
  std::list<Scenario> scenarios;
  const auto add = [&](const char* name, std::function<LoadGenerator::Caller()> make_caller) {
    scenarios.emplace_back(name, LoadGenerator(std::move(make_caller), arguments.options));
  };
  if (echo != nullptr) {
    const Client bare = Client::Connect(echo->address());
    const std::string payload(arguments.payload_bytes, 'x');
    add("call", Pings(daemon, payload));
    add("bare_call", Pings(bare, payload));
    add("stream", StreamedPings(daemon, payload));
    add("bare_stream", StreamedPings(bare, payload));
  } else {
    ASSIGN_OR_RETURN(const v1::Work work, ReadWork(arguments.work));
    if (!arguments.stream) {
      add("work", [=] { return [=] { return daemon.Run(work).status(); }; });
    } else if (work.has_compute_likelihood()) {
      add("work", StreamedBatches(daemon, work.compute_likelihood()));
    } else {
      return InvalidInput("work", "--stream needs a compute_likelihood");
    }
  }
  RETURN_IF_ERROR(Measure(scenarios, arguments.seconds));
  if (invocation.json) return PrintAsJson(scenarios);
  PrintAsTable(scenarios);
  return absl::OkStatus();
}

}  // namespace

Command AddLoadCommand(CLI::App& app) {
  const auto arguments = std::make_shared<LoadArguments>();
  CLI::App* parser = app.add_subcommand(
      "load",
      "Measure the rate and latency of empty calls beside a bare gRPC echo, or of real work");
  parser->option_defaults()->always_capture_default();
  CLI::Option* work = parser->add_option(
      "--work", arguments->work,
      R"(A JSON file of a quern.v1.Work, such as {"verify": {"start": "1", "end": "1e6"}})");
  parser->add_flag("--stream", arguments->stream, "Send likelihoods on a stream, not as calls")
      ->needs(work);
  parser->add_option("--seconds", arguments->seconds, "How long to go on")
      ->check(CLI::Range(0.01, 3600.0));
  parser->add_option("--concurrency", arguments->options.concurrency, "Calls at once")
      ->transform(AsCount())
      ->check(CLI::Range(1, 4096));
  parser->add_option("--rate", arguments->options.rate, "Calls a second; 0 for as many as possible")
      ->transform(AsCountOrFraction())
      ->check(CLI::NonNegativeNumber);
  parser
      ->add_option("--payload-bytes", arguments->payload_bytes, "Size of each ping and its answer")
      ->transform(AsCount())
      ->check(CLI::Range(0, 1 << 21))
      ->excludes(work);
  return {parser,
          [arguments](const Invocation& invocation) { return Load(invocation, *arguments); }};
}

}  // namespace quern::cli
