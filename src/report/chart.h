#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wsdist::report {

struct Point {
  double x = 0;
  double y = 0;
  // A bar stands on `low`. Any other mark has a whisker from `low` to `high`, if they differ.
  double low = y;
  double high = y;
};

enum class Mark : uint8_t { kLine, kDashes, kMarkedLine, kDots, kCrosses, kBars };

struct Series {
  std::string name;
  Mark mark = Mark::kLine;
  std::vector<Point> points = {};
  int color = 0;  // An index into the style sheet's palette, where 0 is the text color.
  double bar_width = 0;
};

struct Axis {
  std::string label;
  bool allow_log_scale = false;  // Logarithmic, if the values are positive and far apart.
  std::vector<std::string> tick_labels = {};  // If any, of the positions 0, 1, 2 and so on.
};

struct Chart {
  std::string title;
  std::string note;
  Axis x;
  Axis y;
  std::vector<Series> series = {};
};

// A chart in the coordinates of its SVG element.
struct SvgChart {
  static constexpr double kWidth = 380;
  static constexpr double kHeight = 240;
  static constexpr double kLeft = 54;
  static constexpr double kRight = kWidth - 18;
  static constexpr double kTop = 10;
  static constexpr double kBottom = kHeight - 40;

  struct Tick {
    double position = 0;
    std::string text;
  };
  // Path data. The first is stroked as a line, and the second as its mark needs.
  struct Paths {
    std::string line;
    std::string marks;
  };

  // Omits points that are not finite.
  explicit SvgChart(const Chart& chart);

  std::vector<Tick> x_ticks;
  std::vector<Tick> y_ticks;
  std::vector<Paths> paths;  // By series.
};

}  // namespace wsdist::report
