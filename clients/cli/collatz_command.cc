// `quern collatz` and its subcommands.

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"
#include "clients/cli/option_checks.h"

namespace quern::cli {
namespace {

// The arguments of all the subcommands.
struct CollatzArguments {
  std::string start;  // Or the one number.
  std::string end;
  std::string sieve = "descent";
  int32_t step_limit = 0;
  v1::CollatzMap map;
  std::string threshold;
  std::vector<std::string> measures;
  std::string record_kind = "path";
  int32_t bits = 0;
  std::vector<std::string> results;
  std::string plot;
  std::string values;
};

const std::map<std::string, v1::CollatzMeasure>& Measures() {
  static const std::map<std::string, v1::CollatzMeasure> measures = {
      {"peak", v1::COLLATZ_MEASURE_PEAK},           {"delay", v1::COLLATZ_MEASURE_DELAY},
      {"glide", v1::COLLATZ_MEASURE_GLIDE},         {"glide_peak", v1::COLLATZ_MEASURE_GLIDE_PEAK},
      {"delay_sum", v1::COLLATZ_MEASURE_DELAY_SUM}, {"glide_sum", v1::COLLATZ_MEASURE_GLIDE_SUM}};
  return measures;
}

template <typename Request>
Request& WithRange(const Invocation& invocation, const CollatzArguments& arguments,
                   Request* request) {
  request->set_start(arguments.start);
  request->set_end(arguments.end);
  return invocation.SetDeviceAndPriority(request);
}

template <typename Request>
void SetRules(const CollatzArguments& arguments, Request& request) {
  request.set_sieve(arguments.sieve == "full" ? v1::SIEVE_FULL : v1::SIEVE_DESCENT);
  request.set_step_limit(arguments.step_limit);
  *request.mutable_map() = arguments.map;
}

absl::StatusOr<client::Client> ConnectForNoJob(const Invocation& invocation) {
  if (invocation.detach) {
    return absl::InvalidArgumentError("of collatz, only verify, scan and checksum can be jobs");
  }
  return invocation.Connect();
}

// The daemon answers these calls on the CPU, so a private one need open no driver.
absl::StatusOr<client::Client> ConnectToHost(Invocation invocation) {
  invocation.device = "cpu";
  return ConnectForNoJob(invocation);
}

template <typename Response>
absl::Status Show(const Invocation& invocation, const absl::StatusOr<Response>& response) {
  RETURN_IF_ERROR(response.status());
  PrintWarnings(*response);
  return invocation.json ? PrintJson(*response) : Print(*response);
}

absl::Status Verify(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::Work work;
  v1::VerifyRequest& request = WithRange(invocation, arguments, work.mutable_verify());
  SetRules(arguments, request);
  request.set_peak_threshold(arguments.threshold);
  return invocation.RunWork(std::move(work));
}

absl::Status Scan(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::Work work;
  v1::ScanRequest& request = WithRange(invocation, arguments, work.mutable_scan());
  for (const std::string& name : arguments.measures) request.add_measures(Measures().at(name));
  return invocation.RunWork(std::move(work));
}

absl::Status Checksum(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::Work work;
  v1::ComputeChecksumRequest& request =
      invocation.SetDeviceAndPriority(work.mutable_compute_checksum());
  request.set_task_id(arguments.start);
  request.set_task_size(arguments.bits);
  return invocation.RunWork(std::move(work));
}

absl::Status Records(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::StreamRecordsRequest request;
  WithRange(invocation, arguments, &request).set_above(arguments.threshold);
  const std::string& kind = arguments.record_kind;
  request.set_measure(Measures().at(kind == "path" ? "peak" : kind));
  ASSIGN_OR_RETURN(const client::Client client, ConnectForNoJob(invocation));
  return client.StreamRecords(request, [&](const v1::StreamRecordsResponse& message) {
    PrintWarnings(message);
    absl::Status status;
    for (const v1::CollatzRecord& record : message.records()) {
      status.Update(invocation.json
                        ? PrintJson(record, /*on_one_line=*/true)
                        : WriteFile("-", absl::StrCat(record.n(), "\t", record.value(), "\n")));
    }
    return status;
  });
}

absl::Status Explain(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::ExplainRequest request;
  request.set_n(arguments.start);
  SetRules(arguments, request);
  ASSIGN_OR_RETURN(const client::Client client, ConnectToHost(invocation));
  return Show(invocation, client.Explain(request));
}

absl::Status Trajectory(const Invocation& invocation, const CollatzArguments& arguments) {
  if (!arguments.plot.empty() && arguments.plot == arguments.values) {
    return absl::InvalidArgumentError("the plot and the values need different places");
  }
  v1::TraceTrajectoryRequest request;
  request.set_n(arguments.start);
  request.set_draw_plot(!arguments.plot.empty());
  request.set_list_values(!arguments.values.empty());
  ASSIGN_OR_RETURN(const client::Client client, ConnectToHost(invocation));
  ASSIGN_OR_RETURN(v1::TraceTrajectoryResponse response, client.TraceTrajectory(request));
  if (response.has_plot()) RETURN_IF_ERROR(WriteFile(arguments.plot, BytesOf(response.plot())));
  if (response.has_values()) {
    RETURN_IF_ERROR(WriteFile(arguments.values, BytesOf(response.values())));
  }
  if (arguments.plot == "-" || arguments.values == "-") {
    PrintWarnings(response);
    return absl::OkStatus();
  }
  response.clear_plot();
  response.clear_values();
  return Show<v1::TraceTrajectoryResponse>(invocation, response);
}

absl::Status Survivors(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::CountSurvivorsRequest request;
  request.set_depth(arguments.bits);
  ASSIGN_OR_RETURN(const client::Client client, ConnectToHost(invocation));
  return Show(invocation, client.CountSurvivors(request));
}

absl::Status Merge(const Invocation& invocation, const CollatzArguments& arguments) {
  v1::MergeRangesRequest request;
  for (const std::string& path : arguments.results) {
    ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
    // Only a verification has a checksum.
    google::protobuf::Message* result = request.add_scans();
    if (json.find("\"checksum\"") != std::string::npos) {
      request.mutable_scans()->RemoveLast();
      result = request.add_verifications();
    }
    if (const absl::Status status = ParseJson(json, *result); !status.ok()) {
      return InvalidInput("result",
                          absl::StrCat(Quote(path), " is not the --json output of verify or scan: ",
                                       status.message()));
    }
  }
  ASSIGN_OR_RETURN(const client::Client client, ConnectToHost(invocation));
  ASSIGN_OR_RETURN(const v1::MergeRangesResponse merged, client.MergeRanges(request));
  return merged.has_scan() ? Show<v1::ScanResponse>(invocation, merged.scan())
                           : Show<v1::VerifyResponse>(invocation, merged.verification());
}

void AddRange(CLI::App& parser, CollatzArguments& arguments) {
  parser.add_option("START", arguments.start, "The first number, such as 1, 1e9 or 2^71")
      ->required();
  parser.add_option("END", arguments.end, "One past the last, such as 2^71+2^40")->required();
}

void AddRules(CLI::App& parser, CollatzArguments& arguments) {
  parser
      .add_option("--sieve", arguments.sieve,
                  "full is faster, but keeps only all-time path records")
      ->transform(CLI::IsMember({"descent", "full"}, CLI::ignore_case))
      ->capture_default_str();
  parser
      .add_option("--step-limit", arguments.step_limit,
                  "A number that needs more steps is undecided (100000)")
      ->transform(AsCount());
  parser.add_option("--multiplier", *arguments.map.mutable_multiplier(), "The a of a*n+b (3)");
  parser.add_option("--addend", *arguments.map.mutable_addend(), "The b of a*n+b (1)");
}

std::string WithUnderscores(const std::string& name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"-", "_"}});
}

}  // namespace

