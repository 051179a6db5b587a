#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/dataset_layout.h"
#include "data/io/dataset_reader.h"
#include "data/io/record.h"

// The interface of a file format. A format is one file in formats/ that defines a Recognizer, and
// one entry of the registry in input_format.cc.
namespace wsdist::data {

// An error of the whole file. RowParser adds the file's name.
class LineError : public std::runtime_error {
 public:
  LineError(int64_t line, const std::string& message) : std::runtime_error(message), line_(line) {}
  int64_t line() const { return line_; }

 private:
  int64_t line_;
};

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  // An InputError from `read` makes a bad row.
  virtual void AddRecord(int64_t line, const std::function<Record()>& read) = 0;
  virtual void AddBadRow(int64_t line, std::string message) = 0;
  // For formats in which `generate` answers a blank line with a blank line.
  virtual void AddBlankLine(int64_t line) = 0;
};

// Outlives the FormatReader.
struct ReadContext {
  RequiredFields required_fields;
  const ReadOptions& options;
  RecordSink& sink;
  DatasetLayout& layout;

  bool needs_mrs() const {
    return required_fields == RequiredFields::kPairs || required_fields == RequiredFields::kMrs;
  }
  // Reports an ignored part of the file, once.
  void AddNote(std::string note) const;
  // Reports a line above the header or the first JSON value.
  void AddTitleNote(std::string_view text, int64_t line) const;
};

// The start of a file.
struct FilePrefix {
  std::span<const std::string> lines;   // For a binary format, one string with all the bytes.
  bool is_complete = true;              // If not, a pipe's writer has yet to send more lines.
  std::string_view forced_format = {};  // --input_format, if it names the format that is asked.

  bool is_forced() const { return !forced_format.empty(); }
  // Returns the indices of the first lines from `start_index` that are not blank.
  std::vector<size_t> SampleLineIndices(size_t start_index = 0) const;
};

// Returns whether `line` has only whitespace and empty cells.
bool IsBlankLine(std::string_view line);

class FormatReader {
 public:
  virtual ~FormatReader() = default;
  // Receives every line, from the first.
  virtual void ReadLine(std::string_view line, int64_t number) = 0;
  // If true, ReadLinePiece receives all pieces but the last of a line that exceeds kMaxLineBytes.
  virtual bool AcceptsLongLines() const { return false; }
  virtual void ReadLinePiece(std::string_view /*piece*/, int64_t /*number*/) {}
  // Emits any rows that were buffered as a sample.
  virtual void Flush() {}
  virtual void Finish(int64_t /*last_line*/) {}
};

struct Recognition {
  std::unique_ptr<FormatReader> reader = nullptr;  // Null if the file has another format.
  bool needs_more_lines = false;                   // Only if the prefix is not complete.
};
// Sets context.layout.format if it returns a reader.
using Recognizer = Recognition(const ReadContext& context, const FilePrefix& prefix);

// Returns whether the file that `lines` reads starts with the signature of a binary format.
bool HasBinaryFormat(LineReader& lines);
// Applies --input_format or else asks each format in turn. Throws LineError if none recognizes a
// complete prefix.
Recognition RecognizeFormat(const ReadContext& context, FilePrefix prefix, bool is_binary);

}  // namespace wsdist::data
