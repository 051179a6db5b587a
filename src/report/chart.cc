#include "report/chart.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace wsdist::report {
namespace {

// Rounds `min_value` up to 1, 2 or 5 times a power of ten.
double RoundStep(double min_value) {
  const double power = std::pow(10, std::floor(std::log10(min_value)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= min_value * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

// Maps values to positions between `from` and `to`.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<double>& values, double from, double to)
      : from_(from), to_(to) {
    if (!axis.tick_labels.empty()) {
      low_ = -0.5;
      high_ = static_cast<double>(axis.tick_labels.size()) - 0.5;
      for (size_t i = 0; i < axis.tick_labels.size(); ++i) {
        ticks_.push_back({(*this)(static_cast<double>(i)), axis.tick_labels[i]});
      }
      return;
    }
    const auto [min_value, max_value] =
        values.empty() ? std::ranges::minmax({0.0, 1.0}) : std::ranges::minmax(values);
    logarithmic_ = axis.allow_log_scale && min_value > 0 && max_value > 30 * min_value;
    FitRoundNumbers(Transform(min_value), Transform(max_value));
  }

  double operator()(double value) const { return ToPosition(Transform(value)); }
  const std::vector<SvgChart::Tick>& ticks() const { return ticks_; }

 private:
  double Transform(double value) const { return logarithmic_ ? std::log10(value) : value; }
  double ToPosition(double transformed) const {
    return std::lerp(from_, to_, (transformed - low_) / (high_ - low_));
  }

  void FitRoundNumbers(double min_value, double max_value) {
    constexpr double kMaxTickIntervals = 6;
    const double size = std::max({std::abs(min_value), std::abs(max_value), 1e-9});
    if (max_value - min_value < 1e-4 * size) {
      min_value -= 0.1 * size;
      max_value += 0.1 * size;
    }
    const double step =
        std::max(RoundStep((max_value - min_value) / kMaxTickIntervals), logarithmic_ ? 1.0 : 0.0);
    const int64_t first = std::llround(std::floor(min_value / step + 1e-6));
    const int64_t last = std::llround(std::ceil(max_value / step - 1e-6));
    low_ = static_cast<double>(first) * step;
    high_ = static_cast<double>(last) * step;
    for (int64_t i = first; i <= last; ++i) {
      const double tick = static_cast<double>(i) * step;
      ticks_.push_back(
          {ToPosition(tick), std::format("{:.7g}", logarithmic_ ? std::pow(10, tick) : tick)});
    }
  }

  double from_;
  double to_;
  double low_ = 0;
  double high_ = 1;
  bool logarithmic_ = false;
  std::vector<SvgChart::Tick> ticks_;
};

bool IsFinite(const Point& point) {
  return std::isfinite(point.x + point.y + point.low + point.high);
}

SvgChart::Paths BuildPaths(const Series& series, const Scale& x_scale, const Scale& y_scale) {
  const bool has_line = series.mark == Mark::kLine || series.mark == Mark::kDashes ||
                        series.mark == Mark::kMarkedLine;
  const bool has_dots =
      series.mark == Mark::kDots || series.mark == Mark::kMarkedLine || series.points.size() == 1;
  SvgChart::Paths paths;
  std::string whiskers;
  for (const Point& point : series.points) {
    if (!IsFinite(point)) continue;
    const double x = x_scale(point.x);
    const double y = y_scale(point.y);
    if (series.mark == Mark::kBars) {
      const double left = x_scale(point.x - series.bar_width / 2) + 0.5;
      const double right = x_scale(point.x + series.bar_width / 2) - 0.5;
      paths.marks += std::format("M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z", left, y, right,
                                 y_scale(point.low), left);
      continue;
    }
    if (has_line)
      paths.line += std::format("{}{:.1f} {:.1f}", paths.line.empty() ? 'M' : 'L', x, y);
    if (series.mark == Mark::kCrosses) {
      paths.marks += std::format("M{:.1f} {:.1f}m-3-3l6 6m0-6l-6 6", x, y);
    } else if (has_dots) {
      paths.marks += std::format("M{:.1f} {:.1f}h0", x, y);
    }
    if (point.low < point.high) {
      whiskers += std::format("M{:.1f} {:.1f}m-3 0h6m-3 0V{:.1f}m-3 0h6", x, y_scale(point.low),
                              y_scale(point.high));
    }
  }
  paths.line += whiskers;
  return paths;
}

}  // namespace

SvgChart::SvgChart(const Chart& chart) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) {
      if (!IsFinite(point)) continue;
      xs.insert(xs.end(), {point.x - series.bar_width / 2, point.x + series.bar_width / 2});
      ys.insert(ys.end(), {point.y, point.low, point.high});
    }
  }
  const Scale x_scale(chart.x, xs, kLeft, kRight);
  const Scale y_scale(chart.y, ys, kBottom, kTop);
  x_ticks = x_scale.ticks();
  y_ticks = y_scale.ticks();
  for (const Series& series : chart.series) paths.push_back(BuildPaths(series, x_scale, y_scale));
}

}  // namespace wsdist::report
