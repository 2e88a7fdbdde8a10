#include "kernels/life/formats/patterns.h"
#include "service/rpc/files.h"
#include "service/rpc/life_messages.h"

namespace quern::service {
namespace {

void Describe(const life::Box& box, v1::Bounds& bounds) {
  bounds.set_left(box.left.get_str());
  bounds.set_top(box.top.get_str());
  bounds.set_width(box.width.get_str());
  bounds.set_height(box.height.get_str());
}

// Returns the zoom.
uint32_t DescribeView(const life::Sample& sample, const life::Plan& plan, v1::PictureView& view) {
  Describe(sample.view.area, *view.mutable_area());
  view.set_scale(sample.view.scale);
  view.set_zoom(ZoomFor(sample.picture, plan.picture_side));
  return view.zoom();
}

// A StepResponse has the fields of a LifeSample.
template <typename Message>
absl::Status DescribeSample(const life::Sample& sample, v1::PatternFormat format,
                            const life::Plan& plan, Resources& resources, Message& message) {
  message.set_generation(sample.generation.get_str());
  message.set_population(sample.population.get_str());
  Describe(sample.bounds, *message.mutable_bounds());
  if (plan.window) message.set_window_population(sample.window_population.get_str());
  if (sample.cells) {
    ASSIGN_OR_RETURN(std::string text, format == v1::PATTERN_FORMAT_RLE ? WriteRle(*sample.cells)
                                       : format == v1::PATTERN_FORMAT_PLAINTEXT
                                           ? WritePlaintext(*sample.cells)
                                           : WriteMacrocell(*sample.cells));
    return ReturnText(resources, std::move(text), *message.mutable_pattern());
  }
  if (format != v1::PATTERN_FORMAT_PNG || sample.picture.shades.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::string png,
                   WritePng(sample.picture, DescribeView(sample, plan, *message.mutable_view())));
  return ReturnData(resources, std::move(png), *message.mutable_pattern());
}

absl::Status Animate(std::vector<life::Sample> samples, const life::Plan& plan,
                     Resources& resources, v1::StepResponse& response) {
  const uint32_t zoom = DescribeView(samples.front(), plan, *response.mutable_view());
  std::vector<life::Picture> frames;
  frames.reserve(samples.size());
  for (life::Sample& sample : samples) frames.push_back(std::move(sample.picture));
  ASSIGN_OR_RETURN(std::string gif, WriteGif(frames, zoom));
  return ReturnData(resources, std::move(gif), *response.mutable_pattern());
}

}  // namespace

absl::Status Describe(const life::Sample& sample, const v1::StepRequest& request,
                      const life::Plan& plan, Resources& resources, v1::LifeSample& message) {
  return DescribeSample(sample, request.output_format(), plan, resources, message);
}

absl::Status Describe(life::Outcome outcome, const v1::StepRequest& request, const life::Plan& plan,
                      Resources& resources, v1::StepResponse& response) {
  RETURN_IF_ERROR(
      DescribeSample(outcome.result, request.output_format(), plan, resources, response));
  response.set_rule(FormatRule(outcome.board.rule));
  response.set_engine(static_cast<v1::LifeEngine>(outcome.method));
  if (outcome.cycle.period > 0) {
    response.mutable_cycle()->set_period(outcome.cycle.period);
    response.mutable_cycle()->set_dx(outcome.cycle.dx);
    response.mutable_cycle()->set_dy(outcome.cycle.dy);
  }
  if (!request.sample_interval().empty()) {
    for (const life::Sample& sample : outcome.samples) {
      RETURN_IF_ERROR(Describe(sample, request, plan, resources, *response.add_samples()));
    }
  }
  if (request.output_format() == v1::PATTERN_FORMAT_GIF) {
    RETURN_IF_ERROR(Animate(std::move(outcome.samples), plan, resources, response));
  }
  if (request.keep_board()) {
    ASSIGN_OR_RETURN(
        *response.mutable_board_handle(),
        resources.Add(kBoards, std::make_shared<life::Board>(std::move(outcome.board))));
  }
  return absl::OkStatus();
}

}  // namespace quern::service
