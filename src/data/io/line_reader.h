#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace wsdist::data {

inline constexpr size_t kMaxLineBytes = size_t{1} << 20U;
// The noncharacter U+FFFF. See LineReader::EnableInvalidByteMarking.
inline constexpr std::string_view kInvalidByteMarker = "\xEF\xBF\xBF";

// Returns the name of `file` for messages. "" and "-" are standard input.
std::string GetInputName(const std::filesystem::path& file);
// Returns "file:line: message".
std::string FormatLineError(std::string_view file, int64_t line, std::string_view message);

std::string FormatLineTooLongError();
std::string FormatEncodingError();

// Returns `line` in NFC without a byte order mark, or std::nullopt if it is not UTF-8 or has a NUL.
std::optional<std::string> NormalizeLine(std::string_view line);

// Streams the lines of a UTF-8 file, which may be gzipped. LF and CRLF end a line. A lone CR does
// so only in a file that has more of them than LFs, and is a space otherwise. Throws InputError if
// the file is missing, corrupt or not UTF-8, or if a line exceeds kMaxLineBytes.
class LineReader {
 public:
  // zlib waits for a full buffer, so kInteractive does not decompress a pipe.
  enum class BufferingMode { kBuffered, kInteractive };

  // With kInteractive, "" and "-" are standard input.
  explicit LineReader(const std::filesystem::path& file,
                      BufferingMode mode = BufferingMode::kBuffered);

  // Returns a line in NFC, without a byte order mark or line break. Valid until the next call.
  std::optional<std::string_view> ReadLine();
  // Returns a line that exceeds kMaxLineBytes in pieces. A whole JSON array is often one line.
  void EnableLongLineSplitting() { splits_long_lines_ = true; }
  // Replaces NULs and invalid UTF-8 with kInvalidByteMarker. A NUL in line 1 is still an error,
  // since it shows that the whole file is not text.
  void EnableInvalidByteMarking() { marks_invalid_bytes_ = true; }
  // Whether the last line returned continues in the next piece.
  bool is_partial_line() const { return is_partial_line_; }
  // Returns whether ReadLine would return without waiting for a pipe's writer.
  bool IsReady();

  // For binary formats. Call these before ReadLine.
  bool StartsWith(std::string_view signature);
  std::string ReadAllBytes(size_t max_size);

  // To read the first lines twice, even from a pipe, call EnableRewind before them.
  void EnableRewind() { is_rewind_enabled_ = true; }
  void Rewind();

  // Of the last line returned, from 1.
  int64_t line_number() const { return line_number_; }
  const std::string& name() const { return name_; }

 private:
  enum class LineEnding : uint8_t { kUnknown, kLineFeed, kCarriageReturn };

  size_t FindLineEnd();  // For a line that exceeds the limit, the offset after the limit.
  void FillBuffer();
  void DetectLineEnding();
  std::string_view ValidateLine(std::string_view line);
  [[noreturn]] void ThrowReadError(std::string_view message) const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;  // Owns `descriptor_`.
  int descriptor_ = -1;
  bool is_interactive_ = false;
  bool is_rewind_enabled_ = false;
  bool splits_long_lines_ = false;
  bool marks_invalid_bytes_ = false;
  bool is_partial_line_ = false;
  bool at_eof_ = false;
  bool after_carriage_return_ = false;
  LineEnding line_ending_ = LineEnding::kUnknown;
  std::string buffer_;
  size_t read_offset_ = 0;  // Of the unread part of `buffer_`.
  std::string normalized_line_;
  int64_t line_number_ = 0;
};

}  // namespace wsdist::data
