#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>

#include "report/sections.h"

namespace wsdist::report {
namespace {

constexpr int kColorCount = 8;

using Metric = std::pair<std::string_view, std::string_view>;  // A score's key and title.

// A system such as weak_share=0.5+weight=none, as that fraction and the rest of its name.
struct Sweep {
  static std::optional<Sweep> Parse(const std::string& system, const std::string& setting) {
    std::optional<double> fraction;
    std::string rest;
    for (const auto range : std::views::split(system, '+')) {
      const std::string part(range.begin(), range.end());
      if (part.starts_with(setting + '=')) {
        fraction = std::stod(part.substr(setting.size() + 1));
      } else {
        rest += (rest.empty() ? "" : "+") + part;
      }
    }
    if (!fraction) return std::nullopt;
    return Sweep{*fraction, rest.empty() ? "full" : rest};
  }

  double fraction = 0;
  std::string rest;
};

// A name keeps its color in every chart, whatever scores it lacks.
void AddPoint(const std::string& name, double x, const run::GridRow& row, std::string_view key,
              Chart& chart) {
  auto series = std::ranges::find(chart.series, name, &Series::name);
  if (series == chart.series.end()) {
    const auto count = static_cast<int>(chart.series.size());
    series = chart.series.insert(series, {name, Mark::kMarkedLine, {}, 1 + count % kColorCount});
  }
  if (!row.scores.contains(key)) return;
  const double mean = row.scores.at(key).mean;
  const double deviation = row.scores.at(key).stddev.value_or(0);
  series->points.push_back({x, mean, mean - deviation, mean + deviation});
  std::ranges::sort(series->points, {}, &Point::x);
}

Chart BuildBudgetChart(const run::GridTable& grid, const Metric& metric) {
  std::map<uint64_t, std::string>
      budgets;  // The budget 0, which takes all pairs, wraps to the end.
  const auto order = [](const run::GridRow& row) { return static_cast<uint64_t>(row.budget) - 1; };
  for (const run::GridRow& row : grid.rows) budgets[order(row)] = row.FormatBudget();
  Chart chart{std::string(metric.second), "", {"Labeled pairs"}, {std::string(metric.second)}};
  for (const auto& [index, name] : budgets) chart.x.tick_labels.push_back(name);
  for (const run::GridRow& row : grid.rows) {
    if (Sweep::Parse(row.system, "weak_share") || Sweep::Parse(row.system, "clean_share")) continue;
    const auto index = std::distance(budgets.begin(), budgets.find(order(row)));
    AddPoint(row.system, static_cast<double>(index), row, metric.first, chart);
  }
  // Side by side, so that no whisker hides another.
  const auto count = static_cast<double>(chart.series.size());
  for (size_t i = 0; i < chart.series.size(); ++i) {
    for (Point& point : chart.series[i].points) {
      point.x += (static_cast<double>(i) - (count - 1) / 2) * std::min(0.05, 0.5 / count);
    }
  }
  return chart;
}

Chart BuildFractionChart(const run::GridTable& grid, const Metric& metric,
                         const std::string& setting, const std::string& pairs) {
  const bool one_budget = std::ranges::count(grid.rows, grid.rows[0].budget,
                                             &run::GridRow::budget) == std::ssize(grid.rows);
  Chart chart{std::format("{} by fraction of {}", metric.second, pairs),
              "",
              {std::format("% of {} used", pairs)},
              {std::string(metric.second)}};
  for (const run::GridRow& row : grid.rows) {
    if (const auto sweep = Sweep::Parse(row.system, setting)) {
      AddPoint(
          one_budget ? sweep->rest : std::format("{}, {} pairs", sweep->rest, row.FormatBudget()),
          100 * sweep->fraction, row, metric.first, chart);
    }
  }
  return chart;
}

Table BuildScoreTable(const run::GridTable& grid) {
  Table table{
      "", "", {{"Pairs", Column::kNumber}, {"System", Column::kCode}, {"Runs", Column::kNumber}}};
  for (const auto& [key, title] : grid.columns)
    table.columns.push_back({std::string(title), Column::kNumber});
  for (const run::GridRow& row : grid.rows) {
    table.rows.push_back({row.FormatBudget(), row.system, std::to_string(row.run_count)});
    for (const auto& [key, title] : grid.columns) table.rows.back().push_back(row.FormatScore(key));
  }
  return table;
}

}  // namespace

std::vector<Section> BuildExperimentSections(const std::vector<run::RunResult>& results) {
  const run::GridTable grid(results);
  const std::string note = "Means over the seeds, with one standard deviation either way.";
  Section budgets{"Score against budget", note};
  Section fractions{"Score against the data used", note};
  const auto add = [](Section& section, const Chart& chart) {
    const auto is_empty = [](const Series& series) { return series.points.empty(); };
    if (!std::ranges::all_of(chart.series, is_empty)) section.charts.push_back(chart);
  };
  for (const Metric& metric : grid.columns) {
    add(budgets, BuildBudgetChart(grid, metric));
    add(fractions, BuildFractionChart(grid, metric, "weak_share", "weak pairs"));
    add(fractions, BuildFractionChart(grid, metric, "clean_share", "labeled pairs"));
  }
  return {
      budgets, fractions, {.title = "Systems", .note = note, .tables = {BuildScoreTable(grid)}}};
}

}  // namespace wsdist::report
