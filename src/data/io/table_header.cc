#include <algorithm>
#include <set>
#include <utility>

#include "data/io/column_names.h"
#include "data/io/table_layout.h"
#include "data/io/utterance.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// Not a number, a sentence or a sequence of BIO tags.
bool MayBeColumnName(const CsvField& field) {
  constexpr size_t kMaxNameBytes = 80;
  constexpr int64_t kMaxSpaceCount = 7;
  const std::string& name = field.text;
  const auto space_count = std::ranges::count(name, ' ');
  if (space_count > 0) {
    Cell cell(1);
    cell.front().value = name;
    if (std::ranges::all_of(SplitTokens(cell), IsBioTag)) return false;
  }
  return name.empty() || (name.size() <= kMaxNameBytes && space_count <= kMaxSpaceCount &&
                          !name.contains('\t') && (space_count <= 1 || !name.ends_with('.')) &&
                          name.find_first_not_of("0123456789.,-+/: ") != std::string::npos);
}

// A line as a header, with the evidence of the rows below it.
struct HeaderCandidate {
  TableLayout table;
  HeaderMatch match = HeaderMatch::kNone;
  size_t name_count = 0;
  size_t row_count = 0;
  size_t fitting_row_count = 0;  // Rows with its number of cells.
  bool fits_rows = false;
  bool is_like_prose = false;    // A space follows its separators.
  bool is_like_a_row = false;    // Half of its cells recur in their columns.
  bool names_sentences = false;  // The column with a known name mostly has several words.

  bool is_named() const { return match != HeaderMatch::kNone; }
};

class HeaderFinder {
 public:
  HeaderFinder(const FilePrefix& prefix, std::span<const char> separators, char quote,
               const ReadContext& context)
      : prefix_(prefix), separators_(separators), quote_(quote), context_(context) {}

  HeaderSearch Find() const {
    std::optional<HeaderCandidate> unnamed;  // The first line that has only the shape of a header.
    bool is_first_line = true;
    for (size_t index = 0; index < prefix_.lines.size(); ++index) {
      if (IsBlankLine(prefix_.lines[index])) continue;
      const bool is_at_top = std::exchange(is_first_line, false);
      if (HasMr(index, MrConfidence::kCertain)) {
        if (!unnamed || AreMostLinesMrRows(unnamed->table.header_line)) return {};
        continue;
      }
      std::optional<HeaderCandidate> header = ChooseSeparator(index);
      if (!header) continue;
      if (!header->is_named()) {
        if (!unnamed) unnamed = std::move(header);
      } else if (header->row_count == 0 && !prefix_.is_complete) {
        return {.needs_more_lines = true};
      } else if (!IsProse(*header, is_at_top) && (!unnamed || Outranks(*header, *unnamed))) {
        return {std::move(header->table)};
      }
    }
    if (!unnamed || !IsUnnamedHeader(*unnamed)) return {};
    return {std::move(unnamed->table)};
  }

 private:
  bool HasMr(size_t index, MrConfidence min_confidence) const {
    return ParseHeaderlessRow(prefix_.lines[index], separators_, quote_, min_confidence,
                              context_.options)
        .has_value();
  }

  bool AreMostLinesMrRows(size_t start_index) const {
    const std::vector<size_t> indices = prefix_.SampleLineIndices(start_index);
    return 2 * std::ranges::count_if(
                   indices, [&](size_t index) { return HasMr(index, MrConfidence::kCertain); }) >=
           std::ssize(indices);
  }

  std::optional<HeaderCandidate> ChooseSeparator(size_t index) const {
    std::optional<HeaderCandidate> best;
    for (const char separator : separators_) {
      std::optional<HeaderCandidate> header = ParseHeader(index, separator);
      if (header && (!best || std::pair(header->is_named(), header->name_count) >
                                  std::pair(best->is_named(), best->name_count))) {
        best = std::move(header);
      }
    }
    return best;
  }

