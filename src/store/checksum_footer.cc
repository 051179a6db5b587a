#include "store/checksum_footer.h"

#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <string_view>

#include "store/artifact.h"
#include "store/integrity.h"

namespace wsdist::store {
namespace {

static_assert(std::endian::native == std::endian::little, "footers and values are little-endian");

// Small enough to be hashed while still in the cache, and to make reading a few rows cheap.
constexpr uint64_t kMaxBlockBytes = uint64_t{256} << 10U;
constexpr std::array<char, 8> kMagic = {'w', 's', 'd', 's', 'e', 'a', 'l', '1'};

// The last bytes of the file, after the block list.
struct Footer {
  uint64_t block_count = 0;
  uint64_t checksum = 0;  // Of the block list.
  std::array<char, 8> magic = kMagic;
};

uint64_t ComputeChecksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string_view AsStringView(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

void ChecksumFooterWriter::AddValues(uint64_t offset, std::span<const std::byte> values) {
  for (uint64_t position = 0; position < values.size(); position += kMaxBlockBytes) {
    const auto part = values.subspan(position, std::min(kMaxBlockBytes, values.size() - position));
    pending_blocks_.push_back(
        {offset + position, {offset + position + part.size(), ComputeChecksum(part), 1}});
  }
}

void ChecksumFooterWriter::Finish(base::AtomicFileWriter& file) {
  const base::RandomAccessFile written(file.path());
  std::vector<ChecksumBlock> blocks;
  std::vector<std::byte> structure;
  const auto add_structure_up_to = [&](uint64_t end) {
    for (uint64_t position = blocks.empty() ? 0 : blocks.back().end; position < end;
         position += kMaxBlockBytes) {
      structure.resize(std::min(kMaxBlockBytes, end - position));
      written.ReadAt(position, structure);
      blocks.push_back({position + structure.size(), ComputeChecksum(structure), 0});
    }
  };
  std::ranges::sort(pending_blocks_, {}, &PendingBlock::begin);
  for (const PendingBlock& pending : pending_blocks_) {
    add_structure_up_to(pending.begin);
    blocks.push_back(pending.block);
  }
  add_structure_up_to(written.size());

  const auto list = std::as_bytes(std::span(blocks));
  const Footer footer{blocks.size(), ComputeChecksum(list)};
  file.Append(AsStringView(list));
  file.Append(AsStringView(std::as_bytes(std::span(&footer, 1))));
}

ChecksummedFile::ChecksummedFile(const std::filesystem::path& file) : path_(file), file_(file) {
  ReadFooter();
  VerifyBlocks(false);
}

void ChecksummedFile::ReadFooter() {
  Footer footer{.magic = {}};
  const uint64_t size = file_.size();
  if (size >= sizeof footer) {
    file_.ReadAt(size - sizeof footer, std::as_writable_bytes(std::span(&footer, 1)));
  }
  if (footer.magic != kMagic) {
    throw CorruptArtifactError(
        std::format("{} is truncated or corrupt, or wsdist did not write it{}", path_.string(),
                    FormatRecoveryAdvice(path_)));
  }
  const std::string footer_error = "its checksum footer is invalid";
  if (footer.block_count == 0 ||
      footer.block_count > (size - sizeof footer) / sizeof(ChecksumBlock)) {
    ThrowCorruptArtifact(footer_error);
  }
  blocks_.resize(footer.block_count);
  const auto list = std::as_writable_bytes(std::span(blocks_));
  const uint64_t covered = size - sizeof footer - list.size();
  file_.ReadAt(covered, list);
  if (ComputeChecksum(list) != footer.checksum) ThrowCorruptArtifact(footer_error);
  for (size_t index = 0; index < blocks_.size(); ++index) {
    if (blocks_[index].end - GetBlockBegin(index) > kMaxBlockBytes)
      ThrowCorruptArtifact(footer_error);
  }
  if (blocks_.back().end != covered) ThrowCorruptArtifact("its size has changed");
}

void ChecksummedFile::Read(uint64_t offset, std::span<std::byte> bytes) const {
  size_t index =
      std::ranges::upper_bound(blocks_, offset, {}, &ChecksumBlock::end) - blocks_.begin();
  std::vector<std::byte> block_bytes;
  for (; !bytes.empty(); ++index) {
    if (index == blocks_.size()) ThrowCorruptArtifact("an array runs past its end");
    const auto part = bytes.first(std::min(bytes.size(), blocks_[index].end - offset));
    if (const uint64_t size = blocks_[index].end - GetBlockBegin(index); part.size() == size) {
      ReadBlock(index, part);
    } else {
      block_bytes.resize(size);
      ReadBlock(index, block_bytes);
      std::ranges::copy(std::span(block_bytes).subspan(offset - GetBlockBegin(index), part.size()),
                        part.begin());
    }
    offset += part.size();
    bytes = bytes.subspan(part.size());
  }
}

void ChecksummedFile::ReadBlock(size_t index, std::span<std::byte> bytes) const {
  file_.ReadAt(GetBlockBegin(index), bytes);
  if (ComputeChecksum(bytes) != blocks_[index].checksum) {
    ThrowCorruptArtifact(std::format("bytes {} to {} fail their checksum", GetBlockBegin(index),
                                     blocks_[index].end));
  }
}

void ChecksummedFile::VerifyBlocks(bool is_array_data) const {
  std::vector<std::byte> bytes;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    if ((blocks_[index].is_array_data != 0) != is_array_data) continue;
    bytes.resize(blocks_[index].end - GetBlockBegin(index));
    ReadBlock(index, bytes);
  }
}

std::string ChecksummedFile::ComputeFingerprint() const {
  return base::ComputeSha256(
      {reinterpret_cast<const char*>(blocks_.data()), blocks_.size() * sizeof(ChecksumBlock)});
}

void ChecksummedFile::ThrowCorruptArtifact(const std::string& detail) const {
  throw CorruptArtifactError(
      std::format("{} is corrupt: {}{}", path_.string(), detail, FormatRecoveryAdvice(path_)));
}

}  // namespace wsdist::store
