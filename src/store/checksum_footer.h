#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

// The checksum footer is a list of checksums that follows the HDF5 bytes and covers every one of
// them. HDF5's own checksums leave bytes out, and the library can hang on what they miss.
namespace wsdist::store {

// The bytes from the previous block's end to `end`.
struct ChecksumBlock {
  uint64_t end = 0;
  uint64_t checksum = 0;
  uint64_t is_array_data = 0;  // 1 in an array, 0 in HDF5's structure.
};

class ChecksumFooterWriter {
 public:
  // Records that the file has `values` at `offset`.
  void AddValues(uint64_t offset, std::span<const std::byte> values);
  // Reads the rest of the finished file and appends the footer.
  void Finish(base::AtomicFileWriter& file);

 private:
  struct PendingBlock {
    uint64_t begin;
    ChecksumBlock block;
  };
  std::vector<PendingBlock> pending_blocks_;
};

// An open file whose size, footer and structure have been verified.
class ChecksummedFile {
 public:
  explicit ChecksummedFile(const std::filesystem::path& file);

  // Verifies only the blocks that it reads.
  void Read(uint64_t offset, std::span<std::byte> bytes) const;
  void VerifyValues() const { VerifyBlocks(true); }
  std::string ComputeFingerprint() const;
  bool IsReplaced() const { return file_.IsReplaced(); }
  [[noreturn]] void ThrowCorruptArtifact(const std::string& detail) const;

 private:
  void ReadFooter();
  uint64_t GetBlockBegin(size_t index) const { return index == 0 ? 0 : blocks_[index - 1].end; }
  void ReadBlock(size_t index, std::span<std::byte> bytes) const;
  void VerifyBlocks(bool is_array_data) const;

  std::filesystem::path path_;
  base::RandomAccessFile file_;
  std::vector<ChecksumBlock> blocks_;
};

}  // namespace wsdist::store
