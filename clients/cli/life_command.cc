#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"

namespace quern::cli {
namespace {

struct Arguments {
  std::string pattern;
  std::optional<uint64_t> seed;
  double density = 0.5;
  std::string generations;
  std::string rule;
  std::string output;
};

absl::Status Step(const Invocation& invocation, const Arguments& arguments) {
  v1::Work work;
  v1::StepRequest& request = invocation.Address(work.mutable_step());
  request.set_generations(arguments.generations);
  request.set_rule(arguments.rule);
  if (!arguments.output.empty()) request.set_output_format(v1::PATTERN_FORMAT_RLE);
  if (arguments.seed) {
    request.mutable_random()->set_seed(*arguments.seed);
    request.mutable_random()->set_density(arguments.density);
  } else if (arguments.pattern.empty()) {
    return absl::InvalidArgumentError("name a PATTERN file, or a seed with --random");
  } else {
    ASSIGN_OR_RETURN(*request.mutable_pattern()->mutable_data(), ReadFile(arguments.pattern));
  }
  return invocation.Perform(std::move(work), arguments.output);
}

std::string CheckRleName(const std::string& path) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  return extension.empty() || extension == ".rle"
             ? ""
             : "patterns are written as RLE, so name a .rle file";
}

}  // namespace

absl::Status Print(const v1::StepResponse& response) {
  const v1::Bounds& bounds = response.bounds();
  PrintField("rule", response.rule());
  PrintField("generation", response.generation());
  PrintField("population", response.population());
  PrintField("bounds", absl::StrFormat("%s x %s at (%s, %s)", bounds.width(), bounds.height(),
                                       bounds.left(), bounds.top()));
  PrintExecution(response.execution());
  return absl::OkStatus();
}

Command AddLifeCommand(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* parser = app.add_subcommand("life", "Life-like cellular automata")
                         ->require_subcommand(1)
                         ->add_subcommand("step", "Advance a pattern or a random board");
  CLI::Option* pattern = parser->add_option("PATTERN", arguments->pattern, "An RLE file");
  CLI::Option* random =
      parser->add_option("--random", arguments->seed, "Start from the random board with this seed")
          ->excludes(pattern);
  parser->add_option("--density", arguments->density, "The random board's share of live cells")
      ->needs(random)
      ->capture_default_str();
  parser->add_option("-n,--generations", arguments->generations, "Such as 1000, 1e6 or 2^20")
      ->required();
  parser->add_option("--rule", arguments->rule,
                     "Such as B36/S23 or B3/S23:T512,512; overrides the file's");
  parser
      ->add_option("-o,--output", arguments->output,
                   "Write the result as RLE; - for standard output")
      ->check(CheckRleName);
  return {parser,
          [arguments](const Invocation& invocation) { return Step(invocation, *arguments); }};
}

}  // namespace quern::cli
