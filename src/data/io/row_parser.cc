#include "data/io/row_parser.h"

#include <algorithm>
#include <exception>
#include <format>

#include "base/error.h"
#include "data/mr/mr_nodes.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

constexpr size_t kMaxPrefixLineCount = 120;  // A hundred above the header, and some rows.
constexpr size_t kMaxBinaryFileBytes = size_t{1} << 28U;
constexpr size_t kTypeInferenceSampleSize = 2000;

bool HasInvalidBytes(const Record& record) {
  const auto is_invalid = [](const std::string& text) { return text.contains(kInvalidByteMarker); };
  bool has_invalid_bytes = std::ranges::any_of(record.texts, is_invalid);
  ForEachNode(record.mr.roots, [&](const MrNode& node) {
    has_invalid_bytes = has_invalid_bytes || is_invalid(node.label) || is_invalid(node.value);
  });
  return has_invalid_bytes;
}

}  // namespace

RowParser::RowParser(LineReader& lines, RequiredFields required_fields, ReadOptions options,
                     Mode mode, Handlers handlers)
    : lines_(lines),
      options_(std::move(options)),
      mode_(mode),
      handlers_(std::move(handlers)),
      context_{required_fields, options_, *this, layout_},
      ignores_code_fences_(context_.needs_mrs()),
      normalizer_(options_.slot_types),
      is_sampling_(mode != Mode::kStream) {
  lines_.EnableLongLineSplitting();
  if (options_.skip_bad_rows) lines_.EnableInvalidByteMarking();
}

bool RowParser::ParseNext() {
  // The rows before an error are still emitted.
  try {
    if (!(reader_ ? ReadNextLine() : ReadPrefix())) {
      Finish();
      return false;
    }
    if (reader_ && !lines_.IsReady()) reader_->Flush();
    return true;
  } catch (const LineError& error) {
    if (reader_) reader_->Flush();
    throw base::InputError(FormatLineError(lines_.name(), error.line(), error.what()));
  } catch (const base::InputError&) {
    if (reader_) reader_->Flush();
    throw;
  }
}

void RowParser::ParseAll() {
  while (ParseNext()) {
  }
}

bool RowParser::ReadPrefix() {
  if (prefix_lines_.empty() && HasBinaryFormat(lines_)) {
    prefix_lines_.push_back(lines_.ReadAllBytes(kMaxBinaryFileBytes));
    reader_ = RecognizeFormat(context_, {prefix_lines_}, true).reader;
    return false;
  }
  bool has_more_lines = true;
  bool is_complete = false;
  std::exception_ptr error;  // Rethrown after the lines before it.
  try {
    do {
      const std::optional<std::string_view> line = lines_.ReadLine();
      has_more_lines = line.has_value();
      if (line) {
        std::string text(*line);
        const LineKind kind = ClassifyLine(text);
        if (kind == LineKind::kTooLong || kind == LineKind::kCodeFence) text.clear();
        prefix_line_kinds_.push_back(kind);
        prefix_byte_count_ += prefix_lines_.emplace_back(std::move(text)).size();
      }
      is_complete = !line || lines_.is_partial_line() ||
                    prefix_lines_.size() == kMaxPrefixLineCount ||
                    prefix_byte_count_ > kMaxLineBytes;
    } while (!is_complete && lines_.IsReady());
  } catch (const base::InputError&) {
    error = std::current_exception();
  }
  try {
    reader_ = RecognizeFormat(context_, {prefix_lines_, is_complete || error}, false).reader;
  } catch (const LineError&) {
    if (!error) throw;
    std::rethrow_exception(error);
  }
  if (!reader_) return true;
  for (size_t index = 0; index < prefix_lines_.size(); ++index)
    DispatchLine(prefix_lines_[index], static_cast<int64_t>(index) + 1, prefix_line_kinds_[index]);
  if (error) std::rethrow_exception(error);
  return has_more_lines;
}

bool RowParser::ReadNextLine() {
  const std::optional<std::string_view> line = lines_.ReadLine();
  if (line) DispatchLine(*line, lines_.line_number(), ClassifyLine(*line));
  return line.has_value();
}

RowParser::LineKind RowParser::ClassifyLine(std::string_view line) {
  line = TrimWhitespace(line);
  if (line.starts_with("```") && !line.contains(' ') && !lines_.is_partial_line() &&
      (ignores_code_fences_ || !has_seen_content_)) {
    ignores_code_fences_ = true;
    return LineKind::kCodeFence;
  }
  has_seen_content_ = has_seen_content_ || !line.empty();
  may_be_json_ = may_be_json_ || line.starts_with('[') || line.starts_with('{');
  if (!lines_.is_partial_line()) return LineKind::kComplete;
  return reader_ || may_be_json_ ? LineKind::kPiece : SkipLongLine();
}

