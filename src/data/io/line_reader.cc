#include "data/io/line_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

constexpr size_t kBlockSize = size_t{1} << 16U;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsUtf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (static_cast<unsigned char>(text[offset]) < 0x80) continue;
    const Utf8Character next = DecodeFirstCharacter(text.substr(offset));
    if (!next.valid) return false;
    offset += next.byte_count - 1;
  }
  return true;
}

std::string MarkInvalidBytes(std::string_view text) {
  std::string marked;
  while (!text.empty()) {
    const Utf8Character next = DecodeFirstCharacter(text);
    marked +=
        next.valid && next.code_point != 0 ? text.substr(0, next.byte_count) : kInvalidByteMarker;
    text.remove_prefix(next.byte_count);
  }
  return marked;
}

// Prefers to cut after a comma, where no character composes with the one before it.
size_t FindPieceSize(std::string_view long_line) {
  const size_t comma = long_line.rfind(',', kMaxLineBytes);
  if (comma != std::string_view::npos) return comma + 1;
  constexpr size_t kMaxContinuationBytes = 3;
  size_t size = kMaxLineBytes;
  while (size > kMaxLineBytes - kMaxContinuationBytes &&
         (static_cast<unsigned char>(long_line[size]) & 0xC0U) == 0x80U) {
    --size;
  }
  return size;
}

bool IsStandardInput(const std::filesystem::path& file) { return file.empty() || file == "-"; }

bool WaitUntilReadable(int descriptor, int timeout_ms) {
  pollfd request{.fd = descriptor, .events = POLLIN, .revents = 0};
  return poll(&request, 1, timeout_ms) > 0;
}

}  // namespace

std::string GetInputName(const std::filesystem::path& file) {
  return IsStandardInput(file) ? "standard input" : file.string();
}

std::string FormatLineError(std::string_view file, int64_t line, std::string_view message) {
  return std::format("{}:{}: {}", file, line, message);
}

std::string FormatLineTooLongError() {
  return std::format("the line is over {} bytes long", kMaxLineBytes);
}

std::string FormatEncodingError() {
  return "this is not UTF-8 text. Save it as \"CSV UTF-8\" or convert it with "
         "`iconv -f ENCODING -t UTF-8`";
}

std::optional<std::string> NormalizeLine(std::string_view line) {
  if (line.contains('\0') || !IsUtf8(line)) return std::nullopt;
  // On any line, since files get joined with cat.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return NormalizeNfc(line);
}

LineReader::LineReader(const std::filesystem::path& file, BufferingMode mode)
    : stream_(nullptr, gzclose) {
  const bool is_standard_input = mode == BufferingMode::kInteractive && IsStandardInput(file);
  name_ = is_standard_input ? GetInputName(file) : file.string();
  descriptor_ = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0) stream_.reset(gzdopen(descriptor_, "rb"));
  struct stat status = {};
  if (!stream_ || fstat(descriptor_, &status) != 0)
    ThrowReadError(std::generic_category().message(errno));
  if (S_ISDIR(status.st_mode)) ThrowReadError("it is a directory");
  is_interactive_ = mode == BufferingMode::kInteractive && !S_ISREG(status.st_mode);
}

std::optional<std::string_view> LineReader::ReadLine() {
  size_t end = FindLineEnd();
  for (; end == std::string::npos && !at_eof_; end = FindLineEnd()) FillBuffer();
  if (read_offset_ == buffer_.size()) return std::nullopt;
  std::string_view line = std::string_view(buffer_).substr(read_offset_, end - read_offset_);
  if (!is_partial_line_) ++line_number_;
  is_partial_line_ = line.size() > kMaxLineBytes;
  if (is_partial_line_) {
    if (!splits_long_lines_)
      throw base::InputError(FormatLineError(name_, line_number_, FormatLineTooLongError()));
    line = line.substr(0, FindPieceSize(line));
  }
  after_carriage_return_ = !is_partial_line_ && end != std::string::npos && buffer_[end] == '\r';
  read_offset_ = std::min(read_offset_ + line.size() + (is_partial_line_ ? 0 : 1), buffer_.size());
  return ValidateLine(line);
}

