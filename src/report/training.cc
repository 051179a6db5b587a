#include <algorithm>
#include <array>
#include <format>

#include "report/sections.h"
#include "store/metrics_log.h"
#include "store/status.h"

namespace wsdist::report {
namespace {

using nlohmann::json;
using KeyAndTitle = std::pair<const char*, const char*>;

constexpr std::array<KeyAndTitle, 3> kTrainingStages{
    {{"finetune", "Annotator"}, {"teach", "Teacher"}, {"train", "Student"}}};
// The metrics files have the smaller parts too.
constexpr std::array<KeyAndTitle, 3> kLosses{
    {{"loss", "total loss"}, {"loss/nlg", "MR to text"}, {"loss/nlu", "text to MR"}}};

std::vector<Point> ExtractCurve(const std::vector<json>& lines, const char* metric) {
  std::vector<Point> points;
  for (const json& line : lines) {
    if (line.contains(metric)) points.push_back({line.at("step"), line.at(metric)});
  }
  return points;
}

Chart BuildLossChart(const std::string& model_name, const std::vector<json>& lines) {
  Chart chart{model_name + ": training loss", "", {"Step"}, {"Nats per pair", true}};
  for (const auto& [metric, name] : kLosses) {
    chart.series.push_back(
        {name, Mark::kLine, ExtractCurve(lines, metric), static_cast<int>(chart.series.size())});
  }
  const auto phase_1_end = std::ranges::adjacent_find(
      lines, std::less(), [](const json& line) { return line.value("phase", 1.0); });
  if (phase_1_end != lines.end()) {
    chart.note = std::format("Phase 2, in which pairs are weighted, starts after step {}.",
                             phase_1_end->at("step").dump());
  }
  return chart;
}

Chart BuildValidationChart(const std::string& model_name, const std::vector<Point>& points) {
  const Point best = std::ranges::min(points, {}, &Point::y);
  return {model_name + ": validation loss",
          std::format("The lowest loss is at step {:.0f}.", best.x),
          {"Step"},
          {"Nats per pair", true},
          {{"on --dev", Mark::kMarkedLine, points, 3}}};
}

}  // namespace

Section BuildTrainingSection(const store::RunManifest& manifest) {
  Section section{"Training"};
  std::vector<Chart> validation_charts;
  for (const auto& [stage, model_name] : kTrainingStages) {
    const auto directory = store::FindCurrentStage(manifest, stage);
    const std::vector<json> lines =
        directory ? store::ReadMetrics(*directory) : std::vector<json>();
    if (lines.empty()) continue;
    section.charts.push_back(BuildLossChart(model_name, lines));
    if (const auto dev = ExtractCurve(lines, "dev_loss"); !dev.empty())
      validation_charts.push_back(BuildValidationChart(model_name, dev));
  }
  if (validation_charts.empty()) section.note = "Give --dev for validation curves.";
  section.charts.insert(section.charts.end(), validation_charts.begin(), validation_charts.end());
  return section;
}

}  // namespace wsdist::report
