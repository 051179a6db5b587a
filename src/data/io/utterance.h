#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/record.h"

// The notations for the slots of an utterance. The parsers throw InputError for a bad row.
namespace wsdist::data {

struct SlotSpan {
  std::string label;
  std::string value = {};  // Empty if it is the span's text.
  size_t begin = 0;        // Byte offsets. They are equal if the slot has no span.
  size_t end = 0;
};

struct Utterance {
  std::string text;
  std::vector<SlotSpan> slots = {};
};

// Appends the slots to `record.mr`, and returns the text, with span annotations unless
// `is_plain_text` is set.
std::string AddUtterance(Utterance utterance, bool is_plain_text, Record& record);

// {"start": 9, "end": 13, "entity": "boat"} or [9, 13, "boat"], in code points.
bool IsEntity(const MrNode& node);
Utterance ParseEntities(std::string text, const Cell& entities);

// Snips: [{"text": "book the "}, {"text": "Gull", "entity": "boat"}]
Utterance ParseChunks(const Cell& chunks);

// O, or B-boat with the prefix B, I, E, S, L or U.
bool IsBioTag(std::string_view word);
// `text` supplies the spacing if it consists of `tokens`.
Utterance ParseBioTags(std::span<const std::string> tokens, std::span<const std::string> tags,
                       std::string_view text);
// Splits every item of the cell at whitespace.
std::vector<std::string> SplitTokens(const Cell& cell);

enum class InlineDialect : uint8_t {
  kRasaOrMassive,  // [Gull](boat), [Gull]{"entity": "boat"} or [boat : Gull]
  kSnips,          // [boat](Gull) or [boat:entity](Gull)
};
Utterance ParseInlineSlots(std::string_view text, InlineDialect dialect);

// TOP: [IN:BOOK book the [SL:BOAT Gull ] ]
bool IsIntentTree(std::string_view text);
// Returns the intents and slots without the other words, or std::nullopt if there are none of
// those and the tree's words differ from `plain_text`: the tree is then only an MR.
std::optional<Mr> ParseIntentTree(std::string_view tree, std::string_view plain_text);

}  // namespace wsdist::data
