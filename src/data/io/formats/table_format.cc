// CSV and TSV, with a header or with a column of MRs.

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/input_format.h"
#include "data/io/table_layout.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

std::vector<char> GetSeparators(const FilePrefix& prefix) {
  if (prefix.forced_format == "tsv") return {'\t', kNoSeparator};
  if (prefix.forced_format == "csv") return {kNoSeparator, ',', ';', '|'};
  return {'\t', kNoSeparator, ',', ';', '|'};
}

// Returns an apostrophe if it encloses the first or the last cell of most lines.
char DetectQuote(const FilePrefix& prefix) {
  const std::vector<size_t> indices = prefix.SampleLineIndices();
  const auto quoted_count = std::ranges::count_if(indices, [&](size_t index) {
    const std::string_view line = TrimWhitespace(prefix.lines[index]);
    return std::ranges::any_of(std::string_view("\t,;"), [&](char separator) {
      return (line.starts_with('\'') && line.contains(std::string{'\'', separator})) ||
             (line.ends_with('\'') && line.contains(std::string{separator, '\''}));
    });
  });
  return quoted_count > 0 && 2 * quoted_count >= std::ssize(indices) ? '\'' : '"';
}

void MapHeaderColumns(const FilePrefix& prefix, const ReadContext& context, TableLayout& table) {
  std::vector<ContentTally> tallies(table.headers.size());
  std::vector<std::string> keys;
  keys.reserve(table.headers.size());
  for (ColumnHeader& header : table.headers) {
    header.name = std::string(UnescapeCsvField(header.name));
    keys.push_back(NormalizeColumnName(header.name));
  }
  std::vector<CsvField> fields;
  Cell cell;
  for (const std::string& line : prefix.lines.subspan(table.header_line)) {
    SplitCsvRow(line, table.separator, fields, table.quote);
    for (size_t column = 0; column < std::min(fields.size(), keys.size()); ++column) {
      ParseCell(fields[column].text, "", cell);
      tallies[column].Add(keys[column], cell);
    }
  }
  for (size_t column = 0; column < keys.size(); ++column)
    table.headers[column].content_type = tallies[column].InferType();
  try {
    const ColumnMapping& columns = table.columns =
        InferColumnMapping(table.headers, RecordContainer::kTable, context);
    CheckTextColumn(columns, context);
    if (context.needs_mrs() && !columns.mr && !columns.annotation && columns.slots.empty())
      throw base::InputError("MRs are needed, but no column is named mr or could be a slot");
  } catch (const base::InputError& error) {
    throw LineError(table.header_line, error.what());
  }
}

// The separator and the MR's column are those of the most rows.
std::optional<TableLayout> FindMrColumnByVote(const FilePrefix& prefix, char quote,
                                              MrConfidence min_confidence,
                                              const ReadContext& context) {
  const std::vector<size_t> indices = prefix.SampleLineIndices();
  std::vector<std::pair<HeaderlessRow, size_t>> rows;
  for (const size_t index : indices) {
    if (auto row = ParseHeaderlessRow(prefix.lines[index], GetSeparators(prefix), quote,
                                      min_confidence, context.options)) {
      rows.emplace_back(*std::move(row), index);
    }
  }
  const auto count_votes = [&](const HeaderlessRow& row) {
    return std::ranges::count_if(rows, [&](const auto& other) {
      return other.first.separator == row.separator && other.first.mr_column == row.mr_column;
    });
  };
  const auto winner = std::ranges::max_element(rows, {}, [&](const auto& entry) {
    return std::pair(count_votes(entry.first), CountColumns(entry.first.fields) > 1);
  });
  if (winner == rows.end() || winner->first.separator == kNoSeparator) return std::nullopt;
  const auto& [row, index] = *winner;
  const bool has_majority = 2 * count_votes(row) >= std::ssize(indices);
  if (!has_majority && (min_confidence != MrConfidence::kCertain || !context.needs_mrs()))
    return std::nullopt;
  // A single text such as "A pub[sic];cheap" only resembles a row.
  if (!context.needs_mrs() && indices.size() == 1 && row.separator != '\t' &&
      !prefix.lines[index].contains('"')) {
    return std::nullopt;
  }
  return MakeHeaderlessLayout(row.fields, row.separator, row.mr_column,
                              static_cast<int64_t>(index) + 1, context);
}

// Texts beside row numbers or other cells: every line has the same number of inner tabs.
std::optional<TableLayout> FindTabSeparatedTexts(const FilePrefix& prefix,
                                                 const ReadContext& context) {
  const std::vector<size_t> indices = prefix.SampleLineIndices();
  const auto count_tabs = [&](size_t index) {
    return std::ranges::count(TrimWhitespace(prefix.lines[index]), '\t');
  };
  if (indices.size() < 2 || !std::ranges::all_of(indices, [&](size_t index) {
        return count_tabs(index) > 0 && count_tabs(index) == count_tabs(indices.front());
      })) {
    return std::nullopt;
  }
  std::vector<CsvField> fields;
  SplitCsvRow(prefix.lines[indices.front()], '\t', fields);
  return MakeHeaderlessLayout(fields, '\t', std::nullopt, static_cast<int64_t>(indices.front()) + 1,
                              context);
}

std::string DescribeTable(const TableLayout& table) {
  std::string format = table.separator == '\t' ? "TSV" : "CSV";
  if (table.separator == ';') format += " (semicolons)";
  if (table.separator == '|') format += " (bars)";
  const ColumnMapping& columns = table.columns;
  format += table.headers.empty() ? " without a header, " : " with a header, ";
  if (columns.mr) {
    format += std::format("MRs in column {}", *columns.mr + 1);
  } else if (columns.annotation) {
    format += std::format("slot annotations in column {}", *columns.annotation + 1);
  } else {
    format += "a column for each slot";
  }
  if (columns.text) format += std::format(", texts in column {}", *columns.text + 1);
  for (const size_t column : columns.extra_texts) format += std::format(" and {}", column + 1);
  return format;
}

}  // namespace

Recognition RecognizeTable(const ReadContext& context, const FilePrefix& prefix) {
  const char quote = DetectQuote(prefix);
  auto [table, needs_more_lines] = FindHeader(prefix, GetSeparators(prefix), quote, context);
  if (needs_more_lines) return {.needs_more_lines = true};
  if (table) {
    MapHeaderColumns(prefix, context, *table);
  } else {
    table = FindMrColumnByVote(prefix, quote, MrConfidence::kCertain, context);
    if (!table && !context.needs_mrs()) {
      table = FindTabSeparatedTexts(prefix, context);
    } else if (!table && prefix.is_complete) {
      table = FindMrColumnByVote(prefix, quote, MrConfidence::kParsable, context);
    }
  }
  if (!table) return {};
  table->quote = quote;
  context.layout.format = DescribeTable(*table);
  return {MakeTableReader(*std::move(table), context)};
}

}  // namespace wsdist::data
