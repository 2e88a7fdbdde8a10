// `quern life` and its subcommands.

#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"
#include "clients/cli/file_formats.h"
#include "clients/cli/option_checks.h"

namespace quern::cli {
namespace {

// The arguments of all three subcommands.
struct LifeArguments {
  std::vector<std::string> patterns;
  std::string board;
  std::optional<uint64_t> seed;
  double density = 0.5;
  std::vector<uint32_t> size;
  uint32_t count = 1;

  std::string generations;
  std::string rule;
  v1::LifeEngine engine = v1::LIFE_ENGINE_UNSPECIFIED;
  uint64_t hashlife_bytes = 0;
  std::string interval;
  uint32_t max_period = 0;
  bool keeps_board = false;

  std::string output;
  std::string format;
  std::vector<std::string> window;
  uint32_t picture_side = 0;
};

// The pattern formats, by their files' extensions.
const std::map<std::string, v1::PatternFormat>& Formats() {
  static const std::map<std::string, v1::PatternFormat> formats = {
      {"rle", v1::PATTERN_FORMAT_RLE},       {"cells", v1::PATTERN_FORMAT_PLAINTEXT},
      {"txt", v1::PATTERN_FORMAT_PLAINTEXT}, {"mc", v1::PATTERN_FORMAT_MACROCELL},
      {"png", v1::PATTERN_FORMAT_PNG},       {"gif", v1::PATTERN_FORMAT_GIF}};
  return formats;
}

absl::StatusOr<v1::PatternFormat> OutputFormat(const LifeArguments& arguments) {
  const std::string extension = LowerCaseExtension(arguments.output);
  if (extension.empty()) return Formats().at(arguments.format.empty() ? "rle" : arguments.format);
  const v1::PatternFormat format = Formats().at(extension);
  if (arguments.format.empty() || Formats().at(arguments.format) == format) return format;
  return absl::InvalidArgumentError(absl::StrCat("a .", extension, " file cannot hold --format ",
                                                 arguments.format, "; leave that option out"));
}

void DescribeSoup(const LifeArguments& arguments, v1::RandomBoard& random) {
  random.set_seed(arguments.seed.value_or(0));
  random.set_density(arguments.density);
  if (arguments.size.empty()) return;
  random.set_width(arguments.size.front());
  random.set_height(arguments.size.back());
}

absl::Status FillIn(const LifeArguments& arguments, v1::StepRequest& request) {
  request.set_generations(arguments.generations);
  request.set_rule(arguments.rule);
  request.set_engine(arguments.engine);
  request.set_hashlife_memory_bytes(arguments.hashlife_bytes);
  request.set_sample_interval(arguments.interval);
  request.set_max_period(arguments.max_period);
  request.set_keep_board(arguments.keeps_board);
  request.set_picture_side(arguments.picture_side);
  if (!arguments.output.empty()) {
    ASSIGN_OR_RETURN(const v1::PatternFormat format, OutputFormat(arguments));
    request.set_output_format(format);
  }
  if (!arguments.window.empty()) {
    request.mutable_window()->set_left(arguments.window[0]);
    request.mutable_window()->set_top(arguments.window[1]);
    request.mutable_window()->set_width(arguments.window[2]);
    request.mutable_window()->set_height(arguments.window[3]);
  }
  if (arguments.seed) {
    DescribeSoup(arguments, *request.mutable_random());
  } else if (!arguments.board.empty()) {
    request.set_board_handle(arguments.board);
  } else if (arguments.patterns.empty()) {
    return absl::InvalidArgumentError("name a PATTERN file, or a seed with --random");
  } else {
    ASSIGN_OR_RETURN(*request.mutable_pattern()->mutable_data(), ReadFile(arguments.patterns[0]));
  }
  return absl::OkStatus();
}

absl::Status CheckKeepable(const Invocation& invocation, const LifeArguments& arguments) {
  if (!arguments.keeps_board || !invocation.server.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "a kept board needs a daemon that stays: name one with --server or QUERN_SERVER");
}

absl::Status Step(const Invocation& invocation, const LifeArguments& arguments) {
  RETURN_IF_ERROR(CheckKeepable(invocation, arguments));
  v1::Work work;
  RETURN_IF_ERROR(FillIn(arguments, invocation.SetDeviceAndPriority(work.mutable_step())));
  return invocation.RunWork(std::move(work), arguments.output);
}

// "x.png" becomes "x-120.png".
std::string FrameName(const std::string& output, const std::string& generation) {
  const std::filesystem::path path(output);
  return output == "-" ? output
                       : absl::StrCat((path.parent_path() / path.stem()).string(), "-", generation,
                                      path.extension().string());
}

absl::Status Watch(const Invocation& invocation, const LifeArguments& arguments) {
  if (invocation.detach) {
    return absl::InvalidArgumentError("a stream is no job; detach `life step --every` instead");
  }
  v1::StepRequest request;
  RETURN_IF_ERROR(FillIn(arguments, invocation.SetDeviceAndPriority(&request)));
  ASSIGN_OR_RETURN(const client::Client client, invocation.Connect());
  const bool prints_samples = arguments.output != "-";
  bool is_first = true;
  const auto show = [&](v1::LifeSample sample) -> absl::Status {
    PrintWarnings(sample);
    if (const std::unique_ptr<v1::File> file(sample.release_pattern()); file) {
      RETURN_IF_ERROR(WriteFile(FrameName(arguments.output, sample.generation()), BytesOf(*file)));
    }
    if (!prints_samples) return absl::OkStatus();
    return invocation.json ? PrintJson(sample, /*on_one_line=*/true)
                           : Print(sample, std::exchange(is_first, false));
  };
  return client.StreamSteps(std::move(request), show).status();
}

absl::Status StepBatch(const Invocation& invocation, const LifeArguments& arguments) {
  v1::Work work;
  v1::StepBatchRequest& request = invocation.SetDeviceAndPriority(work.mutable_step_batch());
  request.set_generations(arguments.generations);
  request.set_rule(arguments.rule);
  request.set_max_period(arguments.max_period);
  for (const std::string& path : arguments.patterns) {
    ASSIGN_OR_RETURN(*request.add_patterns()->mutable_data(), ReadFile(path));
  }
  if (arguments.seed) {
    DescribeSoup(arguments, *request.mutable_random());
    request.set_random_count(arguments.count);
  } else if (arguments.patterns.empty()) {
    return absl::InvalidArgumentError("name PATTERN files, or a first seed with --random");
  }
  return invocation.RunWork(std::move(work));
}

CLI::App& AddSubcommand(CLI::App& life, const std::string& name, const std::string& description,
                        LifeArguments& arguments) {
  CLI::App& parser = *life.add_subcommand(name, description);
  CLI::Option* pattern = parser.add_option("PATTERN", arguments.patterns,
                                           "RLE, plaintext, Life 1.05 or 1.06, or macrocell");
  CLI::Option* random =
      parser.add_option("--random", arguments.seed, "Start from the random board with this seed")
          ->excludes(pattern);
  parser.add_option("--density", arguments.density, "The random board's share of live cells")
      ->needs(random)
      ->capture_default_str();
  parser.add_option("--size", arguments.size, "The random board's size, as 16x16; else the grid's")
      ->delimiter('x')
      ->transform(AsCount())
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->needs(random);
  parser.add_option("-n,--generations", arguments.generations, "Such as 1,000 or 1e6 or 2^200")
      ->required();
  parser.add_option("--rule", arguments.rule,
                    "Such as B36/S23, 345/2/4 or B3/S23:T512,512; overrides the file's");
  return parser;
}

// The options that `step` and `watch` share.
void AddSteppingOptions(CLI::App& parser, LifeArguments& arguments) {
  const std::map<std::string, v1::LifeEngine> engines = {{"auto", v1::LIFE_ENGINE_UNSPECIFIED},
                                                         {"dense", v1::LIFE_ENGINE_DENSE},
                                                         {"sparse", v1::LIFE_ENGINE_SPARSE},
                                                         {"hashlife", v1::LIFE_ENGINE_HASHLIFE}};
  parser.get_option("PATTERN")->expected(1)->allow_extra_args(false);
  parser
      .add_option("--board", arguments.board, "Start from a board that --keep left on the daemon")
      ->excludes("PATTERN", "--random");
  parser
      .add_option_function<std::string>(
          "--engine",
          [&arguments, engines](const std::string& name) { arguments.engine = engines.at(name); },
          "By default the fastest for the pattern")
      ->transform(CLI::IsMember(engines, CLI::ignore_case));
  parser.add_option("--hashlife-memory", arguments.hashlife_bytes, "Such as 500MB or 8GB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""));
  parser.add_option("--every", arguments.interval, "Sample every so many generations");
  CLI::Option* output =
      parser
          .add_option("-o,--output", arguments.output,
                      "Write a .rle, .cells, .mc, .png or .gif file; - for standard output")
          ->check(HasExtension("a pattern", {"rle", "cells", "txt", "mc", "png", "gif"}));
  parser.add_option("--format", arguments.format, "Of standard output; by default rle")
      ->transform(CLI::IsMember(Formats(), CLI::ignore_case))
      ->needs(output);
  parser.add_option("--window", arguments.window, "Write only the cells in LEFT,TOP,WIDTH,HEIGHT")
      ->delimiter(',')
      ->expected(4);
  parser.add_option("--picture-side", arguments.picture_side, "The most pixels on a side")
      ->transform(AsCount())
      ->needs(output);
}

}  // namespace

std::vector<Command> AddLifeCommands(CLI::App& app) {
  RegisterReport<v1::StepResponse>(Print);
  RegisterReport<v1::StepBatchResponse>(Print);
  const auto arguments = std::make_shared<LifeArguments>();
  CLI::App& life =
      *app.add_subcommand("life", "Life and the cellular automata like it")->require_subcommand(1);

  CLI::App& step = AddSubcommand(life, "step", "Advance a pattern or a random board", *arguments);
  AddSteppingOptions(step, *arguments);
  step.add_option("--max-period", arguments->max_period,
                  "Find the result's period and velocity, up to this")
      ->transform(AsCount());
  step.add_flag("--keep", arguments->keeps_board, "Leave the result on the daemon");

  CLI::App& watch =
      AddSubcommand(life, "watch", "Print or write each sample as it comes", *arguments);
  AddSteppingOptions(watch, *arguments);
  watch.get_option("--every")->required();

  CLI::App& batch =
      AddSubcommand(life, "batch", "Advance many small boards, and find their periods", *arguments);
  batch.add_option("--count", arguments->count, "How many consecutive seeds")
      ->transform(AsCount())
      ->needs("--random");
  batch.add_option("--max-period", arguments->max_period, "The longest to report; by default 1024")
      ->transform(AsCount());

  const auto command = [&](CLI::App& parser, auto run) {
    return Command{&parser, [arguments, run](const Invocation& invocation) {
                     return run(invocation, *arguments);
                   }};
  };
  return {command(step, Step), command(watch, Watch), command(batch, StepBatch)};
}

}  // namespace quern::cli