std::vector<Command> AddCollatzCommands(CLI::App& app) {
  RegisterReport<v1::VerifyResponse>(Print);
  RegisterReport<v1::ScanResponse>(Print);
  RegisterReport<v1::ComputeChecksumResponse>(Print);
  const auto arguments = std::make_shared<CollatzArguments>();
  CLI::App& collatz = *app.add_subcommand("collatz", "The 3n+1 problem")->require_subcommand(1);
  std::vector<Command> commands;
  const auto add = [&](const std::string& name, auto run, const std::string& help) -> CLI::App& {
    commands.push_back(
        {collatz.add_subcommand(name, help),
         [arguments, run](const Invocation& invocation) { return run(invocation, *arguments); }});
    return *commands.back().parser;
  };

  CLI::App& verify =
      add("verify", Verify, "Show that every number of a range leads to a smaller one");
  AddRange(verify, *arguments);
  AddRules(verify, *arguments);
  verify.add_option("--peak-threshold", arguments->threshold,
                    "List the numbers that climb to this");

  CLI::App& explain = add("explain", Explain, "Show why one number leads to a smaller one");
  explain.add_option("N", arguments->start, "Such as 27 or 2^71+27")->required();
  AddRules(explain, *arguments);

  CLI::App& scan =
      add("scan", Scan, "Find a range's highest peak, longest delay and glide, and sums");
  AddRange(scan, *arguments);
  scan.add_option("--only", arguments->measures, "Measures with commas between; fewer are faster")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(CLI::IsMember(Measures(), WithUnderscores));

  CLI::App& records = add("records", Records, "Print each number that beats all before it");
  AddRange(records, *arguments);
  records.add_option("--of", arguments->record_kind, "Path records are those of the peak")
      ->transform(CLI::IsMember({"path", "peak", "delay", "glide", "glide_peak"}, WithUnderscores))
      ->capture_default_str();
  records.add_option("--above", arguments->threshold, "A value that a record must also exceed");

  add("merge", Merge, "Join the results of adjacent ranges")
      .add_option("FILE", arguments->results, "The --json output of verify or scan")
      ->required();

  CLI::App& checksum = add("checksum", Checksum, "Compute the counters of Barina's OpenCL kernel");
  checksum.add_option("TASK_ID", arguments->start, "Such as 2^31")->required();
  checksum.add_option("TASK_SIZE", arguments->bits, "A task has 2^TASK_SIZE numbers")
      ->transform(AsCount())
      ->required();

  CLI::App& trajectory = add("trajectory", Trajectory, "Follow one number of any size to 1");
  trajectory.add_option("N", arguments->start, "Such as 27 or 10^5000+1")->required();
  trajectory
      .add_option("-o,--output", arguments->plot, "Plot it in an .svg file; - for standard output")
      ->check(HasExtension("a plot", {"svg"}));
  trajectory
      .add_option("--values", arguments->values,
                  "Write its values to a .txt file, one on each line")
      ->check(HasExtension("a list of values", {"txt", "csv", "tsv", "dat"}));

  add("survivors", Survivors, "Count the residues that the descent sieve keeps")
      .add_option("DEPTH", arguments->bits, "They are residues mod 2^DEPTH")
      ->transform(AsCount())
      ->required();
  return commands;
}

}  // namespace quern::cli
