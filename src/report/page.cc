#include "report/page.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <inja/inja.hpp>

#include "report_template.h"

namespace wsdist::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Tile, title, value, remark)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Column, title, kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Table, title, note, columns, rows, narrow)

namespace {

using nlohmann::json;

// Classes of the style sheet, by Mark.
constexpr std::array kMarkNames{"line", "dashes", "marked", "dots", "crosses", "bars"};

json ToJson(const std::vector<SvgChart::Tick>& ticks) {
  json list = json::array();
  for (const auto& [position, text] : ticks)
    list.push_back({{"at", std::round(10 * position) / 10}, {"text", text}});
  return list;
}

json ToJson(const Chart& chart) {
  const SvgChart svg(chart);
  json series = json::array();
  for (size_t i = 0; i < chart.series.size(); ++i) {
    if (chart.series[i].points.empty()) continue;
    series.push_back({{"name", chart.series[i].name},
                      {"mark", kMarkNames.at(static_cast<size_t>(chart.series[i].mark))},
                      {"color", chart.series[i].color},
                      {"line", svg.paths[i].line},
                      {"marks", svg.paths[i].marks}});
  }
  return {{"title", chart.title},
          {"note", chart.note},
          {"x_label", chart.x.label},
          {"y_label", chart.y.label},
          {"x_ticks", ToJson(svg.x_ticks)},
          {"y_ticks", ToJson(svg.y_ticks)},
          {"series", series}};
}

}  // namespace

std::string RenderPage(const Page& page) {
  json sections = json::array();
  for (const Section& section : page.sections) {
    json charts = json::array();
    for (const Chart& chart : section.charts) charts.push_back(ToJson(chart));
    std::vector<Table> tables = section.tables;
    std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
    if (section.tiles.empty() && charts.empty() && tables.empty()) continue;
    sections.push_back({{"title", section.title},
                        {"note", section.note},
                        {"tiles", section.tiles},
                        {"charts", charts},
                        {"tables", tables}});
  }
  const json frame{{"width", SvgChart::kWidth}, {"height", SvgChart::kHeight},
                   {"left", SvgChart::kLeft},   {"right", SvgChart::kRight},
                   {"top", SvgChart::kTop},     {"bottom", SvgChart::kBottom}};
  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.set_trim_blocks(true);
  templates.set_lstrip_blocks(true);
  templates.include_template("style", templates.parse(kPageStyle));
  return templates.render(kPageTemplate,
                          {{"title", page.title}, {"sections", sections}, {"frame", frame}});
}

}  // namespace wsdist::report
