#include "kernels/collatz/exact/plot.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/arithmetic.h"

namespace quern::collatz {
namespace {

constexpr int kWidth = 800, kHeight = 420;
constexpr double kLeft = 70, kRight = 770, kTop = 64, kBottom = 370;

// From 0 to a round number, in at most eight ticks that are 1, 2 or 5 times a power of ten.
struct Axis {
  Axis(double most, double from, double to) : from(from), to(to) {
    for (int i = 0; 8.0 * tick < most; ++i) tick = i % 3 == 1 ? tick * 5 / 2 : tick * 2;
    end = tick * std::max(1, static_cast<int>(std::ceil(most / tick)));
  }

  double operator()(double value) const { return from + (to - from) * value / end; }

  double from, to;
  int tick = 1, end;
};

std::string Abbreviate(const mpz_class& value) {
  std::string digits = value.get_str();
  if (digits.size() <= 42) return digits;
  return absl::StrFormat("%s…%s (%d digits)", digits.substr(0, 10),
                         digits.substr(digits.size() - 10), digits.size());
}

std::string Text(double x, double y, std::string_view attributes, std::string_view text) {
  return absl::StrFormat("<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, text);
}

// Steps that share a pixel keep their lowest and highest value, so no spike is lost.
std::string Points(std::span<const double> values, const Axis& x, const Axis& y) {
  const size_t stride = DivideRoundingUp<size_t>(values.size(), kRight - kLeft);
  std::string points;
  const auto add = [&](size_t step) {
    absl::StrAppendFormat(&points, "%.1f,%.1f ", x(step), y(values[step]));
  };
  for (size_t first = 0; first < values.size(); first += stride) {
    const auto [low, high] =
        std::ranges::minmax_element(values.subspan(first, std::min(stride, values.size() - first)));
    add(std::min(low, high) - values.begin());
    if (low != high) add(std::max(low, high) - values.begin());
  }
  return points;
}

}  // namespace

std::string Plot(const mpz_class& n, const Trajectory& trajectory) {
  const std::vector<double>& values = trajectory.logarithms;
  const Axis x(trajectory.delay, kLeft, kRight), y(values[trajectory.peak_step], kBottom, kTop);
  std::string svg = absl::StrFormat(
      "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' "
      "font-family='sans-serif' font-size='13' fill='#333'>\n"
      "<rect width='%1$d' height='%2$d' fill='white'/>\n",
      kWidth, kHeight);
  svg += Text(kLeft, 26, "font-size='17'", "Collatz trajectory of " + Abbreviate(n));
  svg += Text(kLeft, 46, "",
              absl::StrCat(trajectory.delay, " steps; peak ", Abbreviate(trajectory.peak),
                           " at step ", trajectory.peak_step));
  for (int power = 0; power <= y.end; power += y.tick) {
    absl::StrAppendFormat(&svg, "<path d='M%g %.1fH%g' stroke='#ddd'/>\n", kLeft, y(power), kRight);
    svg += Text(kLeft - 8, y(power) + 5, "text-anchor='end'",
                absl::StrCat("10<tspan dy='-6' font-size='10'>", power, "</tspan>"));
  }
  for (int step = 0; step <= x.end; step += x.tick) {
    svg += Text(x(step), kBottom + 20, "text-anchor='middle'", absl::StrCat(step));
  }
  svg += Text((kLeft + kRight) / 2, kBottom + 40, "text-anchor='middle'", "step");
  // A dashed line at the start's height shows where the glide ends.
  absl::StrAppendFormat(
      &svg,
      "<path d='M%g %.1fH%g' stroke='#888' stroke-dasharray='4'/>\n"
      "<polyline points='%s' fill='none' stroke='#1f63b4' stroke-linejoin='round'/>\n"
      "<circle cx='%.1f' cy='%.1f' r='3.5' fill='#c8372d'/>\n</svg>\n",
      kLeft, y(values[0]), kRight, Points(values, x, y), x(trajectory.peak_step),
      y(values[trajectory.peak_step]));
  return svg;
}

}  // namespace quern::collatz