bool LineReader::IsReady() {
  while (is_interactive_ && !at_eof_ && FindLineEnd() == std::string::npos) {
    if (!WaitUntilReadable(descriptor_, 0)) return false;
    FillBuffer();
  }
  return true;
}

bool LineReader::StartsWith(std::string_view signature) {
  if (buffer_.empty() && !at_eof_) FillBuffer();
  return buffer_.starts_with(signature);
}

std::string LineReader::ReadAllBytes(size_t max_size) {
  while (!at_eof_) {
    FillBuffer();
    if (buffer_.size() > max_size) ThrowReadError(std::format("it is over {} bytes", max_size));
  }
  return std::exchange(buffer_, {});
}

void LineReader::Rewind() {
  is_rewind_enabled_ = after_carriage_return_ = is_partial_line_ = false;
  read_offset_ = 0;
  line_number_ = 0;
}

size_t LineReader::FindLineEnd() {
  if (after_carriage_return_ && read_offset_ < buffer_.size()) {
    if (buffer_[read_offset_] == '\n') ++read_offset_;
    after_carriage_return_ = false;
  }
  const std::string_view unread = std::string_view(buffer_).substr(read_offset_);
  size_t size = unread.find('\n');
  if (line_ending_ != LineEnding::kLineFeed) {
    size = std::min(size, unread.substr(0, size).find('\r'));
  } else if (size != std::string::npos && unread.substr(0, size).ends_with('\r')) {
    --size;
  }
  if (std::min(size, unread.size()) > kMaxLineBytes) return read_offset_ + kMaxLineBytes + 1;
  return size == std::string::npos ? size : read_offset_ + size;
}

void LineReader::FillBuffer() {
  if (!is_rewind_enabled_) buffer_.erase(0, std::exchange(read_offset_, 0));
  const size_t old_size = buffer_.size();
  buffer_.resize(old_size + kBlockSize);
  int64_t count = 0;
  if (is_interactive_) {
    while ((count = read(descriptor_, &buffer_[old_size], kBlockSize)) < 0) {
      if (errno != EINTR && errno != EAGAIN) ThrowReadError(std::generic_category().message(errno));
      WaitUntilReadable(descriptor_, -1);
    }
  } else {
    count = gzread(stream_.get(), &buffer_[old_size], kBlockSize);
    int error = Z_OK;
    gzerror(stream_.get(), &error);
    if (error == Z_ERRNO) ThrowReadError(std::generic_category().message(errno));
    if (error != Z_OK) ThrowReadError("the gzip data is corrupt or truncated");
  }
  buffer_.resize(old_size + count);
  at_eof_ = count == 0;
  if (line_ending_ == LineEnding::kUnknown) DetectLineEnding();
}

// Until an LF arrives, a CR ends a line, so that a pipe's writer gets its answer.
void LineReader::DetectLineEnding() {
  if (!buffer_.contains('\n')) return;
  int64_t line_feed_excess = 0;
  for (size_t offset = 0; offset < buffer_.size(); ++offset) {
    if (buffer_[offset] == '\n') ++line_feed_excess;
    if (buffer_[offset] == '\r' && buffer_[offset + 1] != '\n') --line_feed_excess;
  }
  line_ending_ = line_feed_excess >= 0 ? LineEnding::kLineFeed : LineEnding::kCarriageReturn;
}

std::string_view LineReader::ValidateLine(std::string_view line) {
  const bool has_nul = line.contains('\0');
  if (!has_nul && IsAscii(line) && !line.contains('\r')) return line;
  std::optional<std::string> normalized = NormalizeLine(line);
  const bool is_binary_file = has_nul && line_number_ == 1;
  if (!normalized && marks_invalid_bytes_ && !is_binary_file)
    normalized = NormalizeLine(MarkInvalidBytes(line));
  if (!normalized) {
    throw base::InputError(FormatLineError(
        name_, line_number_,
        FormatEncodingError() +
            (has_nul ? ". It has a NUL byte, as UTF-16, .xls files and archives do" : "")));
  }
  normalized_line_ = *std::move(normalized);
  std::ranges::replace(normalized_line_, '\r', ' ');
  return normalized_line_;
}

void LineReader::ThrowReadError(std::string_view message) const {
  throw base::InputError(std::format("cannot read {}: {}", name_, message));
}

}  // namespace wsdist::data
