#include "store/tensorboard_events.h"

#include <array>
#include <bit>
#include <boost/crc.hpp>
#include <string_view>

// The few Protocol Buffers fields are written here, since LibTorch brings a copy of that library
// and a process must hold only one.
namespace wsdist::store {
namespace {

static_assert(std::endian::native == std::endian::little);

// Field numbers in TensorFlow's Event, Summary and Summary.Value.
constexpr int kWallTime = 1;
constexpr int kStep = 2;
constexpr int kFileVersion = 3;
constexpr int kSummary = 5;
constexpr int kValue = 1;
constexpr int kTag = 1;
constexpr int kSimpleValue = 2;

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

template <typename T>
std::string EncodeFixed(T value) {
  return {std::bit_cast<std::array<char, sizeof(T)>>(value).data(), sizeof(T)};
}

std::string EncodeVarint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

std::string EncodeField(int number, WireType type, const std::string& bytes) {
  return EncodeVarint(8 * number + type) +
         (type == kLengthDelimited ? EncodeVarint(bytes.size()) : "") + bytes;
}

std::string AppendMaskedCrc(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, ~0U, ~0U, true, true> castagnoli;
  castagnoli.process_bytes(bytes.data(), bytes.size());
  return bytes + EncodeFixed<uint32_t>(std::rotr<uint32_t>(castagnoli.checksum(), 15) + 0xA282EAD8);
}

std::string EncodeRecord(double time, const std::string& fields) {
  const std::string event = EncodeField(kWallTime, kFixed64, EncodeFixed(time)) + fields;
  return AppendMaskedCrc(EncodeFixed<uint64_t>(event.size())) + AppendMaskedCrc(event);
}

}  // namespace

std::string EncodeVersionRecord(double time) {
  return EncodeRecord(time, EncodeField(kFileVersion, kLengthDelimited, "brain.Event:2"));
}

std::string EncodeScalarsRecord(double time, int64_t step,
                                const std::vector<std::pair<std::string, float>>& scalars) {
  std::string summary;
  for (const auto& [tag, value] : scalars) {
    summary += EncodeField(kValue, kLengthDelimited,
                           EncodeField(kTag, kLengthDelimited, tag) +
                               EncodeField(kSimpleValue, kFixed32, EncodeFixed(value)));
  }
  return EncodeRecord(time, EncodeField(kStep, kVarint, EncodeVarint(step)) +
                                EncodeField(kSummary, kLengthDelimited, summary));
}

}  // namespace wsdist::store
