#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/io/dataset_layout.h"
#include "data/io/dataset_reader.h"
#include "data/io/input_format.h"
#include "data/io/line_reader.h"
#include "data/io/slot_columns.h"
#include "data/io/value_normalizer.h"

namespace wsdist::data {

// Recognizes a file's format, passes its lines to that format's reader, and turns the reader's
// records into validated rows. It reads ahead only lines that are ready, so it can answer a pipe.
class RowParser : private RecordSink {
 public:
  enum class Mode : uint8_t {
    kDataset,  // Lists and booleans are normalized, after a sample of the rows.
    kCheck,    // As kDataset, and unapproved drafts are ignored even if texts are optional.
    kStream,   // Values are as written, and no row waits for a later one.
  };
  struct Handlers {
    std::function<void(DatasetRow)> on_row;
    std::function<void(BadRow)> on_bad_row;
    // Optional. Called for the blank lines of a file that has one MR a line. If it is set, an MR
    // without a text may be empty.
    std::function<void(int64_t line)> on_blank_line = nullptr;
  };

  RowParser(LineReader& lines, RequiredFields required_fields, ReadOptions options, Mode mode,
            Handlers handlers);
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  // Reads one line or more, and returns false at the end of the file. Throws InputError for an
  // error of the whole file, such as a missing text column.
  bool ParseNext();
  void ParseAll();

  // Valid after the end of the file.
  const DatasetLayout& layout() const { return layout_; }
  const SlotColumnValidator& slot_column_validator() const { return slot_column_validator_; }

 private:
  enum class LineKind : uint8_t { kComplete, kPiece, kTooLong, kCodeFence };

  void AddRecord(int64_t line, const std::function<Record()>& read) override;
  void AddBadRow(int64_t line, std::string message) override;
  void AddBlankLine(int64_t line) override;

  // These two return false at the end of the file.
  bool ReadPrefix();
  bool ReadNextLine();
  LineKind ClassifyLine(std::string_view line);
  LineKind SkipLongLine();
  void DispatchLine(std::string_view line, int64_t number, LineKind kind);
  void Finish();

  void ValidateRecord(Record& record) const;
  void FlushSample();
  void EmitRecord(Record record, int64_t line);

  LineReader& lines_;
  ReadOptions options_;
  Mode mode_;
  Handlers handlers_;
  DatasetLayout layout_;
  ReadContext context_;
  std::vector<std::string> prefix_lines_;
  std::vector<LineKind> prefix_line_kinds_;
  size_t prefix_byte_count_ = 0;
  bool has_seen_content_ = false;
  bool may_be_json_ = false;
  bool ignores_code_fences_;
  std::unique_ptr<FormatReader> reader_;
  ValueNormalizer normalizer_;
  std::vector<std::pair<Record, int64_t>> sample_;  // With line numbers.
  bool is_sampling_;
  SlotColumnValidator slot_column_validator_;
  int64_t unapproved_draft_count_ = 0;
};

// Returns the error message for a file without a good or a bad row.
std::string FormatNoRowsError(std::string_view file, const DatasetLayout& layout);

}  // namespace wsdist::data
