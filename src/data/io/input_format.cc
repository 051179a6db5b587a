#include "data/io/input_format.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/error.h"
#include "data/io/csv_fields.h"
#include "data/text/unicode.h"

namespace wsdist::data {

Recognizer RecognizeWorkbook, RecognizeWrappedJson, RecognizeJson, RecognizeYaml, RecognizeConll,
    RecognizeActLines, RecognizeTable, RecognizeMrLines, RecognizeTextLines;

namespace {

struct InputFormat {
  std::string_view name;  // For --input_format. Entries with one name are asked in turn.
  Recognizer* recognize;
  std::string_view signature = {};  // The first bytes of a binary format.
};

// In the order in which they are asked.
constexpr auto kFormats = std::to_array<InputFormat>({
    {"xlsx", RecognizeWorkbook, "PK\x03\x04"},
    {"json", RecognizeWrappedJson},
    {"json", RecognizeJson},
    {"jsonl", RecognizeJson},
    {"yaml", RecognizeYaml},
    {"conll", RecognizeConll},
    {"acts", RecognizeActLines},
    {"csv", RecognizeTable},
    {"tsv", RecognizeTable},
    {"mrs", RecognizeMrLines},
    {"text", RecognizeTextLines},
});

std::string ListFormatNames() {
  std::string names;
  std::string_view previous_name;
  for (const InputFormat& format : kFormats) {
    if (std::exchange(previous_name, format.name) != format.name)
      (names += names.empty() ? "" : ", ") += format.name;
  }
  return names;
}

// `name` restricts the formats that are asked, unless it is empty.
Recognition AskFormats(const ReadContext& context, const FilePrefix& prefix, bool is_binary,
                       std::string_view name) {
  for (const InputFormat& format : kFormats) {
    if (format.signature.empty() == is_binary || (!name.empty() && format.name != name)) continue;
    Recognition recognition = format.recognize(context, prefix);
    if (recognition.reader && std::ranges::any_of(kFormats, [&](const InputFormat& other) {
          return other.recognize == format.recognize && other.name == context.options.input_format;
        })) {
      context.layout.uses_flags = true;
    }
    if (recognition.reader || recognition.needs_more_lines) return recognition;
  }
  return {};
}

// Explains why the first cell that has a bracket is no MR.
std::string DescribeSyntaxError(std::string_view line) {
  std::vector<CsvField> fields;
  SplitCsvRow(line, '\t', fields);
  for (size_t column = 0; column < fields.size(); ++column) {
    if (fields[column].text.find_first_of("[({") == std::string::npos) continue;
    try {
      ParseMr(fields[column].text);
    } catch (const base::InputError& error) {
      return std::format("column {} is not an MR: {}", column + 1, error.what());
    }
  }
  return "it is neither a header nor a row with an MR in a supported syntax: slot[value], "
         "act(slot=value), [label value ] or JSON";
}

[[noreturn]] void ThrowUnknownFormat(const FilePrefix& prefix) {
  const std::vector<size_t> indices = prefix.SampleLineIndices();
  const size_t index = indices.empty() ? 0 : indices.front();
  const std::string_view line = indices.empty() ? "" : std::string_view(prefix.lines[index]);
  throw LineError(static_cast<int64_t>(index) + 1,
                  std::format("no format recognizes this file. In {}, {}. The formats are {} (see "
                              "docs/data.md); to choose one, use --input_format",
                              QuoteForMessage(line), DescribeSyntaxError(line), ListFormatNames()));
}

bool IsReviewSheet(const FilePrefix& prefix) {
  return !prefix.lines.empty() && prefix.lines.front().contains(kReviewColumnName);
}

}  // namespace

void ReadContext::AddNote(std::string note) const {
  constexpr size_t kMaxNoteCount = 100;
  if (layout.notes.size() < kMaxNoteCount && !std::ranges::contains(layout.notes, note))
    layout.notes.push_back(std::move(note));
}

void ReadContext::AddTitleNote(std::string_view text, int64_t line) const {
  AddNote(std::format("ignored line {}, {}: it is a title above the data", line,
                      QuoteForMessage(text)));
}

std::vector<size_t> FilePrefix::SampleLineIndices(size_t start_index) const {
  constexpr size_t kSampleSize = 20;
  std::vector<size_t> indices;
  for (size_t index = start_index; index < lines.size() && indices.size() < kSampleSize; ++index) {
    if (!IsBlankLine(lines[index])) indices.push_back(index);
  }
  return indices;
}

bool IsBlankLine(std::string_view line) {
  return TrimWhitespace(line).find_first_not_of(",;\t") == std::string::npos;
}

bool HasBinaryFormat(LineReader& lines) {
  return std::ranges::any_of(kFormats, [&](const InputFormat& format) {
    return !format.signature.empty() && lines.StartsWith(format.signature);
  });
}

Recognition RecognizeFormat(const ReadContext& context, FilePrefix prefix, bool is_binary) {
  const std::string_view flag = context.options.input_format;
  const std::string_view name = flag == "auto" ? "" : flag.substr(0, flag.find(':'));
  if (!name.empty() && !std::ranges::contains(kFormats, name, &InputFormat::name)) {
    throw base::InputError(std::format("--input_format is {}, but the formats are auto, {}",
                                       QuoteForMessage(flag), ListFormatNames()));
  }
  const bool is_shared =
      context.options.are_flags_shared && (name != "text" || context.needs_mrs());
  Recognition recognition;
  if (name.empty() || is_shared || is_binary || IsReviewSheet(prefix)) {
    recognition = AskFormats(context, prefix, is_binary, "");
    if (recognition.reader || recognition.needs_more_lines) return recognition;
  }
  if (!name.empty()) {
    prefix.forced_format = name;
    context.layout.uses_flags = true;
    recognition = AskFormats(context, prefix, is_binary, name);
  }
  if (recognition.reader) return recognition;
  if (!prefix.is_complete) return {.needs_more_lines = true};
  if (name.empty()) ThrowUnknownFormat(prefix);
  throw LineError(1, std::format("--input_format is {}, but {} cannot be read from this file in "
                                 "that format",
                                 name, context.needs_mrs() ? "MRs" : "texts"));
}

}  // namespace wsdist::data
