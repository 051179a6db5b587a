#include "data/io/utterance.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

const MrNode* FindEntityLabel(const MrNode& entity) {
  return FindMember(entity, {"slot_name", "slot", "entity", "label", "type"});
}

// pandas writes integers as 9.0.
std::optional<size_t> ParseOffset(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  return ParseUnsignedInteger(text);
}

bool IsOffsetTriple(const MrNode& node) {
  return node.children.size() == 3 && node.children[0].label.empty() &&
         ParseOffset(node.children[0].value) && ParseOffset(node.children[1].value);
}

// The label with any Rasa role, and the value if there is one.
SlotSpan ReadEntityAttributes(const MrNode& entity) {
  const MrNode* label = IsOffsetTriple(entity) ? &entity.children[2] : FindEntityLabel(entity);
  if (label == nullptr) throw base::InputError(R"(an entity has no key "entity" or "label")");
  SlotSpan slot{label->value};
  if (const MrNode* role = FindMember(entity, {"role"})) slot.label += '.' + role->value;
  if (const MrNode* value = FindMember(entity, {"value", "text"})) slot.value = value->value;
  return slot;
}

// Returns the byte offset of each code point, and the size.
std::vector<size_t> ListCodePointOffsets(std::string_view text) {
  std::vector<size_t> offsets;
  for (size_t offset = 0; offset < text.size();
       offset += DecodeFirstCharacter(text.substr(offset)).byte_count) {
    offsets.push_back(offset);
  }
  offsets.push_back(text.size());
  return offsets;
}

// Offsets in UTF-16 units, in bytes or with an inclusive end miss the value. Moves the span to the
// nearest occurrence of the value, and returns whether there is one.
bool AlignToValue(std::string_view text, SlotSpan& slot) {
  if (slot.value.empty()) return false;
  const std::string_view span = text.substr(slot.begin, slot.end - slot.begin);
  if (ToLowercase(span).contains(ToLowercase(slot.value))) return true;
  const size_t before = text.rfind(slot.value, slot.begin);
  const size_t after = text.find(slot.value, slot.begin);
  if (before == std::string::npos && after == std::string::npos) return false;
  const bool is_before = before != std::string::npos &&
                         (after == std::string::npos || slot.begin - before <= after - slot.begin);
  const size_t begin = is_before ? before : after;
  constexpr size_t kMaxShiftBytes = 16;  // Further away, the span is a synonym of the value.
  if (!span.empty() && std::max(begin, slot.begin) - std::min(begin, slot.begin) > kMaxShiftBytes)
    return false;
  slot.begin = begin;
  slot.end = begin + slot.value.size();
  return true;
}

void AppendSlot(SlotSpan slot, std::string_view words, Utterance& utterance) {
  slot.begin = utterance.text.size();
  slot.end = (utterance.text += words).size();
  utterance.slots.push_back(std::move(slot));
}

// Splits "label:value" at its first colon.
SlotSpan SplitAtColon(std::string_view text) {
  const size_t colon = std::min(text.find(':'), text.size());
  return {std::string(text.substr(0, colon)),
          std::string(text.substr(std::min(colon + 1, text.size())))};
}

// `rest` follows the closing bracket of `inner`. Returns the number of its bytes that belong to the
// annotation, or std::nullopt if the brackets are ordinary text.
std::optional<size_t> AppendInlineSlot(std::string_view inner, std::string_view rest,
                                       InlineDialect dialect, Utterance& utterance) {
  if (const size_t end = rest.starts_with('(') ? rest.find_first_of("[)") : std::string::npos;
      end != std::string::npos && rest[end] == ')') {
    const std::string_view argument = rest.substr(1, end - 1);
    if (dialect == InlineDialect::kSnips) {
      AppendSlot({SplitAtColon(inner).label}, argument, utterance);
    } else if (argument.contains("://")) {
      return std::nullopt;
    } else {
      AppendSlot(SplitAtColon(argument), inner, utterance);
    }
    return end + 1;
  }
  if (dialect == InlineDialect::kSnips)
    throw base::InputError(std::format("no (value) follows the slot {}", QuoteForMessage(inner)));
  if (rest.starts_with('{') || rest.starts_with("[{")) {
    const bool is_list = rest.starts_with('[');
    const size_t size = rest.find(is_list ? ']' : '}') + 1;
    const MrNode root = ParseJson(rest.substr(0, size));
    const Cell entities = is_list ? root.children : Cell{root};
    for (const MrNode& entity : entities) {
      SlotSpan slot = ReadEntityAttributes(entity);
      if (slot.value.empty()) slot.value = inner;
      AppendSlot(std::move(slot), &entity == entities.data() ? inner : "", utterance);
    }
    return size;
  }
  const size_t colon = inner.find(" : ");
  if (colon == std::string::npos || inner.substr(0, colon).contains(' ')) return std::nullopt;
  AppendSlot({std::string(inner.substr(0, colon))}, inner.substr(colon + 3), utterance);
  return 0;
}

}  // namespace

std::string AddUtterance(Utterance utterance, bool is_plain_text, Record& record) {
  if (record.mr.roots.size() + utterance.slots.size() > kMaxMrNodes)
    throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
  std::ranges::stable_sort(utterance.slots, {}, &SlotSpan::begin);
  const std::string_view text = utterance.text;
  std::string annotated_text;
  size_t offset = 0;
  for (const SlotSpan& slot : utterance.slots) {
    std::string label = CleanText(slot.label);
    std::ranges::replace(label, ' ', '_');  // A space ends the label of a span annotation.
    const std::string_view words = text.substr(slot.begin, slot.end - slot.begin);
    std::string value = CleanText(slot.value.empty() ? words : slot.value);
    if (label.empty() || value.empty()) throw base::InputError("a slot's name or value is empty");
    if (!words.empty()) {
      if (slot.begin < offset)
        throw base::InputError(std::format("the span {} overlaps another", QuoteForMessage(words)));
      annotated_text +=
          std::format("{} [{} {} ] ", text.substr(offset, slot.begin - offset), label, words);
      offset = slot.end;
    }
    record.mr.roots.push_back({std::move(label), std::move(value), {}});
  }
  annotated_text += text.substr(offset);
  return CleanText(is_plain_text ? text : annotated_text);
}

