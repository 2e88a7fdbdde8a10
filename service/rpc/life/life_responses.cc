#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernels/life/formats/patterns.h"
#include "service/rpc/common/files.h"
#include "service/rpc/life/life_messages.h"

namespace quern::service {
namespace {

void ToProto(const life::Box& box, v1::Bounds& bounds) {
  bounds.set_left(box.left.get_str());
  bounds.set_top(box.top.get_str());
  bounds.set_width(box.width.get_str());
  bounds.set_height(box.height.get_str());
}

bool IsBackgroundAlive(const life::Rule& rule, bool is_odd_generation) {
  return rule.transition.table[0] && (is_odd_generation || !rule.transition.alternates());
}

bool IsInverted(const life::Sample& sample, const life::Rule& rule) {
  return IsBackgroundAlive(rule, life::BitOf(sample.generation, 0) == 1);
}

// Returns the zoom.
uint32_t SetViewFields(const life::Sample& sample, const life::StepOptions& options,
                       v1::PictureView& view) {
  ToProto(sample.view.area, *view.mutable_area());
  view.set_scale(sample.view.scale);
  view.set_zoom(ZoomFor(sample.picture, options.picture_side));
  return view.zoom();
}

// A StepResponse has the fields of a LifeSample.
template <typename Message>
absl::Status SetSampleFields(const life::Sample& sample, const life::Rule& rule,
                             v1::PatternFormat format, const life::StepOptions& options,
                             Resources& resources, Message& message) {
  message.set_generation(sample.generation.get_str());
  message.set_population(sample.population.get_str());
  message.set_inverted(IsInverted(sample, rule));
  ToProto(sample.bounds, *message.mutable_bounds());
  if (options.window) message.set_window_population(sample.window_population.get_str());
  if (sample.cells) {
    ASSIGN_OR_RETURN(std::string text, format == v1::PATTERN_FORMAT_RLE ? WriteRle(*sample.cells)
                                       : format == v1::PATTERN_FORMAT_PLAINTEXT
                                           ? WritePlaintext(*sample.cells)
                                           : WriteMacrocell(*sample.cells));
    return ReturnText(resources, std::move(text), *message.mutable_pattern());
  }
  if (format != v1::PATTERN_FORMAT_PNG || sample.picture.shades.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      std::string png,
      WritePng(sample.picture, SetViewFields(sample, options, *message.mutable_view())));
  return ReturnData(resources, std::move(png), *message.mutable_pattern());
}

absl::Status Animate(std::vector<life::Sample> samples, const life::StepOptions& options,
                     Resources& resources, v1::StepResponse& response) {
  const uint32_t zoom = SetViewFields(samples.front(), options, *response.mutable_view());
  std::vector<life::Picture> frames;
  frames.reserve(samples.size());
  for (life::Sample& sample : samples) frames.push_back(std::move(sample.picture));
  ASSIGN_OR_RETURN(std::string gif, WriteGif(frames, zoom));
  return ReturnData(resources, std::move(gif), *response.mutable_pattern());
}

}  // namespace

absl::Status ToProto(const life::Sample& sample, const life::Rule& rule,
                     const v1::StepRequest& request, const life::StepOptions& options,
                     Resources& resources, v1::LifeSample& message) {
  return SetSampleFields(sample, rule, request.output_format(), options, resources, message);
}

absl::Status ToProto(life::StepResult outcome, const v1::StepRequest& request,
                     const life::StepOptions& options, Resources& resources,
                     v1::StepResponse& response) {
  const life::Rule& rule = outcome.board.rule;
  RETURN_IF_ERROR(SetSampleFields(outcome.final_sample, rule, request.output_format(), options,
                                  resources, response));
  response.set_rule(FormatRule(rule));
  response.set_max_period(options.max_period);
  response.set_engine(static_cast<v1::LifeEngine>(outcome.algorithm));
  if (outcome.cycle.period > 0) {
    response.mutable_cycle()->set_period(outcome.cycle.period);
    response.mutable_cycle()->set_dx(outcome.cycle.dx);
    response.mutable_cycle()->set_dy(outcome.cycle.dy);
  } else if (options.max_period > 0) {
    response.add_warnings(absl::StrCat("no period was found: the result does not come back within ",
                                       options.max_period, " generations"));
  }
  const auto is_inverted = [&](const life::Sample& sample) { return IsInverted(sample, rule); };
  if (response.inverted() || std::ranges::any_of(outcome.samples, is_inverted)) {
    response.add_warnings(InversionWarning(rule));
  }
  if (!request.sample_interval().empty()) {
    for (const life::Sample& sample : outcome.samples) {
      RETURN_IF_ERROR(ToProto(sample, rule, request, options, resources, *response.add_samples()));
    }
  }
  if (request.output_format() == v1::PATTERN_FORMAT_GIF) {
    RETURN_IF_ERROR(Animate(std::move(outcome.samples), options, resources, response));
  }
  if (request.keep_board()) {
    ASSIGN_OR_RETURN(
        *response.mutable_board_handle(),
        resources.Add(kBoards, std::make_shared<life::Board>(std::move(outcome.board))));
  }
  return absl::OkStatus();
}

void ToProto(const life::Batch& batch, const std::vector<life::BatchResult>& parts,
             v1::StepBatchResponse& response) {
  response.set_rule(FormatRule(batch.rule));
  response.set_max_period(batch.max_period);
  for (const auto& [populations, periods] : parts) {
    response.mutable_populations()->Add(populations.begin(), populations.end());
    response.mutable_periods()->Add(periods.begin(), periods.end());
  }
  // Where the background alternates, a batch starts from even generations.
  response.set_inverted(IsBackgroundAlive(batch.rule, batch.generations % 2 == 1));
  if (response.inverted()) response.add_warnings(InversionWarning(batch.rule));
  // With no count, so that it reads the same however a batch is shared out.
  if (std::ranges::count(response.periods(), 0U) > 0) {
    response.add_warnings(
        absl::StrCat("no period was found for some boards: they do not come back "
                     "within ",
                     batch.max_period, " generations"));
  }
}

std::string InversionWarning(const life::Rule& rule) {
  return absl::StrFormat(
      "%s has B0, and its background is alive at %s; as in Golly, the population and the cells are "
      "then those of the inverted pattern",
      FormatRule(rule), rule.transition.alternates() ? "odd generations" : "every generation");
}

}  // namespace quern::service
