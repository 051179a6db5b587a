#include "pos/io/conll.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "base/log.h"
#include "data/text/unicode.h"
#include "pos/io/string_split.h"
#include "pos/io/table_row.h"

namespace wsdist::pos {
namespace {

constexpr size_t kColumnCount = 10;
constexpr int kMaxDetectionLines = 1000;

bool IsWordId(std::string_view text) {
  return !text.empty() && data::IsDigit(text[0]) &&
         text.find_first_not_of("0123456789-.") == std::string::npos;
}

bool IsSentenceSeparator(std::string_view line) {
  return IsEmptyRow(line) || (!data::IsDigit(line.front()) && data::TrimWhitespace(line).empty());
}

bool ContainsLowercase(std::string_view text) {
  return std::ranges::any_of(text, [](char byte) { return byte >= 'a' && byte <= 'z'; });
}

// In "3,5 NUM" the space is the separator, and the comma is part of the word.
std::vector<std::string> SplitWordAndTag(std::string_view line) {
  std::vector<std::string_view> fields;
  SplitAtSpaces(line, fields);
  if (fields.size() != 2 || line.contains('\t')) return SplitTableRow(line);
  return {fields.begin(), fields.end()};
}

// The one-character tags do not count, since they also end raw text: "Malcolm X", "Hello .".
bool IsWordWithUppercaseTag(std::string_view line) {
  if (line.starts_with("# ") && line.contains('=')) return false;
  const std::vector<std::string> row = SplitWordAndTag(line);
  return row.size() == 2 && row[1].size() > 1 && !ContainsLowercase(row[1]) && FindTag(row[1]);
}

// "# SYM" is not a comment, but the first word of a two-column file.
bool IsCommentBeforeFirstWord(std::string_view line) {
  return line.starts_with('#') && !IsWordWithUppercaseTag(line);
}

// Returns the next line that is neither blank nor a comment, within the detection limit.
std::optional<std::string_view> ReadWordLine(data::LineReader& lines) {
  auto line = lines.ReadLine();
  while (line && lines.line_number() < kMaxDetectionLines &&
         (data::TrimWhitespace(*line).empty() || IsCommentBeforeFirstWord(*line))) {
    line = lines.ReadLine();
  }
  return line;
}

// Reads a second line only if the first is a word and a tag, as the raw text "FIRST PART" is too.
bool StartsWithConllLines(data::LineReader& lines) {
  const auto first_line = ReadWordLine(lines);
  if (!first_line) return false;
  if (std::ranges::count(*first_line, '\t') >= 3 &&
      IsWordId(first_line->substr(0, first_line->find('\t')))) {
    return true;
  }
  const bool is_tagged_word = IsWordWithUppercaseTag(*first_line);
  if (!is_tagged_word && !IsHeaderRow(SplitWordAndTag(*first_line))) return false;
  const auto second_line = ReadWordLine(lines);
  if (!second_line) return is_tagged_word;
  const std::vector<std::string> row = SplitWordAndTag(*second_line);
  return IsEmptyRow(*second_line) || (row.size() == 2 && FindTag(row[1]));
}

}  // namespace

bool IsLikelyConll(data::LineReader& lines) {
  std::filesystem::path name = data::ToLowercase(lines.name());
  if (name.extension() == ".gz") name = name.stem();
  if (name.extension().string().starts_with(".conll")) return true;
  lines.EnableRewind();
  const bool is_conll = StartsWithConllLines(lines);
  lines.Rewind();
  return is_conll;
}

bool ConllReader::ReadSentence() {
  text_.clear();
  field_offsets_.clear();
  labels_.clear();
  forms_.clear();
  bool has_empty_text = false;
  while (const auto line = lines_.ReadLine()) {
    if (IsSentenceSeparator(*line)) {
      if (!field_offsets_.empty() || has_empty_text) break;
      continue;
    }
    if (text_.empty() && *line == kEmptyLineComment) return true;
    has_empty_text |= line->front() == '#' && data::TrimWhitespace(*line) == "# text =";
    ReadLine(*line);
    if (text_.size() > kMaxConllSentenceBytes) {
      ThrowParseError(lines_,
                      std::format("the sentence is over {} bytes long", kMaxConllSentenceBytes));
    }
  }
  for (const FieldOffsets& offsets : field_offsets_) {
    forms_.push_back(
        std::string_view(text_).substr(offsets.form_begin, offsets.form_end - offsets.form_begin));
  }
  return !field_offsets_.empty() || has_empty_text;
}

bool ConllReader::IsFineTag(std::string_view name) const {
  return tag_names_ != nullptr && tag_names_->FindFineTag(name);
}

// "# sent_id = 1" and "# newdoc" are comments. "# SYM" and "#tag X" are words.
bool ConllReader::IsTwoColumnComment(std::string_view line) const {
  if (!line.starts_with("# ")) return false;
  std::vector<std::string_view> fields;
  SplitAtSpaces(line, fields);
  return fields.size() != 2 ||
         (ContainsLowercase(fields[1]) && !FindTag(fields[1]) && !IsFineTag(fields[1]));
}

void ConllReader::ReadLine(std::string_view line) {
  if (layout_ == Layout::kUndetected && !IsCommentBeforeFirstWord(line)) {
    const std::vector<std::string> row = SplitWordAndTag(line);
    layout_ = row.size() == 2 ? Layout::kTwoColumns : Layout::kTenColumns;
    if (has_two_columns()) text_.clear();
    if (IsHeaderRow(row) && !IsFineTag(row[1])) return;
  }
  if (has_two_columns()) {
    ReadTwoColumnLine(line);
  } else {
    ReadTenColumnLine(line);
  }
}

void ConllReader::ReadTwoColumnLine(std::string_view line) {
  if (IsTwoColumnComment(line)) return;
  const std::vector<std::string> row = SplitWordAndTag(line);
  if (row.size() != 2) {
    ThrowParseError(lines_, "expected a word and its tag, as on the lines above, but found " +
                                data::QuoteForMessage(line));
  }
  std::string converted_line;
  AppendWord(field_offsets_.size(), row[0], row[1], true, converted_line);
  converted_line.pop_back();
  ReadTenColumnLine(converted_line);
}

void ConllReader::ReadTenColumnLine(std::string_view line) {
  if (line.front() != '#') ParseWord(line);
  text_.append(line) += '\n';
}

void ConllReader::ParseWord(std::string_view line) {
  SplitAt(line, '\t', columns_);
  while (columns_.size() > kColumnCount && data::TrimWhitespace(columns_.back()).empty()) {
    columns_.pop_back();
  }
  if (columns_.size() != kColumnCount) {
    ThrowParseError(lines_,
                    std::format("expected CoNLL's {} columns between tabs but found {} in "
                                "{}. A treebank has 10 columns throughout, or a word and "
                                "its tag on every line",
                                kColumnCount, columns_.size(), data::QuoteForMessage(line)));
  }
  const std::string_view id = columns_[0];
  // A published treebank has a stray letter before the first word ID of a file.
  const size_t prefix_size =
      lines_.line_number() == 1 && id.size() == 2 && !data::IsDigit(id[0]) ? 1 : 0;
  if (prefix_size != 0 && id[1] == '1') {
    base::LogWarning(data::FormatLineError(
        lines_.name(), 1, "reading the word number " + data::QuoteForMessage(id) + " as 1"));
  }
  size_t number = 0;
  const char* end = std::from_chars(id.data() + prefix_size, id.data() + id.size(), number).ptr;
  const bool is_integer = end == id.data() + id.size();
  if (!is_integer && IsWordId(id) && (*end == '-' || *end == '.')) return;
  if (!is_integer || number != field_offsets_.size() + 1) {
    ThrowParseError(lines_, std::format("expected word number {} but found {}{}",
                                        field_offsets_.size() + 1, data::QuoteForMessage(id),
                                        id == "1" ? "; a blank line ends each sentence" : ""));
  }
  const std::string_view form = data::TrimWhitespace(columns_[1]);
  if (form.empty()) ThrowParseError(lines_, "the word in column 2 is empty");
  const std::string_view tag = columns_[3];
  const auto get_offset = [&](const char* byte) { return text_.size() + (byte - line.data()); };
  field_offsets_.push_back({get_offset(form.begin()), get_offset(form.end()),
                            get_offset(tag.begin()), get_offset(tag.end())});
  if (tag_names_ == nullptr) return;
  const auto fine_tags = has_two_columns() ? std::nullopt : tag_names_->FindFineTag(columns_[4]);
  const TagSet tags =
      fine_tags || tag == "_" ? fine_tags.value_or(kAnyTag) : tag_names_->Parse(tag, lines_);
  if (label_mode_ == LabelMode::kGold && CountTags(tags) != 1) {
    ThrowParseError(lines_, std::format("expected one tag in column {} but found {}",
                                        has_two_columns() ? 2 : 4, data::QuoteForMessage(tag)));
  }
  labels_.push_back(tags);
}

void ConllReader::AppendRetagged(std::span<const Tag> tags, TagScheme scheme,
                                 std::string& output) const {
  const std::string_view text = text_;
  size_t copied_size = 0;
  for (size_t index = 0; index < field_offsets_.size(); ++index) {
    const FieldOffsets& offsets = field_offsets_[index];
    output.append(text.substr(copied_size, offsets.tag_begin - copied_size));
    output.append(GetTagName(tags[index], scheme,
                             text.substr(offsets.tag_begin, offsets.tag_end - offsets.tag_begin)));
    copied_size = offsets.tag_end;
  }
  output.append(text.substr(copied_size)) += '\n';
}

void AppendWord(size_t index, std::string_view form, std::string_view tags, bool has_space_after,
                std::string& output) {
  output.append(std::to_string(index + 1)) += '\t';
  output.append(form).append("\t_\t").append(tags).append("\t_\t_\t_\t_\t_\t");
  output.append(has_space_after ? "_\n" : "SpaceAfter=No\n");
}

void AppendSentenceHeader(int64_t sentence_id, std::string_view text, std::string& output) {
  output.append("# sent_id = ").append(std::to_string(sentence_id));
  output.append(text.empty() ? "\n# text =" : "\n# text = ").append(text) += '\n';
}

Corpus ReadTreebank(const std::filesystem::path& file, const TagNames& tag_names,
                    LabelMode label_mode) {
  data::LineReader lines(file);
  Corpus corpus;
  ConllReader reader(lines, &tag_names, label_mode);
  while (reader.ReadSentence()) corpus.AddSentence(reader.forms(), reader.labels());
  if (std::ranges::count(corpus.labels, kAnyTag) == std::ssize(corpus.labels)) {
    const bool has_tag_column = !corpus.words.empty() && !reader.has_two_columns();
    throw base::InputError(
        std::format("{} has no tagged word{}", lines.name(), has_tag_column ? " in column 4" : ""));
  }
  return corpus;
}

}  // namespace wsdist::pos
