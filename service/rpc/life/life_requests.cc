#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "kernels/life/engine.h"
#include "kernels/life/formats/patterns.h"
#include "service/rpc/common/files.h"
#include "service/rpc/life/life_messages.h"

namespace quern::service {
namespace {

using life::Board;
using life::Detail;

constexpr int kMaxSamples = 100'000;
constexpr int kMaxFrames = 2000;
constexpr int kUsualFrames = 100;

absl::StatusOr<mpz_class> ReadCount(std::string_view subject, std::string_view text, int least,
                                    size_t bits) {
  ASSIGN_OR_RETURN(mpz_class count, ParseBigInteger(subject, text.empty() ? "0" : text));
  if (count >= least && life::BitWidth(count) <= bits) return count;
  return InvalidInput(subject,
                      absl::StrCat(Quote(text), " is not from ", least, " to 2^", bits, "-1"));
}

absl::StatusOr<life::Soup> ReadSoup(const v1::RandomBoard& random, const life::Grid& grid) {
  const double density = random.has_density() ? random.density() : 0.5;
  if (!(density >= 0 && density <= 1)) {
    return InvalidInput("density", absl::StrCat(density, " is not from 0 to 1"));
  }
  return FitSoup(
      {random.seed(), static_cast<uint32_t>(std::lround(std::ldexp(density, life::DENSITY_BITS))),
       random.width(), random.height()},
      grid);
}

absl::StatusOr<Board> ReadFile(const v1::File& file, std::string_view rule, Resources& resources,
                               std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const FileContents pattern,
                   OpenFile(resources, file, "pattern", "pattern, random or board_handle"));
  return life::ReadPattern(pattern.bytes, rule, &warnings);
}

absl::StatusOr<Board> ReadKept(const v1::StepRequest& request, Resources& resources) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const Board> kept,
                   resources.Get(kBoards, request.board_handle()));
  Board board = *kept;
  ASSIGN_OR_RETURN(board.rule, life::OverrideRule(FormatRule(kept->rule), request.rule()));
  if (board.rule.grid != kept->rule.grid ||
      board.rule.transition.states != kept->rule.transition.states) {
    return InvalidInput("rule",
                        absl::StrCat("a kept board stays on its grid and has its states, those of ",
                                     FormatRule(kept->rule)));
  }
  return board;
}

absl::StatusOr<life::Box> ReadWindow(const v1::Bounds& bounds, const life::Grid& grid) {
  life::Box window;
  ASSIGN_OR_RETURN(window.left,
                   ParseBigInteger("window", bounds.left().empty() ? "0" : bounds.left()));
  ASSIGN_OR_RETURN(window.top,
                   ParseBigInteger("window", bounds.top().empty() ? "0" : bounds.top()));
  ASSIGN_OR_RETURN(window.width, ReadCount("window", bounds.width(), 1, life::kMaxLevel));
  ASSIGN_OR_RETURN(window.height, ReadCount("window", bounds.height(), 1, life::kMaxLevel));
  if (Intersection(window, SpanOf(grid, window)).empty()) {
    return InvalidInput("window",
                        absl::StrCat("it misses the grid, which is centred on the origin: ",
                                     Describe(SpanOf(grid, window))));
  }
  return window;
}

absl::Status ReadOutput(const v1::StepRequest& request, bool is_stream,
                        life::StepOptions& options) {
  const v1::PatternFormat format = request.output_format();
  const bool is_gif = format == v1::PATTERN_FORMAT_GIF;
  const Detail detail = format == v1::PATTERN_FORMAT_UNSPECIFIED     ? Detail::kNone
                        : is_gif || format == v1::PATTERN_FORMAT_PNG ? Detail::kPicture
                                                                     : Detail::kCells;
  (is_stream || is_gif ? options.sample_detail : options.result_detail) = detail;
  options.shares_view = is_gif;
  options.picture_side = request.picture_side() > 0 ? request.picture_side() : is_gif ? 512 : 1024;
  if (options.picture_side < 16 || options.picture_side > 4096) {
    return InvalidInput("request", "its picture_side is not from 16 to 4096");
  }
  if (!request.sample_interval().empty()) {
    ASSIGN_OR_RETURN(options.interval,
                     ReadCount("interval", request.sample_interval(), 1, life::kMaxGenerationBits));
  } else if (is_gif) {
    options.interval =
        std::max<mpz_class>(1, (options.generations + kUsualFrames - 1) / kUsualFrames);
  }
  if (is_stream) {
    if (options.interval > 0 && !is_gif && request.max_period() == 0) return absl::OkStatus();
    return InvalidInput("request",
                        "a stream needs a sample_interval, and takes no GIF or max_period");
  }
  const int most = is_gif ? kMaxFrames : kMaxSamples;
  if (options.interval == 0 || options.generations <= options.interval * most)
    return absl::OkStatus();
  return InvalidInput(
      "interval",
      absl::StrCat("it gives ", life::Approximately(options.generations / options.interval),
                   " samples, and the limit is ", most, "; lengthen it, or stream them"));
}

}  // namespace

