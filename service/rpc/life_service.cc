#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/big_integer.h"
#include "base/errors.h"
#include "kernels/life/engine.h"
#include "kernels/life/rle.h"
#include "quern/v1/life.grpc.pb.h"
#include "service/rpc/files.h"
#include "service/rpc/services.h"

namespace quern::service {
namespace {

using life::Board;
using life::Rule;

constexpr Collection<Board> kBoards{"boards"};

absl::StatusOr<uint64_t> ReadGenerations(std::string_view text) {
  ASSIGN_OR_RETURN(const mpz_class count,
                   ParseBigInteger("generations", text.empty() ? "0" : text));
  if (count >= 0 && count.fits_slong_p()) return count.get_ui();
  return InvalidInput("generations", absl::StrCat(Quote(text), " is not from 0 to 2^63-1"));
}

absl::StatusOr<life::RandomCells> ReadRandom(const v1::RandomBoard& random) {
  const double density = random.has_density() ? random.density() : 0.5;
  if (!(density >= 0 && density <= 1)) {
    return InvalidInput("density", absl::StrCat(density, " is not from 0 to 1"));
  }
  return life::RandomCells{
      random.seed(), static_cast<uint32_t>(std::lround(std::ldexp(density, life::DENSITY_BITS)))};
}

absl::StatusOr<Board> ReadBoard(Resources& resources, const v1::StepRequest& request,
                                const std::optional<Rule>& rule) {
  if (!request.has_board_handle()) {
    ASSIGN_OR_RETURN(const FileContents pattern, OpenFile(resources, request.pattern(), "pattern",
                                                          "pattern, random or board_handle"));
    return life::ReadRle(pattern.bytes, rule);
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const Board> kept,
                   resources.Get(kBoards, request.board_handle()));
  Board board = *kept;
  if (rule && rule->grid && rule->grid != board.rule.grid) {
    return InvalidInput(
        "rule", absl::StrCat("a kept board stays on its grid, that of ", FormatRule(board.rule)));
  }
  if (rule) board.rule.transition = rule->transition;
  return board;
}

absl::Status Describe(Resources& resources, const v1::StepRequest& request, Board board,
                      v1::StepResponse& response) {
  const life::Rectangle bounds = board.Bounds();
  response.set_population(absl::StrCat(board.census.population));
  response.mutable_bounds()->set_left(absl::StrCat(bounds.left));
  response.mutable_bounds()->set_top(absl::StrCat(bounds.top));
  response.mutable_bounds()->set_width(absl::StrCat(bounds.width));
  response.mutable_bounds()->set_height(absl::StrCat(bounds.height));
  response.set_generation(board.generation.get_str());
  response.set_rule(FormatRule(board.rule));
  if (request.output_format() == v1::PATTERN_FORMAT_RLE) {
    ASSIGN_OR_RETURN(std::string rle, WriteRle(board));
    RETURN_IF_ERROR(ReturnText(resources, std::move(rle), *response.mutable_pattern()));
  }
  if (request.keep_board()) {
    ASSIGN_OR_RETURN(*response.mutable_board_handle(),
                     resources.Add(kBoards, std::make_shared<Board>(std::move(board))));
  }
  return absl::OkStatus();
}

class Stepping final : public Computation {
 public:
  using Request = v1::StepRequest;
  using Response = v1::StepResponse;

  explicit Stepping(Engines<life::Engine>& engines) : engines_(engines) {}

  absl::Status Read(const Request& request, Resources& resources) {
    request_ = &request;
    if (!v1::PatternFormat_IsValid(request.output_format())) {
      return InvalidInput("request", "its output_format is unknown");
    }
    ASSIGN_OR_RETURN(generations_, ReadGenerations(request.generations()));
    std::optional<Rule> rule;
    if (!request.rule().empty()) {
      ASSIGN_OR_RETURN(rule, life::ParseRule(request.rule()));
    }
    if (!request.has_random()) {
      ASSIGN_OR_RETURN(board_, ReadBoard(resources, request, rule));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(random_, ReadRandom(request.random()));
    board_.rule = rule.value_or(Rule());
    if (board_.rule.grid) board_.frame = FrameOf(*board_.rule.grid);
    return absl::OkStatus();
  }

  Outline outline() const override {
    return {.amount = static_cast<double>(generations_), .unit = "generations", .is_exact = true};
  }

  Demand DemandOn(const Device& device) const override {
    return engines_[device].Estimate(board_, generations_);
  }

  absl::StatusOr<std::unique_ptr<Task>> Start(const Device& device, Part /*part*/) override {
    if (random_) return engines_[device].StepRandom(board_.rule, *random_, generations_);
    return engines_[device].Step(std::move(board_), generations_);
  }

  absl::Status Collect(Task& task, Part /*part*/) override {
    board_ = TakeResult<Board>(task);
    return absl::OkStatus();
  }

  absl::Status Respond(Resources& resources, Message& message) override {
    return Describe(resources, *request_, std::move(board_), static_cast<Response&>(message));
  }

 private:
  Engines<life::Engine>& engines_;
  const Request* request_ = nullptr;
  uint64_t generations_ = 0;
  std::optional<life::RandomCells> random_;
  Board board_;
};

class LifeService final : public v1::LifeService::Service {
 public:
  explicit LifeService(Daemon daemon) : daemon_(daemon), engines_(daemon.runtime.fleet()) {
    daemon.runtime.Register<Stepping>("life", engines_);
  }

  grpc::Status Step(grpc::ServerContext* context, const v1::StepRequest* request,
                    v1::StepResponse* response) override {
    return Call::ServeWorkload(daemon_, context, "LifeService/Step", *request, *response);
  }

 private:
  Daemon daemon_;
  Engines<life::Engine> engines_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeLifeService(Daemon daemon) {
  return std::make_unique<LifeService>(daemon);
}

}  // namespace quern::service
