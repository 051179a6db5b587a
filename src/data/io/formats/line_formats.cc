// The formats with one item a line: `acts & text`, an MR, or a text.

#include <algorithm>
#include <array>
#include <utility>

#include "data/io/input_format.h"
#include "data/io/table_layout.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

class TextLineReader : public FormatReader {
 public:
  explicit TextLineReader(RecordSink& sink) : sink_(sink) {}

  void ReadLine(std::string_view line, int64_t number) override {
    sink_.AddRecord(number, [&] { return Record{.texts = {CollapseWhitespace(line)}}; });
  }

 private:
  RecordSink& sink_;
};

// Returns the first sampled line that splits at `separator` into an MR and any other fields, and
// the number of such lines.
struct MrLines {
  HeaderlessRow first_row = {};
  int64_t first_line = 0;
  size_t count = 0;
};
MrLines FindMrLines(const FilePrefix& prefix, char separator, MrConfidence min_confidence) {
  MrLines lines;
  for (const size_t index : prefix.SampleLineIndices()) {
    std::optional<HeaderlessRow> row =
        ParseHeaderlessRow(prefix.lines[index], std::array{separator}, '"', min_confidence, {});
    if (!row || row->mr_column != 0 || ++lines.count > 1) continue;
    lines.first_row = *std::move(row);
    lines.first_line = static_cast<int64_t>(index) + 1;
  }
  return lines;
}

}  // namespace

Recognition RecognizeActLines(const ReadContext& context, const FilePrefix& prefix) {
  const MrLines lines =
      FindMrLines(prefix, kActTextSeparator,
                  context.needs_mrs() ? MrConfidence::kParsable : MrConfidence::kCertain);
  if (lines.count == 0 ||
      (2 * lines.count <= prefix.SampleLineIndices().size() && !prefix.is_forced())) {
    return {};
  }
  context.layout.format = "MR & text";
  return {MakeTableReader(
      MakeHeaderlessLayout(lines.first_row.fields, kActTextSeparator, 0, lines.first_line, context),
      context)};
}

Recognition RecognizeMrLines(const ReadContext& context, const FilePrefix& prefix) {
  if (!context.needs_mrs()) return {};
  const std::vector<size_t> indices = prefix.SampleLineIndices();
  const MrLines lines = FindMrLines(prefix, kNoSeparator, MrConfidence::kParsable);
  // A line with a bracket is a malformed MR, which gets its own error message.
  const auto bracketed_count = std::ranges::count_if(indices, [&](size_t index) {
    const std::string_view line = TrimWhitespace(prefix.lines[index]);
    return (line.contains('[') || line.contains('(')) && !line.contains('\t');
  });
  const bool is_recognized =
      indices.empty() ? prefix.is_complete
                      : 2 * bracketed_count >= std::ssize(indices) ||
                            FindMrLines(prefix, kNoSeparator, MrConfidence::kCertain).count > 0;
  if (!is_recognized && !prefix.is_forced()) return {};
  context.layout.format = "one MR a line";
  if (lines.count == 0) return {MakeTableReader({}, context)};
  return {MakeTableReader(
      MakeHeaderlessLayout(lines.first_row.fields, kNoSeparator, 0, lines.first_line, context),
      context)};
}

Recognition RecognizeTextLines(const ReadContext& context, const FilePrefix& /*prefix*/) {
  if (context.needs_mrs()) return {};
  context.layout.format = "one text a line";
  return {std::make_unique<TextLineReader>(context.sink)};
}

}  // namespace wsdist::data