bool IsEntity(const MrNode& node) {
  // Offsets under unsupported keys make a bad row, and must not become slots.
  const auto locates_entity = [](const MrNode& member) {
    return member.label == "value" || member.label.starts_with("start") ||
           member.label.starts_with("begin") || member.label.starts_with("offset");
  };
  return IsOffsetTriple(node) ||
         (FindEntityLabel(node) != nullptr && std::ranges::any_of(node.children, locates_entity));
}

Utterance ParseEntities(std::string text, const Cell& entities) {
  if (entities.size() > kMaxMrNodes)
    throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
  Utterance utterance{std::move(text)};
  const std::vector<size_t> offsets = ListCodePointOffsets(utterance.text);
  const size_t length = offsets.size() - 1;
  for (const MrNode& entity : entities) {
    SlotSpan& slot = utterance.slots.emplace_back(ReadEntityAttributes(entity));
    const bool is_triple = IsOffsetTriple(entity);
    const MrNode* start = is_triple ? entity.children.data()
                                    : FindMember(entity, {"start", "start_char", "start_offset"});
    const MrNode* end =
        is_triple ? &entity.children[1]
                  : FindMember(entity, {"end", "end_char", "end_offset", "exclusive_end"});
    if (start == nullptr && end == nullptr && !slot.value.empty()) continue;
    const auto begin_index = ParseOffset(start == nullptr ? "" : start->value);
    const auto end_index = ParseOffset(end == nullptr ? "" : end->value);
    if (!begin_index || !end_index || *begin_index >= *end_index)
      throw base::InputError("expected the keys start and end, with start < end, for the entity " +
                             QuoteForMessage(slot.label));
    slot.begin = offsets[std::min(*begin_index, length)];
    slot.end = offsets[std::min(*end_index, length)];
    if (!AlignToValue(utterance.text, slot) && *end_index > length) {
      throw base::InputError(std::format("the entity {} ends at {}, but the text has {} characters",
                                         QuoteForMessage(slot.label), *end_index, length));
    }
  }
  return utterance;
}

Utterance ParseChunks(const Cell& chunks) {
  Utterance utterance;
  for (const MrNode& chunk : chunks) {
    const MrNode* text = FindMember(chunk, {"text"});
    if (text == nullptr) throw base::InputError(R"(an item of "data" has no key "text")");
    if (const MrNode* label = FindEntityLabel(chunk)) {
      AppendSlot({label->value}, text->value, utterance);
    } else {
      utterance.text += text->value;
    }
  }
  return utterance;
}

bool IsBioTag(std::string_view word) {
  return word == "O" || (word.size() > 2 && word[1] == '-' && !word.contains(' ') &&
                         std::string_view("BIESLU").contains(word[0]));
}

Utterance ParseBioTags(std::span<const std::string> tokens, std::span<const std::string> tags,
                       std::string_view text) {
  if (tokens.size() != tags.size())
    throw base::InputError(std::format("{} tokens have {} tags", tokens.size(), tags.size()));
  Utterance utterance;
  bool is_span_open = false;
  bool matches_text = true;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const std::string& tag = tags[index];
    if (!IsBioTag(tag)) {
      throw base::InputError("expected a tag such as O or B-slot but found " +
                             QuoteForMessage(tag));
    }
    const bool is_attached = matches_text && text.starts_with(tokens[index]);
    if (index > 0 && !is_attached) utterance.text += ' ';
    if (text.starts_with(' ')) text = TrimWhitespace(text);
    matches_text = matches_text && text.starts_with(tokens[index]);
    if (matches_text) text.remove_prefix(tokens[index].size());
    if (tag == "O") {
      utterance.text += tokens[index];
    } else if (is_span_open && std::string_view("IEL").contains(tag[0]) &&
               utterance.slots.back().label == tag.substr(2)) {
      utterance.slots.back().end = (utterance.text += tokens[index]).size();
    } else {
      AppendSlot({tag.substr(2)}, tokens[index], utterance);
    }
    is_span_open = tag[0] == 'B' || tag[0] == 'I';
  }
  return utterance;
}

std::vector<std::string> SplitTokens(const Cell& cell) {
  std::vector<std::string> tokens;
  for (const MrNode& item : cell) {
    const std::string text = CollapseWhitespace(item.value);
    for (const auto token : std::views::split(text, ' '))
      tokens.emplace_back(token.begin(), token.end());
  }
  return tokens;
}

Utterance ParseInlineSlots(std::string_view text, InlineDialect dialect) {
  Utterance utterance;
  for (size_t close = text.find(']'); close != std::string::npos; close = text.find(']')) {
    const size_t open = text.rfind('[', close);
    std::optional<size_t> suffix_size;
    utterance.text += text.substr(0, std::min(open, close));
    if (open != std::string::npos) {
      suffix_size = AppendInlineSlot(text.substr(open + 1, close - open - 1),
                                     text.substr(close + 1), dialect, utterance);
    }
    if (!suffix_size) utterance.text += text.substr(0, close + 1).substr(std::min(open, close));
    text.remove_prefix(close + 1 + suffix_size.value_or(0));
  }
  utterance.text += text;
  return utterance;
}

}  // namespace wsdist::data
