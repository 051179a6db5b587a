// One token a line with its BIO tag, and a blank line after each utterance. As in xSID, comments
// may give `text` and `intent`, and the columns may be index, token, intent and tag.

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/input_format.h"
#include "data/io/utterance.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

std::vector<std::string> SplitColumns(std::string_view line) {
  std::vector<std::string> columns;
  for (const auto part : std::views::split(line, line.contains('\t') ? '\t' : ' ')) {
    const std::string_view column = TrimWhitespace({part.begin(), part.end()});
    if (!column.empty()) columns.emplace_back(column);
  }
  return columns;
}

// The token "#" has a tag.
bool IsComment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const std::vector<std::string> columns = SplitColumns(line);
  return line.contains(" = ") || !IsBioTag(columns.back());
}

class ConllReader : public FormatReader {
 public:
  ConllReader(bool is_tag_first, const ReadContext& context)
      : is_tag_first_(is_tag_first), context_(context) {}

  void ReadLine(std::string_view line, int64_t number) override {
    constexpr size_t kMaxTokenLineCount = 10'000;
    line = TrimWhitespace(line);
    if (line.empty() || line.starts_with("-DOCSTART-")) {
      EmitUtterance();
    } else if (IsComment(line)) {
      if (!utterance_.rows.empty()) EmitUtterance();
      ReadComment(line.substr(1));
    } else if (utterance_.rows.size() == kMaxTokenLineCount) {
      throw LineError(
          number, std::format("no blank line ends the utterance in {} lines", kMaxTokenLineCount));
    } else {
      if (utterance_.rows.empty()) utterance_.line = number;
      utterance_.rows.push_back(SplitColumns(line));
    }
  }

  void Finish(int64_t /*last_line*/) override { EmitUtterance(); }

 private:
  struct TaggedUtterance {
    int64_t line = 0;
    std::string text;
    std::string intent;
    std::vector<std::vector<std::string>> rows;
  };

  void ReadComment(std::string_view comment) {
    const size_t separator = std::min(comment.find_first_of("=:"), comment.size());
    const std::string key = ToLowercase(TrimWhitespace(comment.substr(0, separator)));
    const std::string value =
        CollapseWhitespace(comment.substr(std::min(separator + 1, comment.size())));
    if (key == "text") {
      utterance_.text = value;
    } else if (key == "intent") {
      utterance_.intent = value;
    } else {
      context_.AddNote("ignored the comments other than text and intent");
    }
  }

  void EmitUtterance() {
    if (utterance_.rows.empty()) return;
    TaggedUtterance utterance = std::exchange(utterance_, {});
    context_.sink.AddRecord(utterance.line, [&] { return BuildUtteranceRecord(utterance); });
  }

  Record BuildUtteranceRecord(TaggedUtterance& utterance) const {
    const size_t column_count = utterance.rows.front().size();
    const bool has_index =
        column_count > 2 && std::ranges::all_of(utterance.rows, [](const auto& row) {
          return ParseUnsignedInteger(row.front()).has_value();
        });
    std::vector<std::string> tokens;
    std::vector<std::string> tags;
    for (const std::vector<std::string>& row : utterance.rows) {
      if (row.size() < 2 || row.size() != column_count) {
        throw base::InputError(std::format("expected {} columns on line {} but found {}",
                                           std::max<size_t>(column_count, 2),
                                           utterance.line + std::ssize(tokens), row.size()));
      }
      tokens.push_back(row[is_tag_first_ || has_index ? 1 : 0]);
      tags.push_back(is_tag_first_ ? row.front() : row.back());
    }
    const bool has_intent_column =
        has_index && column_count == 4 && std::ranges::all_of(utterance.rows, [&](const auto& row) {
          return row[2] == utterance.rows.front()[2];
        });
    if (has_intent_column && utterance.intent.empty()) utterance.intent = utterance.rows.front()[2];
    if (!has_intent_column && column_count > (has_index ? 3U : 2U))
      context_.AddNote("ignored the columns other than the token and the tag");
    Record record;
    if (!utterance.intent.empty())
      record.mr.roots.push_back({"intent", CollapseWhitespace(utterance.intent), {}});
    record.texts = {AddUtterance(ParseBioTags(tokens, tags, utterance.text),
                                 context_.required_fields == RequiredFields::kTexts, record)};
    return record;
  }

  bool is_tag_first_;
  const ReadContext& context_;
  TaggedUtterance utterance_;
};

}  // namespace

Recognition RecognizeConll(const ReadContext& context, const FilePrefix& prefix) {
  size_t row_count = 0;
  size_t first_tag_count = 0;
  size_t last_tag_count = 0;
  for (const std::string& line : prefix.lines) {
    const std::string_view text = TrimWhitespace(line);
    if (text.empty() || IsComment(text)) continue;
    ++row_count;
    constexpr size_t kMaxLineSize = 200;
    if (text.size() > kMaxLineSize) continue;
    const std::vector<std::string> columns = SplitColumns(text);
    // A table's row has a sentence beside its tags.
    if (columns.size() < 2 || (text.contains('\t') && std::ranges::count(text, ' ') > 1)) continue;
    if (columns.size() == 2 && IsBioTag(columns.front())) ++first_tag_count;
    if (IsBioTag(columns.back()) &&
        (columns.size() == 2 || !IsBioTag(columns[columns.size() - 2]) || columns.size() == 4)) {
      ++last_tag_count;
    }
  }
  const size_t tag_count = std::max(first_tag_count, last_tag_count);
  if (!prefix.is_forced() && (tag_count < 2 || 10 * tag_count < 9 * row_count)) return {};
  context.layout.format = "one token a line, with BIO tags";
  return {std::make_unique<ConllReader>(first_tag_count > last_tag_count, context)};
}

}  // namespace wsdist::data
