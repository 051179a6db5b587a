// JSON Lines, a JSON array of rows, or a sequence of objects that span lines.

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "data/io/input_format.h"
#include "data/io/json_rows.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

enum class JsonLayout : uint8_t { kLines, kStream };

bool IsComment(std::string_view line) { return line.starts_with('#') || line.starts_with("//"); }

class JsonReader : public FormatReader {
 public:
  JsonReader(JsonLayout layout, int64_t first_line, const ReadContext& context)
      : layout_(layout),
        first_line_(first_line),
        context_(context),
        rows_(context),
        splitter_(JsonSplitter::Mode::kRows,
                  [this](JsonValue row) { rows_.AddRow(std::move(row)); }) {}

  void ReadLine(std::string_view line, int64_t number) override {
    const std::string_view text = TrimWhitespace(line);
    if (number >= first_line_ && layout_ == JsonLayout::kStream) {
      splitter_.Feed(line, number, true);
    } else if (text.empty() || (number < first_line_ && IsComment(text))) {
      return;
    } else if (number < first_line_ && !text.contains('"')) {
      context_.AddTitleNote(text, number);
    } else {
      rows_.AddRow({std::string(text), number});
    }
  }
  bool AcceptsLongLines() const override { return layout_ == JsonLayout::kStream; }
  void ReadLinePiece(std::string_view piece, int64_t number) override {
    splitter_.Feed(piece, number, false);
  }
  void Flush() override { rows_.Flush(); }
  void Finish(int64_t last_line) override { splitter_.Finish(last_line); }

 private:
  JsonLayout layout_;
  int64_t first_line_;
  const ReadContext& context_;
  JsonRowReader rows_;
  JsonSplitter splitter_;
};

std::optional<MrNode> TryParseJson(std::string_view text) {
  try {
    return ParseJson(text);
  } catch (const base::InputError&) {
    return std::nullopt;
  }
}

// As opposed to a whole array of rows on one line.
bool IsPairAsArray(std::string_view line) {
  const std::vector<MrNode> items = TryParseJson(line).value_or(MrNode()).children;
  return items.size() > 1 && EstimateMrConfidence(items[0].value) != MrConfidence::kNone &&
         EstimateMrConfidence(items[1].value) != MrConfidence::kCertain;
}

std::optional<JsonLayout> DetectLayout(std::string_view line, std::string_view next_line) {
  if (!line.starts_with('{') && !line.starts_with('[')) return std::nullopt;
  const std::string_view rest = TrimWhitespace(line.substr(1));
  if (rest.empty()) return JsonLayout::kStream;
  // A JSON value before a separator is a table's cell.
  const size_t tab = line.find('\t');
  if (tab != std::string::npos && TryParseJson(line.substr(0, tab))) return std::nullopt;
  if (line.starts_with('[')) {
    if (rest.starts_with('"') && IsPairAsArray(line)) return JsonLayout::kLines;
    if (rest.find_first_of("{[\"") == 0 || line == "[]") return JsonLayout::kStream;
    return std::nullopt;
  }
  if (rest.find_first_of("\"'}") != 0) return std::nullopt;
  return next_line.starts_with('"') && !line.ends_with('}') ? JsonLayout::kStream
                                                            : JsonLayout::kLines;
}

// A header or a row of another format is no title.
bool MayPrecedeJson(std::string_view line, const ReadContext& context) {
  return IsComment(line) || (context.needs_mrs() && line.contains(' ') && !line.contains('\t') &&
                             EstimateMrConfidence(line) != MrConfidence::kCertain);
}

}  // namespace

Recognition RecognizeJson(const ReadContext& context, const FilePrefix& prefix) {
  const auto get_line = [&](size_t index) {
    return index < prefix.lines.size() ? TrimWhitespace(prefix.lines[index]) : "";
  };
  std::optional<JsonLayout> layout;
  size_t index = 0;
  for (; index < prefix.lines.size(); ++index) {
    const std::string_view line = get_line(index);
    layout = DetectLayout(line, get_line(index + 1));
    if (layout || (!line.empty() && !MayPrecedeJson(line, context))) break;
  }
  if (prefix.is_forced()) {
    if (!layout) index = 0;
    layout = prefix.forced_format == "jsonl" ? JsonLayout::kLines : JsonLayout::kStream;
  }
  if (!layout) return {};
  context.layout.format = layout == JsonLayout::kLines ? "JSON Lines" : "JSON";
  return {std::make_unique<JsonReader>(*layout, index + 1, context)};
}

}  // namespace wsdist::data