RowParser::LineKind RowParser::SkipLongLine() {
  if (!options_.skip_bad_rows) {
    throw base::InputError(
        FormatLineError(lines_.name(), lines_.line_number(), FormatLineTooLongError()));
  }
  while (lines_.is_partial_line() && lines_.ReadLine()) {
  }
  return LineKind::kTooLong;
}

void RowParser::DispatchLine(std::string_view line, int64_t number, LineKind kind) {
  if (kind == LineKind::kPiece && !reader_->AcceptsLongLines()) kind = SkipLongLine();
  switch (kind) {
    case LineKind::kComplete:
      reader_->ReadLine(line, number);
      break;
    case LineKind::kPiece:
      reader_->ReadLinePiece(line, number);
      break;
    case LineKind::kTooLong:
      reader_->Flush();
      AddBadRow(number, FormatLineTooLongError());
      break;
    case LineKind::kCodeFence:
      context_.AddNote(std::format("ignored line {}: it is a Markdown code fence", number));
      break;
  }
}

void RowParser::Finish() {
  reader_->Finish(lines_.line_number());
  reader_->Flush();
  FlushSample();
  layout_.slot_types = normalizer_.slot_types();
  if (unapproved_draft_count_ == 0) return;
  context_.AddNote(std::format(
      "ignored {} rows: they are unchanged drafts; correct the text, or put x under \"{}\"",
      unapproved_draft_count_, kReviewApprovalColumnName));
}

void RowParser::AddRecord(int64_t line, const std::function<Record()>& read) {
  Record record;
  try {
    record = read();
    if (record.is_unapproved_draft &&
        (context_.required_fields == RequiredFields::kPairs || mode_ == Mode::kCheck)) {
      ++unapproved_draft_count_;
      return;
    }
    ValidateRecord(record);
  } catch (const base::InputError& error) {
    AddBadRow(line, error.what());
    return;
  }
  if (is_sampling_ && (!sample_.empty() || ValueNormalizer::NeedsSample(record))) {
    normalizer_.Observe(record);
    sample_.emplace_back(std::move(record), line);
    if (sample_.size() == kTypeInferenceSampleSize) FlushSample();
  } else {
    EmitRecord(std::move(record), line);
  }
}

void RowParser::AddBadRow(int64_t line, std::string message) {
  handlers_.on_bad_row({line, std::move(message)});
}

void RowParser::AddBlankLine(int64_t line) {
  if (handlers_.on_blank_line) handlers_.on_blank_line(line);
}

void RowParser::ValidateRecord(Record& record) const {
  if (options_.skip_bad_rows && HasInvalidBytes(record))
    throw base::InputError(FormatEncodingError());
  const bool may_be_empty = handlers_.on_blank_line && record.texts.empty();
  if (context_.needs_mrs() && record.mr.roots.empty() && !may_be_empty)
    throw base::InputError("the MR is empty");
  if (record.texts.empty()) record.texts.emplace_back();
  if (context_.required_fields == RequiredFields::kPairs && std::ranges::contains(record.texts, ""))
    throw base::InputError("the text is empty");
}

void RowParser::FlushSample() {
  if (!std::exchange(is_sampling_, false)) return;
  normalizer_.InferTypes();
  for (auto& [record, line] : std::exchange(sample_, {})) EmitRecord(std::move(record), line);
}

void RowParser::EmitRecord(Record record, int64_t line) {
  DatasetRow row{std::move(record.mr), "", line, record.id};
  try {
    if (mode_ != Mode::kStream) normalizer_.Normalize(row.mr);
    for (std::string& text : record.texts) {
      std::swap(row.text, text);
      if (options_.validate_row) options_.validate_row(row);
      std::swap(row.text, text);
    }
  } catch (const base::InputError& error) {
    AddBadRow(line, error.what());
    return;
  }
  row.text = std::move(record.texts.front());
  layout_.has_slot_columns = layout_.has_slot_columns || record.has_slot_columns;
  if (record.are_slots_inferred) slot_column_validator_.Add(row, record.ignored_fields);
  for (size_t index = 1; index < record.texts.size(); ++index) {
    handlers_.on_row(row);
    row.text = std::move(record.texts[index]);
    row.is_extra_reference = true;
  }
  handlers_.on_row(std::move(row));
}

std::string FormatNoRowsError(std::string_view file, const DatasetLayout& layout) {
  std::string message = std::format("{} holds no rows", file);
  for (const std::string& note : layout.notes) message += "; " + note;
  return message;
}

}  // namespace wsdist::data