absl::StatusOr<life::StepInput> ReadStart(const v1::StepRequest& request, Resources& resources,
                                          std::vector<std::string>& warnings) {
  life::StepInput start;
  if (request.has_random()) {
    ASSIGN_OR_RETURN(start.board.rule, life::OverrideRule("", request.rule()));
    ASSIGN_OR_RETURN(start.soup, ReadSoup(request.random(), start.board.rule.grid));
  } else {
    ASSIGN_OR_RETURN(start.board,
                     request.has_board_handle()
                         ? ReadKept(request, resources)
                         : ReadFile(request.pattern(), request.rule(), resources, warnings));
  }
  return start;
}

absl::StatusOr<life::StepOptions> ReadStepOptions(const v1::StepRequest& request,
                                                  const life::StepInput& start, bool is_stream) {
  constexpr uint64_t kLeastHashLifeBytes = 4 << 20;
  if (!v1::PatternFormat_IsValid(request.output_format()) ||
      !v1::LifeEngine_IsValid(request.engine())) {
    return InvalidInput("request", "its output_format or its engine is unknown");
  }
  life::StepOptions options{.algorithm = static_cast<life::Algorithm>(request.engine()),
                            .hashlife_bytes = request.hashlife_memory_bytes(),
                            .max_period = request.max_period()};
  if (options.hashlife_bytes > 0 && options.hashlife_bytes < kLeastHashLifeBytes) {
    return InvalidInput("request", "HashLife needs at least " + FormatBytes(kLeastHashLifeBytes));
  }
  ASSIGN_OR_RETURN(options.generations,
                   ReadCount("generations", request.generations(), 0, life::kMaxGenerationBits));
  if (request.has_window()) {
    ASSIGN_OR_RETURN(options.window, ReadWindow(request.window(), start.board.rule.grid));
  }
  RETURN_IF_ERROR(ReadOutput(request, is_stream, options));
  if (request.output_format() == v1::PATTERN_FORMAT_PLAINTEXT) {
    RETURN_IF_ERROR(CheckPlaintextSupports(start.board.rule));
  }
  RETURN_IF_ERROR(CheckAlgorithm(start.board, options.algorithm));
  return options;
}

absl::StatusOr<life::Batch> ReadBatch(const v1::StepBatchRequest& request, Resources& resources,
                                      std::vector<std::string>& warnings) {
  constexpr size_t kMaxWarnings = 20;
  constexpr uint32_t kUsualMaxPeriod = 1024;
  ASSIGN_OR_RETURN(const mpz_class generations,
                   ReadCount("generations", request.generations(), 0, 63));
  life::Batch batch{.generations = generations.get_ui(),
                    .max_period = request.max_period() > 0 ? request.max_period() : kUsualMaxPeriod,
                    .soups = request.random_count()};
  if (request.patterns().empty() == (batch.soups == 0)) {
    return InvalidInput("request", "a batch has either patterns or a random_count");
  }
  if (static_cast<size_t>(request.patterns_size()) > life::Batch::kMaxBoards) {
    return InvalidInput("request",
                        absl::StrCat("a batch has at most ", life::Batch::kMaxBoards, " boards"));
  }
  warnings.clear();
  size_t unlisted = 0;
  for (const v1::File& file : request.patterns()) {
    std::vector<std::string> of_file;
    absl::StatusOr<Board> board = ReadFile(file, request.rule(), resources, of_file);
    if (!board.ok())
      return WithContext(board.status(), absl::StrCat("in pattern ", batch.boards.size() + 1));
    batch.boards.push_back(*std::move(board));
    for (const std::string& warning : of_file) {
      if (warnings.size() < kMaxWarnings) {
        warnings.push_back(absl::StrCat("pattern ", batch.boards.size(), ": ", warning));
      } else {
        ++unlisted;
      }
    }
  }
  if (unlisted > 0)
    warnings.push_back(absl::StrCat("the patterns have ", unlisted, " more warnings"));
  ASSIGN_OR_RETURN(batch.rule, batch.soups > 0 ? life::OverrideRule("", request.rule())
                                               : batch.boards.front().rule);
  RETURN_IF_ERROR(batch.Check());
  ASSIGN_OR_RETURN(batch.first_soup, ReadSoup(request.random(), batch.rule.grid));
  return batch;
}

}  // namespace quern::service
