#pragma once

#include <string>
#include <vector>

#include "report/chart.h"

// The contents of a report, independent of its layout. Every string is plain text.
namespace wsdist::report {

struct Tile {
  std::string title;
  std::string value;
  std::string remark;
};

struct Column {
  // Classes of the style sheet.
  static constexpr const char* kText = "text";
  static constexpr const char* kCode = "code";
  static constexpr const char* kNumber = "number";
  static constexpr const char* kPercent = "percent";  // A number, which is also drawn as a bar.

  std::string title;
  std::string kind = kText;
};

struct Table {
  std::string title;
  std::string note;
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows = {};
  bool narrow = false;  // Two fit side by side.
};

struct Section {
  std::string title;
  std::string note = {};
  std::vector<Tile> tiles = {};
  std::vector<Chart> charts = {};
  std::vector<Table> tables = {};
};

struct Page {
  std::string title;
  std::vector<Section> sections;
};

// One HTML file, with no script and nothing to load. It omits tables without rows, and sections
// that are then empty.
std::string RenderPage(const Page& page);

}  // namespace wsdist::report
