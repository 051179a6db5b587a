#include "data/io/value_normalizer.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "data/mr/mr_nodes.h"
#include "data/mr/slot_values.h"
#include "data/text/match_key.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

bool ContainsInOrder(const std::string& text_key, const std::vector<std::string>& item_keys) {
  size_t offset = 0;
  for (const std::string& item_key : item_keys) {
    offset = text_key.find(item_key, offset);
    if (item_key.empty() || offset == std::string::npos) return false;
    ++offset;
  }
  return true;
}

}  // namespace

ValueNormalizer::ValueNormalizer(const SlotTypes& declared_types) : slot_types_(declared_types) {
  for (const auto& [label, type] : declared_types) {
    if (type == SlotType::kList) list_labels_.insert(label);
    if (type == SlotType::kBoolean) boolean_labels_.insert(label);
  }
}

bool ValueNormalizer::NeedsSample(const Record& record) {
  return record.has_slot_columns || record.mr.syntax == MrSyntax::kJson;
}

void ValueNormalizer::Observe(const Record& record) {
  if (!NeedsSample(record)) return;
  ForEachNode(record.mr.roots, [&](const MrNode& node) {
    if (node.value.empty()) return;
    ColumnStatistics& column = columns_[ToLowercase(node.label)];
    ++column.value_count;
    if (NormalizeBoolean(node.value)) ++column.boolean_count;
  });
  if (!record.has_slot_columns) return;
  std::set<std::string_view> labels;
  for (const MrNode& node : record.mr.roots) {
    if (!node.children.empty()) continue;
    ColumnStatistics& column = columns_[ToLowercase(node.label)];
    if (!labels.insert(node.label).second) column.is_repeated = true;
    column.AddCell(node.value, record.texts.front());
  }
}

void ValueNormalizer::ColumnStatistics::AddCell(const std::string& value, const std::string& text) {
  is_slot_column = true;
  MultiItemCell cell;
  for (const std::string& item : SplitListItems(value))
    cell.item_keys.push_back(MakeMatchKey(item));
  if (cell.item_keys.empty()) return;
  first_item_keys.insert(cell.item_keys.front());
  if (cell.item_keys.size() == 1) return;
  const std::string text_key = MakeMatchKey(text);
  cell.is_paraphrased =
      ContainsInOrder(text_key, cell.item_keys) && !text_key.contains(MakeMatchKey(value));
  multi_item_cells.push_back(std::move(cell));
}

// The items of a list can come first or alone. The second part of "Paris, France" never does.
bool ValueNormalizer::ColumnStatistics::BehavesLikeList() const {
  const auto list_count = std::ranges::count_if(multi_item_cells, [&](const MultiItemCell& cell) {
    return cell.is_paraphrased ||
           std::any_of(cell.item_keys.begin() + 1, cell.item_keys.end(),
                       [&](const std::string& key) {
                         return key != cell.item_keys.front() && first_item_keys.contains(key);
                       });
  });
  return list_count > 0 && 2 * list_count >= std::ssize(multi_item_cells);
}

void ValueNormalizer::InferTypes() {
  for (const auto& [label, column] : std::exchange(columns_, {})) {
    if (column.is_slot_column) {
      const bool is_list =
          column.is_repeated ? column.multi_item_cells.empty() : column.BehavesLikeList();
      slot_types_.try_emplace(label, is_list ? SlotType::kList : SlotType::kScalar);
    }
    const auto entry = slot_types_.find(label);
    const SlotType type = entry == slot_types_.end() ? SlotType::kScalar : entry->second;
    if (type == SlotType::kList) list_labels_.insert(label);
    if (column.is_repeated) list_labels_.erase(label);
    if (type == SlotType::kScalar && 2 * column.boolean_count > column.value_count)
      boolean_labels_.insert(label);
  }
}

void ValueNormalizer::Normalize(Mr& mr) const {
  if (list_labels_.empty() && boolean_labels_.empty()) return;
  if (NormalizeNodes(mr.roots) > kMaxMrNodes)
    throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
}

size_t ValueNormalizer::NormalizeNodes(std::vector<MrNode>& nodes) const {
  size_t descendant_count = 0;
  for (MrNode& node : std::exchange(nodes, {})) {
    descendant_count += NormalizeNodes(node.children);
    const std::string label = ToLowercase(node.label);
    std::vector<std::string> items;
    if (node.children.empty() && list_labels_.contains(label)) items = SplitListItems(node.value);
    for (std::string& item : items) nodes.push_back({node.label, std::move(item), {}});
    if (!items.empty()) continue;
    if (boolean_labels_.contains(label)) {
      if (const auto boolean = NormalizeBoolean(node.value)) node.value = *boolean;
    }
    nodes.push_back(std::move(node));
  }
  return nodes.size() + descendant_count;
}

}  // namespace wsdist::data
