#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/list_literal.h"
#include "data/io/record_builder.h"
#include "data/io/table_layout.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

constexpr int64_t kMaxLinesPerRow = 100;

class TableReader : public FormatReader {
 public:
  TableReader(TableLayout table, const ReadContext& context)
      : table_(std::move(table)),
        columns_(table_.columns),
        context_(context),
        cells_(std::max(table_.column_count, table_.headers.size())),
        labels_(cells_.size()) {
    for (size_t column = 0; column < table_.headers.size(); ++column) {
      const std::string& name = table_.headers[column].name;
      labels_[column] = name.empty() ? std::format("column {}", column + 1) : ToLowercase(name);
      keys_.push_back(NormalizeColumnName(name));
    }
  }

  void ReadLine(std::string_view line, int64_t number) override {
    if (number < table_.header_line) {
      ReadLineAboveHeader(line, number);
    } else if (number == table_.header_line) {
      return;
    } else if (!pending_row_.empty()) {
      ContinueQuotedField(line, number);
    } else if (!TrimWhitespace(line).empty()) {
      ReadRow(line, number);
    } else if (table_.headers.empty() && table_.separator == kNoSeparator) {
      context_.sink.AddBlankLine(number);
    }
  }

  void Finish(int64_t /*last_line*/) override { RejectPendingRow(); }

 private:
  std::string_view GetFieldText(std::optional<size_t> column) const {
    return column && *column < fields_.size() ? std::string_view(fields_[*column].text) : "";
  }

  // Sorting a sheet moves its header down.
  bool IsDataRow(std::string_view line) {
    const char separator = table_.separator;
    SplitCsvRow(line, separator, fields_, table_.quote);
    if (columns_.mr && EstimateMrConfidence(GetFieldText(columns_.mr)) == MrConfidence::kCertain)
      return true;
    const auto filled_count = static_cast<size_t>(
        std::ranges::count_if(fields_, [](const CsvField& field) { return !field.text.empty(); }));
    if (filled_count < 2 || fields_.size() < table_.column_count) return false;
    if (columns_.mr) return GetFieldText(columns_.mr).find_first_of("[({") != std::string::npos;
    if (!fields_[1].quoted && line.starts_with(fields_[0].text + separator + ' ')) return false;
    return columns_.text ? !GetFieldText(columns_.text).empty()
                         : 2 * filled_count > table_.column_count;
  }

  void ReadLineAboveHeader(std::string_view line, int64_t number) {
    if (IsBlankLine(line) || line.starts_with("sep=")) return;
    if (IsDataRow(line)) {
      context_.sink.AddBadRow(
          number, std::format("this row is above the header on line {}; move the header to the top",
                              table_.header_line));
    } else {
      context_.AddTitleNote(line, number);
    }
  }

  bool StartsNewRow(std::string_view line) {
    if (!columns_.mr) return false;
    const size_t mr = *columns_.mr;
    const size_t open_column = fields_.size() - 1;
    // The last line of a cell may continue with an MR in a later column.
    if (open_column < mr && SplitCsvRow(table_.quote + std::string(line), table_.separator, fields_,
                                        table_.quote) == SplitStatus::kOk) {
      return false;
    }
    return SplitCsvRow(line, table_.separator, fields_, table_.quote) !=
               SplitStatus::kTextAfterQuote &&
           fields_.size() > mr && (open_column != mr || fields_[mr].quoted) &&
           EstimateMrConfidence(fields_[mr].text) == MrConfidence::kCertain;
  }

  void ContinueQuotedField(std::string_view line, int64_t number) {
    // An unterminated quote must not consume the rows after it.
    if (StartsNewRow(line) || number - pending_row_line_ >= kMaxLinesPerRow ||
        pending_row_.size() > kMaxLineBytes) {
      RejectPendingRow();
      ReadLine(line, number);
    } else {
      ReadRow((std::exchange(pending_row_, "") += '\n') += line, pending_row_line_);
    }
  }

  void RejectPendingRow() {
    if (pending_row_.empty()) return;
    // The start of a row of slots cannot be recognized, so the message counts the lost lines.
    const int64_t line_count = columns_.mr ? 0 : std::ranges::count(pending_row_, '\n');
    pending_row_.clear();
    context_.sink.AddBadRow(
        pending_row_line_,
        "a quote opens a cell and none closes it" +
            (line_count > 0 ? std::format(", which includes the next {} lines", line_count) : ""));
  }

