// The readable reports of `quern life`.

#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "clients/cli/printing.h"

namespace quern::cli {
namespace {

std::string FormatBounds(const v1::Bounds& bounds) {
  return absl::StrFormat("%s x %s at (%s, %s)", bounds.width(), bounds.height(), bounds.left(),
                         bounds.top());
}

// With a spaceship's speed as Life's literature writes it.
std::string FormatCycle(const v1::LifeCycle& cycle) {
  const uint64_t far = std::max(std::abs(cycle.dx()), std::abs(cycle.dy()));
  const uint64_t near = std::min(std::abs(cycle.dx()), std::abs(cycle.dy()));
  if (far == 0) return absl::StrCat(cycle.period());
  const uint64_t common = std::gcd(far, cycle.period());
  const std::string speed =
      near != 0 && near != far
          ? absl::StrFormat("(%d,%d)c/%d", far, near, cycle.period())
          : absl::StrCat(far == common ? "" : absl::StrCat(far / common), "c",
                         cycle.period() == common ? "" : absl::StrCat("/", cycle.period() / common),
                         near == 0 ? " orthogonal" : " diagonal");
  return absl::StrFormat("%d, moving by (%d, %d): %s", cycle.period(), cycle.dx(), cycle.dy(),
                         speed);
}

}  // namespace

absl::Status Print(const v1::LifeSample& sample, bool is_first) {
  const bool has_window = !sample.window_population().empty();
  const v1::Bounds& bounds = sample.bounds();
  const std::string header = absl::StrCat("generation\tpopulation\tleft\ttop\twidth\theight",
                                          has_window ? "\tin window\n" : "\n");
  return WriteFile(
      "-", absl::StrCat(is_first ? header : "", sample.generation(), "\t", sample.population(),
                        "\t", bounds.left(), "\t", bounds.top(), "\t", bounds.width(), "\t",
                        bounds.height(), has_window ? "\t" : "", sample.window_population(), "\n"));
}

absl::Status Print(const v1::StepResponse& response) {
  for (int i = 0; i < response.samples_size(); ++i)
    RETURN_IF_ERROR(Print(response.samples(i), i == 0));
  PrintField("rule", response.rule());
  PrintField("generation", response.generation());
  PrintField("population", response.population());
  if (response.inverted()) {
    PrintField("inverted", "under B0 the background is alive, so the cells counted are dead ones");
  }
  PrintField("bounds", FormatBounds(response.bounds()));
  if (!response.window_population().empty()) PrintField("in window", response.window_population());
  if (response.has_cycle()) {
    PrintField("period", FormatCycle(response.cycle()));
  } else if (response.max_period() > 0) {
    PrintField("period", absl::StrCat("none found up to ", response.max_period()));
  }
  if (const v1::PictureView& view = response.view(); response.has_view()) {
    PrintField("picture", absl::StrCat(FormatBounds(view.area()),
                                       view.scale() > 0 ? absl::StrCat(", 2^", view.scale(),
                                                                       " cells to a dot's side")
                                                        : ""));
  }
  if (!response.board_handle().empty()) PrintField("kept as", response.board_handle());
  if (response.engine() != v1::LIFE_ENGINE_UNSPECIFIED) {
    PrintField("engine", absl::AsciiStrToLower(absl::StripPrefix(LifeEngine_Name(response.engine()),
                                                                 "LIFE_ENGINE_")));
  }
  PrintExecution(response.execution());
  return absl::OkStatus();
}

absl::Status Print(const v1::StepBatchResponse& response) {
  std::string table = "board\tpopulation\tperiod\n";
  for (int i = 0; i < response.populations_size(); ++i) {
    absl::StrAppend(&table, i, "\t", response.populations(i), "\t",
                    response.periods(i) > 0 ? absl::StrCat(response.periods(i)) : "-", "\n");
  }
  return WriteFile("-", table);
}

}  // namespace quern::cli
