#include "data/io/cell_content.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/utterance.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

bool HoldsTriples(std::string_view key, const MrNode& item) {
  if (key.contains("triple")) return true;
  if (GetColumnRole(key) != ColumnRole::kMr && GetColumnRole(key) != ColumnRole::kGenericMr)
    return false;
  // Slots between bars, as in "boat Gull | pier North Quay | fare 4", have spaces in each part.
  const std::optional<MrNode> triple = ParseTriple(item);
  if (item.children.empty())
    return triple && !triple->children[1].value.contains(' ') && !item.value.contains('[');
  return triple && item.children.front().label.empty();
}

bool HoldsBioTags(const Cell& cell) {
  const std::vector<std::string> tags = SplitTokens(cell);
  return tags.size() > 1 && std::ranges::all_of(tags, IsBioTag) &&
         std::ranges::contains(tags, "O") &&
         std::ranges::any_of(tags, [](const std::string& tag) { return tag != "O"; });
}

bool HasInlineSlots(std::string_view text) {
  try {
    return text.contains(']') &&
           !ParseInlineSlots(text, InlineDialect::kRasaOrMassive).slots.empty();
  } catch (const base::InputError&) {
    return false;
  }
}

// An act such as ?request(area) has no space before its parenthesis, unlike "Oslo (Norway)".
bool IsLikelyMr(std::string_view text) {
  const MrConfidence confidence = EstimateMrConfidence(text);
  return confidence == MrConfidence::kCertain ||
         (confidence == MrConfidence::kParsable && !text.contains('[') &&
          !text.substr(0, text.find('(')).contains(' '));
}

ContentType ClassifyCell(std::string_view key, const Cell& cell) {
  const MrNode& item = cell.front();
  if (IsEntityListName(key) && IsEntity(item)) return ContentType::kEntities;
  if (HoldsTriples(key, item) && ParseTriple(item)) return ContentType::kTriples;
  if (!item.children.empty()) {
    return key == "data" && FindMember(item, {"text"}) != nullptr ? ContentType::kChunks
                                                                  : ContentType::kObjects;
  }
  const std::string_view text = TrimWhitespace(item.value);
  if (text.empty()) return ContentType::kEmpty;
  if (HoldsBioTags(cell)) return ContentType::kBioTags;
  if (IsIntentTree(text)) return ContentType::kIntentTrees;
  if (key == "annotutt") return ContentType::kInlineSlots;
  if (IsLikelyMr(text)) return ContentType::kMrs;
  if (HasInlineSlots(text)) return ContentType::kInlineSlots;
  if (text.find_first_not_of("0123456789.,-+e") == std::string::npos) return ContentType::kNumbers;
  const bool has_final_punctuation =
      text.size() > 1 && (std::string_view(".!?").contains(text.back()) || text.ends_with("。"));
  return has_final_punctuation || std::ranges::count(text, ' ') >= 3 ? ContentType::kSentences
                                                                     : ContentType::kValues;
}

}  // namespace

MrConfidence EstimateMrConfidence(std::string_view text) {
  text = TrimWhitespace(text);
  if (text.find_first_of("[({") == std::string::npos) return MrConfidence::kNone;
  if (IsIntentTree(text)) return MrConfidence::kCertain;
  try {
    const Mr mr = ParseMr(text);
    const bool is_certain =
        mr.syntax == MrSyntax::kSlots
            ? !text.substr(0, text.find('[')).ends_with(' ')
            : text.ends_with("()") || text.find_first_of("=[{") != std::string::npos;
    return is_certain ? MrConfidence::kCertain : MrConfidence::kParsable;
  } catch (const base::InputError&) {
    return MrConfidence::kNone;
  }
}

std::optional<MrNode> ParseTriple(const MrNode& item) {
  std::vector<std::string> parts;
  if (item.children.empty()) {
    constexpr std::string_view kSeparator = " | ";
    std::string_view rest = item.value;
    for (size_t end = 0; parts.size() < 4 && end != std::string::npos;) {
      end = rest.find(kSeparator);
      parts.emplace_back(rest.substr(0, end));
      if (end != std::string::npos) rest.remove_prefix(end + kSeparator.size());
    }
  } else if (item.children.front().label.empty()) {
    for (const MrNode& part : item.children) parts.push_back(part.value);
  } else {
    for (const MrNode* part : {FindMember(item, {"subject", "head"}),
                               FindMember(item, {"relation", "predicate", "property"}),
                               FindMember(item, {"object", "tail"})}) {
      if (part != nullptr) parts.push_back(part->value);
    }
  }
  for (std::string& part : parts) part = CleanText(part);
  if (parts.size() != 3 || std::ranges::contains(parts, "")) return std::nullopt;
  return MrNode{"triple",
                "",
                {{"subject", parts[0], {}}, {"relation", parts[1], {}}, {"object", parts[2], {}}}};
}

void ContentTally::Add(std::string_view key, const Cell& cell) {
  if (cell.empty()) return;
  const ContentType type = ClassifyCell(key, cell);
  if (type != ContentType::kEmpty) ++counts_[static_cast<size_t>(type)];
}

ContentType ContentTally::InferType() const {
  const auto* most_frequent = std::ranges::max_element(counts_);
  const auto type = static_cast<ContentType>(most_frequent - counts_.begin());
  const int32_t total_count = std::ranges::fold_left(counts_, 0, std::plus());
  const bool is_mr_type = type == ContentType::kMrs || type == ContentType::kIntentTrees;
  if (is_mr_type && 2 * *most_frequent > total_count) return type;
  for (auto index = static_cast<size_t>(ContentType::kTriples); index < counts_.size(); ++index) {
    if (counts_[index] > 0) return static_cast<ContentType>(index);
  }
  return is_mr_type ? ContentType::kValues : type;
}

}  // namespace wsdist::data