  void ReadRow(std::string_view row, int64_t line) {
    const SplitStatus status = SplitCsvRow(row, table_.separator, fields_, table_.quote);
    if (status == SplitStatus::kUnterminatedQuote) {
      pending_row_ = row;
      pending_row_line_ = line;
      return;
    }
    const size_t column_count = CountColumns(fields_);
    const bool is_markdown_rule = table_.separator == '|' && row.contains("--") &&
                                  row.find_first_not_of("|-: ") == std::string::npos;
    if ((column_count == 0 && status == SplitStatus::kOk) || is_markdown_rule ||
        IsRepeatedHeader(line)) {
      return;
    }
    context_.sink.AddRecord(line, [&] {
      if (table_.headers.empty() && columns_.mr && !has_seen_row_ &&
          row.find_first_of("[({") == std::string::npos) {
        throw base::InputError(QuoteForMessage(row) +
                               " is neither an MR nor a header with a column named mr or text; "
                               "name a header's columns with --mr_column and --text_column");
      }
      if (status == SplitStatus::kTextAfterQuote) {
        throw base::InputError("text follows a closing quote; write a quote inside quotes as \"\"");
      }
      CheckFieldCount(row, column_count);
      return BuildRowRecord();
    });
  }

  Record BuildRowRecord() {
    for (size_t column = 0; column < cells_.size(); ++column) {
      const std::string_view text = GetFieldText(column);
      ParseCell(columns_.is_review_sheet ? UnescapeCsvField(text) : text, labels_[column],
                cells_[column]);
    }
    Record record =
        BuildRecord(cells_, columns_, RecordContainer::kTable, context_.required_fields);
    record.id = ParseUnsignedInteger(GetFieldText(0));
    has_seen_row_ = true;
    return record;
  }

  // As in files joined with cat.
  bool IsRepeatedHeader(int64_t line) const {
    constexpr size_t kMaxNameBytes = 40;
    // In a single column of texts, any word is a text.
    if (keys_.empty() || (keys_.size() == 1 && !columns_.mr)) return false;
    const auto has_own_name = [&](std::optional<size_t> column) {
      return !column || (GetFieldText(column).size() <= kMaxNameBytes &&
                         NormalizeColumnName(GetFieldText(column)) == keys_[*column]);
    };
    const std::optional<size_t> source = columns_.mr ? columns_.mr : columns_.annotation;
    if (source || columns_.slots.empty())
      return has_own_name(source) && has_own_name(columns_.text);
    const auto is_name = [&](const CsvField& field) {
      return std::ranges::contains(keys_, NormalizeColumnName(field.text));
    };
    if (fields_.size() < table_.column_count ||
        !std::ranges::all_of(std::span(fields_).first(table_.column_count), is_name)) {
      return false;
    }
    if (has_own_name(columns_.text) && std::ranges::all_of(columns_.slots, has_own_name))
      return true;
    throw LineError(line, "the header comes again with its columns in another order");
  }

  void CheckFieldCount(std::string_view row, size_t column_count) const {
    const std::optional<size_t> mr = columns_.mr;
    const std::optional<size_t> text = columns_.text;
    if (mr && *mr + 1 < column_count && IsPossibleMrFragment(fields_[*mr], table_.separator) &&
        !fields_[*mr + 1].quoted &&
        EstimateMrConfidence(fields_[*mr + 1].text) != MrConfidence::kNone) {
      throw base::InputError("the MR is cut at a separator; put quotes around it");
    }
    // The rest of a text that was cut at its comma may be in an otherwise empty column.
    const bool is_text_cut = text && *text + 1 < column_count && !table_.headers.empty() &&
                             fields_.size() > table_.headers.size() && !fields_[*text].quoted &&
                             row.contains(fields_[*text].text + table_.separator + ' ');
    if (column_count > table_.column_count || is_text_cut) {
      throw base::InputError(std::format(
          "{} cells where the {} has {}; put quotes around a cell that contains the separator",
          is_text_cut ? fields_.size() : column_count,
          table_.headers.empty() ? "first row" : "header", table_.column_count));
    }
    if (!columns_.slots.empty() && fields_.size() == 1 && table_.column_count > 1)
      throw base::InputError(std::format("1 cell where the header has {}", table_.column_count));
  }

  TableLayout table_;
  const ColumnMapping& columns_;
  const ReadContext& context_;
  std::vector<Cell> cells_;
  std::vector<std::string> labels_;  // By column.
  std::vector<std::string> keys_;    // By column. Empty without a header.
  std::vector<CsvField> fields_;     // Of the last line that was split.
  std::string pending_row_;          // A row whose quoted cell continues on the next line.
  int64_t pending_row_line_ = 0;
  bool has_seen_row_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> MakeTableReader(TableLayout table, const ReadContext& context) {
  return std::make_unique<TableReader>(std::move(table), context);
}

void ParseCell(std::string_view text, const std::string& label, Cell& cell) {
  if (std::optional<Cell> items = ParseListLiteral(text)) {
    cell = *std::move(items);
  } else {
    cell.resize(text.empty() ? 0 : 1);
    if (text.empty()) return;
    cell.front().value = text;  // Reuses the buffer of the previous row.
    cell.front().children.clear();
  }
  for (MrNode& node : cell) node.label = label;
}

size_t CountColumns(std::span<const CsvField> fields) {
  size_t count = fields.size();
  while (count > 0 && TrimWhitespace(fields[count - 1].text).empty()) --count;
  return count;
}

}  // namespace wsdist::data
