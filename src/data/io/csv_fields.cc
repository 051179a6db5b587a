#include "data/io/csv_fields.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// Reads from `offset`, after an opening quote. Returns the offset after the closing one, or npos.
size_t Unquote(std::string_view row, size_t offset, char quote, char separator, std::string& text) {
  text.clear();
  while (true) {
    const size_t end = row.find(quote, offset);
    text += row.substr(offset, end - offset);
    if (end == std::string::npos) return end;
    offset = end + 1;
    if (row.substr(offset).starts_with(quote)) {
      ++offset;
    } else if (const size_t next = row.find_first_not_of(' ', offset);
               quote == '"' || next == std::string::npos || row[next] == separator) {
      return offset;
    }
    text += quote;
  }
}

// Matches `label(` or `label ( slot =`, but not a text such as "thanks (really)".
bool StartsWithAct(std::string_view text) {
  constexpr size_t kMaxLookaheadBytes = 200;
  text = TrimWhitespace(text.substr(0, kMaxLookaheadBytes));
  const size_t label_size = text.find_first_of(" (");
  if (label_size == 0 || label_size == std::string::npos) return false;
  text.remove_prefix(label_size);
  return text.starts_with('(') ||
         (text.starts_with(" (") && text.substr(0, text.find(')')).contains('='));
}

void SplitAfterActs(std::string_view row, std::vector<CsvField>& fields) {
  size_t offset = row.find(kActTextSeparator);
  for (int64_t depth = 0, start = 0; offset != std::string::npos;
       offset = row.find(kActTextSeparator, offset + 1)) {
    const std::string_view part = TrimWhitespace(row.substr(start, offset - start));
    depth += std::ranges::count(part, '(') - std::ranges::count(part, ')');
    if (depth <= 0 && part.ends_with(')') && !StartsWithAct(row.substr(offset + 1))) break;
    start = static_cast<int64_t>(offset);
  }
  fields = {{std::string(TrimWhitespace(row.substr(0, offset)))}};
  if (offset != std::string::npos)
    fields.push_back({std::string(TrimWhitespace(row.substr(offset + 1)))});
}

// Apostrophes are skipped, so that a text which starts with one survives the round trip too.
bool LooksLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != std::string::npos && text.find_first_of("=+-@", first) == first;
}

}  // namespace

std::string EscapeCsvField(std::string_view text) {
  text = TrimWhitespace(text);
  std::ostringstream cell;
  cell << std::quoted((LooksLikeFormula(text) ? "'" : "") + std::string(text), '"', '"');
  return cell.str();
}

std::string_view UnescapeCsvField(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && LooksLikeFormula(cell) ? 1 : 0);
}

SplitStatus SplitCsvRow(std::string_view row, char separator, std::vector<CsvField>& fields,
                        char quote) {
  if (separator == kActTextSeparator) {
    SplitAfterActs(row, fields);
    return SplitStatus::kOk;
  }
  const auto find_field_end = [&](size_t offset) {
    return std::min(row.find(separator, offset), row.size());
  };
  SplitStatus status = SplitStatus::kOk;
  size_t field_count = 0;  // The fields' buffers are reused from the previous row.
  for (size_t start = 0; start <= row.size() && status == SplitStatus::kOk;) {
    if (field_count == fields.size()) fields.emplace_back();
    CsvField& field = fields[field_count++];
    size_t end = find_field_end(start);
    const std::string_view literal = TrimWhitespace(row.substr(start, end - start));
    field.quoted = literal.starts_with(quote);
    if (field.quoted) {
      const size_t after = Unquote(row, row.find(quote, start) + 1, quote, separator, field.text);
      if (after == std::string::npos) {
        status = SplitStatus::kUnterminatedQuote;
      } else if (TrimWhitespace(row.substr(after, find_field_end(after) - after)).empty()) {
        end = find_field_end(after);
      } else if (separator == '\t' && after <= end) {
        field.quoted = false;
      } else {
        status = SplitStatus::kTextAfterQuote;
      }
    }
    if (!field.quoted) field.text = literal;
    start = end + 1;
  }
  fields.resize(field_count);
  return status;
}

}  // namespace wsdist::data
