#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "data/io/record.h"

// What the cells of a column hold.
namespace wsdist::data {

// "Hikes [draft]" and "length (km)" parse as MRs, but are more often a title and a header.
enum class MrConfidence : uint8_t { kNone, kParsable, kCertain };
MrConfidence EstimateMrConfidence(std::string_view text);

// Returns the node `triple` with the children `subject`, `relation` and `object`, if `item` is
// [s, r, o], "s | r | o" or an object with such keys.
std::optional<MrNode> ParseTriple(const MrNode& item);

enum class ContentType : uint8_t {
  kEmpty,
  kValues,
  kNumbers,
  kSentences,
  kObjects,
  kMrs,
  kIntentTrees,
  // One cell of the following types decides its column's type, since many rows may have no slots.
  kTriples,
  kEntities,
  kChunks,
  kBioTags,
  kInlineSlots,
};

// Infers a column's type from a sample of its cells.
class ContentTally {
 public:
  // `key` is the column's normalized name.
  void Add(std::string_view key, const Cell& cell);
  ContentType InferType() const;

 private:
  std::array<int32_t, static_cast<size_t>(ContentType::kInlineSlots) + 1> counts_ = {};
};

}  // namespace wsdist::data
