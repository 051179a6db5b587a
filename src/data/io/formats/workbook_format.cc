// An Excel workbook. A sheet is read as TSV, so a line number is the number of a row.

#include <algorithm>
#include <format>
#include <iomanip>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/input_format.h"
#include "data/io/workbook.h"
#include "data/text/unicode.h"

namespace wsdist::data {

Recognizer RecognizeTable, RecognizeMrLines, RecognizeTextLines;

namespace {

constexpr int64_t kPrefixRowCount = 120;

size_t CountSheetColumns(const Worksheet& sheet) {
  size_t count = 0;
  for (const auto& [number, cells] : sheet.rows) count = std::max(count, cells.rbegin()->first + 1);
  return count;
}

std::string FormatRow(const std::map<size_t, std::string>& cells, size_t column_count) {
  std::ostringstream line;
  size_t tab_count = 0;
  for (const auto& [column, text] : cells) {
    line << std::string(column - std::exchange(tab_count, column), '\t');
    if (column_count > 1) {
      line << std::quoted(text, '"', '"');
    } else {
      line << text;
    }
  }
  line << std::string(column_count - 1 - tab_count, '\t');
  return line.str();
}

bool HasNamedColumn(const Worksheet& sheet, const ReadContext& context) {
  for (const auto& [number, cells] : sheet.rows) {
    if (number > kPrefixRowCount) break;
    for (const auto& [column, text] : cells) {
      if (MatchHeaderName(text, context.required_fields, context.options) != HeaderMatch::kNone)
        return true;
    }
  }
  return false;
}

class WorksheetReader : public FormatReader {
 public:
  WorksheetReader(Worksheet sheet, const ReadContext& context)
      : sheet_(std::move(sheet)), column_count_(CountSheetColumns(sheet_)), context_(context) {
    if (column_count_ > kMaxMrNodes)
      throw LineError(1, std::format("more than {} columns", kMaxMrNodes));
    std::vector<std::string> lines(kPrefixRowCount);
    for (const auto& [number, cells] : sheet_.rows) {
      if (number <= kPrefixRowCount) lines[number - 1] = FormatRow(cells, column_count_);
    }
    const FilePrefix prefix{lines};
    reader_ = RecognizeTable(context, {lines, true, "tsv"}).reader;
    if (!reader_ && column_count_ == 1) reader_ = RecognizeMrLines(context, prefix).reader;
    if (!reader_ && column_count_ == 1) reader_ = RecognizeTextLines(context, prefix).reader;
    if (!reader_) {
      throw LineError(1, std::format("the sheet {} has neither a header nor a column of MRs",
                                     QuoteForMessage(sheet_.name)));
    }
    std::string& format = context.layout.format;
    if (format.starts_with("TSV") || format.starts_with("CSV")) format.replace(0, 3, "a table");
    format = std::format("Excel sheet {}: {}", QuoteForMessage(sheet_.name), format);
  }

  void ReadLine(std::string_view /*line*/, int64_t /*number*/) override {}

  void Finish(int64_t /*last_line*/) override {
    const int64_t last_row = sheet_.rows.rbegin()->first;
    for (int64_t number = 1; number <= last_row; ++number) {
      const auto row = sheet_.rows.find(number);
      if (const auto error = sheet_.errors_by_row.find(number);
          error != sheet_.errors_by_row.end()) {
        context_.sink.AddBadRow(number, error->second);
      } else {
        reader_->ReadLine(row == sheet_.rows.end() ? "" : FormatRow(row->second, column_count_),
                          number);
      }
    }
    reader_->Finish(last_row);
  }

 private:
  Worksheet sheet_;
  size_t column_count_;
  const ReadContext& context_;
  std::unique_ptr<FormatReader> reader_;
};

// The sheet that --input_format=xlsx:NAME names, or the only visible one that names a known column,
// or the only visible one.
size_t ChooseSheet(const std::vector<Worksheet>& sheets, const ReadContext& context) {
  constexpr std::string_view kSheetPrefix = "xlsx:";
  const std::string& flag = context.options.input_format;
  std::vector<size_t> candidates;
  std::vector<size_t> named_candidates;
  for (size_t index = 0; index < sheets.size(); ++index) {
    if (ToLowercase(flag) == std::string(kSheetPrefix) + ToLowercase(sheets[index].name)) {
      context.layout.uses_flags = true;
      return index;
    }
    if (sheets[index].is_hidden) continue;
    candidates.push_back(index);
    if (HasNamedColumn(sheets[index], context)) named_candidates.push_back(index);
  }
  const bool is_missing = flag.starts_with(kSheetPrefix) && !context.options.are_flags_shared;
  if (!is_missing && named_candidates.size() == 1) return named_candidates.front();
  if (!is_missing && candidates.size() == 1) return candidates.front();
  if (sheets.empty()) throw base::InputError("the workbook has no cells");
  std::string names;
  for (const Worksheet& sheet : sheets)
    (names += names.empty() ? "" : ", ") += QuoteForMessage(sheet.name);
  throw base::InputError(
      std::format("the workbook has the sheets {}; choose one with --input_format={}NAME", names,
                  kSheetPrefix));
}

}  // namespace

Recognition RecognizeWorkbook(const ReadContext& context, const FilePrefix& prefix) {
  try {
    std::vector<Worksheet> sheets = ParseWorkbook(prefix.lines.front());
    std::erase_if(sheets, [](const Worksheet& sheet) { return sheet.rows.empty(); });
    Worksheet& chosen = sheets[ChooseSheet(sheets, context)];
    for (const Worksheet& sheet : sheets) {
      if (&sheet == &chosen) continue;
      context.AddNote(std::format("ignored the sheet {}: the data is in {}",
                                  QuoteForMessage(sheet.name), QuoteForMessage(chosen.name)));
    }
    return {std::make_unique<WorksheetReader>(std::move(chosen), context)};
  } catch (const base::InputError& error) {
    throw LineError(1, error.what());
  }
}

}  // namespace wsdist::data