  std::optional<HeaderCandidate> ParseHeader(size_t index, char separator) const {
    std::vector<CsvField> fields;
    if (SplitCsvRow(prefix_.lines[index], separator, fields, quote_) != SplitStatus::kOk ||
        (separator != kNoSeparator && fields.size() == 1)) {
      return std::nullopt;
    }
    HeaderCandidate header{{.separator = separator,
                            .quote = quote_,
                            .column_count = CountColumns(fields),
                            .header_line = static_cast<int64_t>(index) + 1}};
    size_t named_column = 0;
    for (const CsvField& field : fields) {
      const HeaderMatch match =
          MatchHeaderName(field.text, context_.required_fields, context_.options);
      if (match > header.match) named_column = header.table.headers.size();
      header.match = std::max(header.match, match);
      if (!header.table.headers.emplace_back(CollapseWhitespace(field.text)).name.empty())
        ++header.name_count;
    }
    if (!header.is_named() &&
        (header.name_count < 2 || !std::ranges::all_of(fields, MayBeColumnName))) {
      return std::nullopt;
    }
    ObserveRows(named_column, header);
    if (!header.is_named() && (!header.fits_rows || header.is_like_a_row)) return std::nullopt;
    return header;
  }

  void ObserveRows(size_t named_column, HeaderCandidate& header) const {
    const TableLayout& table = header.table;
    const std::string gap = {table.separator, ' '};
    header.is_like_prose = prefix_.lines[table.header_line - 1].contains(gap);
    std::vector<CsvField> fields;
    size_t spaced_row_count = 0;
    size_t sentence_count = 0;
    std::set<size_t> recurring_columns;
    for (const size_t index : prefix_.SampleLineIndices(table.header_line)) {
      ++header.row_count;
      SplitCsvRow(prefix_.lines[index], table.separator, fields, quote_);
      if (fields.size() >= table.column_count && CountColumns(fields) <= table.column_count)
        ++header.fitting_row_count;
      if (prefix_.lines[index].contains(gap)) ++spaced_row_count;
      if (named_column < fields.size() && fields[named_column].text.contains(' ')) ++sentence_count;
      std::vector<size_t> equal_columns;
      for (size_t column = 0; column < std::min(fields.size(), table.column_count); ++column) {
        const std::string& name = table.headers[column].name;
        if (!name.empty() && fields[column].text == name) equal_columns.push_back(column);
      }
      if (equal_columns.size() < header.name_count) recurring_columns.insert_range(equal_columns);
    }
    header.is_like_a_row = 2 * recurring_columns.size() >= header.name_count;
    // "Hikes, summer" is a title unless the rows are spaced like it.
    header.fits_rows = 2 * header.fitting_row_count > header.row_count &&
                       (!header.is_like_prose || spaced_row_count == header.row_count);
    header.names_sentences = 2 * sentence_count > header.row_count;
  }

  // A line of a file of texts can contain a word such as "target" too.
  bool IsProse(const HeaderCandidate& header, bool is_at_top) const {
    if (context_.needs_mrs() || header.match == HeaderMatch::kExplicit || prefix_.is_forced())
      return false;
    if (header.name_count == 1) return !is_at_top || header.match == HeaderMatch::kGenericText;
    return is_at_top ? header.is_like_prose && !header.fits_rows
                     : header.is_like_prose || !header.fits_rows;
  }

  // So can a row of slots.
  static bool Outranks(const HeaderCandidate& named, const HeaderCandidate& unnamed) {
    return named.match >= HeaderMatch::kMr || named.name_count > unnamed.name_count ||
           (named.names_sentences && !named.is_like_a_row);
  }

  bool IsUnnamedHeader(const HeaderCandidate& header) const {
    const auto index = static_cast<size_t>(header.table.header_line - 1);
    if (prefix_.is_forced()) return true;
    if (context_.needs_mrs()) {
      return !HasMr(index, MrConfidence::kParsable) || !HasMr(index + 1, MrConfidence::kParsable);
    }
    constexpr size_t kMaxTitleLineCount = 2;
    return !header.is_like_prose && header.row_count > 2 &&
           index <= prefix_.SampleLineIndices().front() + kMaxTitleLineCount &&
           10 * header.fitting_row_count >= 9 * header.row_count;
  }

  const FilePrefix& prefix_;
  std::span<const char> separators_;
  char quote_;
  const ReadContext& context_;
};

}  // namespace

HeaderSearch FindHeader(const FilePrefix& prefix, std::span<const char> separators, char quote,
                        const ReadContext& context) {
  return HeaderFinder(prefix, separators, quote, context).Find();
}

}  // namespace wsdist::data
