#include "report/weight_charts.h"

#include <algorithm>
#include <array>
#include <format>

#include "base/random.h"

namespace wsdist::report {
namespace {

constexpr int kKeptColor = 1;
constexpr int kRejectedColor = 2;

// The least-squares line, over the box that holds the points.
std::vector<Point> FitTrendLine(const std::vector<Point>& points) {
  const auto count = static_cast<double>(points.size());
  Point mean;
  for (const Point& point : points) mean = {mean.x + point.x / count, mean.y + point.y / count};
  double x_variance = 0;
  double covariance = 0;
  for (const Point& point : points) {
    x_variance += (point.x - mean.x) * (point.x - mean.x);
    covariance += (point.x - mean.x) * (point.y - mean.y);
  }
  if (x_variance == 0 || covariance == 0) return {};
  const double slope = covariance / x_variance;
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [low, high] = std::ranges::minmax(points, {}, &Point::y);
  std::vector<Point> ends;
  for (const double x : {left.x, right.x}) {
    const double y = std::clamp(mean.y + slope * (x - mean.x), low.y, high.y);
    ends.push_back({mean.x + (y - mean.y) / slope, y});
  }
  return ends;
}

// The line y = x, over the range that both coordinates cover.
std::vector<Point> BuildDiagonal(const std::vector<Point>& points) {
  if (points.empty()) return {};
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [low, high] = std::ranges::minmax(points, {}, &Point::y);
  const double from = std::max(left.x, low.y);
  const double to = std::min(right.x, high.y);
  return {{from, from}, {to, to}};
}

// `values` has a number from 0 to 1 for each annotation.
std::vector<Series> BuildStackedBars(const std::vector<float>& values,
                                     const run::AnnotationWeights& annotation_weights) {
  constexpr size_t kBinCount = 20;
  constexpr double kBinWidth = 1.0 / kBinCount;
  std::array<std::array<double, kBinCount>, 2> percents{};  // Rejected, and kept.
  for (size_t i = 0; i < values.size(); ++i) {
    const auto bin = static_cast<size_t>(std::max(0.0F, values[i]) * kBinCount);
    percents.at(annotation_weights.kept[i])[std::min(bin, kBinCount - 1)] +=
        100.0 / static_cast<double>(values.size());
  }
  Series kept{"kept", Mark::kBars, {}, kKeptColor, kBinWidth};
  Series rejected{"rejected", Mark::kBars, {}, kRejectedColor, kBinWidth};
  for (size_t bin = 0; bin < kBinCount; ++bin) {
    const double center = (static_cast<double>(bin) + 0.5) * kBinWidth;
    kept.points.push_back({center, percents[1][bin], 0});
    rejected.points.push_back({center, percents[1][bin] + percents[0][bin], percents[1][bin]});
  }
  return {kept, rejected};
}

}  // namespace

Chart BuildInformationChart(const std::string& kind, const std::vector<run::PairScores>& labeled,
                            const std::vector<run::PairScores>& weak,
                            const run::AnnotationWeights& annotation_weights) {
  constexpr double kMaxPoints = 500;
  Series kept{"kept", Mark::kDots, {}, kKeptColor};
  Series rejected{"rejected", Mark::kDots, {}, kRejectedColor};
  Series labeled_series{"labeled", Mark::kCrosses};
  std::vector<Point> points;
  base::Random random(0, "dots");
  for (size_t i = 0; i < weak.size(); ++i) {
    if (!random.Bernoulli(kMaxPoints / static_cast<double>(weak.size()))) continue;
    points.push_back({weak[i].mr_to_text, weak[i].text_to_mr});
    (annotation_weights.kept[i] != 0 ? kept : rejected).points.push_back(points.back());
  }
  for (const run::PairScores& pair : labeled)
    labeled_series.points.push_back({pair.mr_to_text, pair.text_to_mr});
  Chart chart{"The two mutual informations",
              "Up and to the right, the MR and the text predict each other better.",
              {"MR to text: log q(y|x) − log q(y), per slot value"},
              {"Text to MR: log q(x|y)"},
              {kept,
               rejected,
               labeled_series,
               {"annotations' trend", Mark::kDashes, FitTrendLine(points)}}};
  if (kind == "literal") {
    points.insert(points.end(), labeled_series.points.begin(), labeled_series.points.end());
    chart.series.push_back({"balance", Mark::kLine, BuildDiagonal(points)});
    chart.note = "The paper's weight falls with the distance from the line of balance.";
    chart.x.label = "MR to text: log q(y|x) − log q(y|y)";
    chart.y.label += " − log q(x|x)";
  }
  chart.note += " The teacher was trained on the labeled pairs.";
  return chart;
}

Chart BuildWeightHistogram(const run::AnnotationWeights& annotation_weights) {
  return {"Weights",
          "A kept pair's loss is scaled by its weight.",
          {"Weight"},
          {"% of annotations"},
          BuildStackedBars(annotation_weights.weights, annotation_weights)};
}

Chart BuildFScoreHistogram(const std::vector<run::PairScores>& weak,
                           const run::AnnotationWeights& annotation_weights, double threshold) {
  std::vector<float> scores(weak.size());
  std::ranges::transform(weak, scores.begin(), &run::PairScores::f_score);
  return {
      "The filter",
      std::format("A pair is kept from {}. A text that was truncated is drawn at 0.", threshold),
      {"Slot F-score of the teacher's parse"},
      {"% of annotations"},
      BuildStackedBars(scores, annotation_weights)};
}

}  // namespace wsdist::report
