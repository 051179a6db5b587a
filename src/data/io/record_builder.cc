#include "data/io/record_builder.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "data/io/utterance.h"
#include "data/mr/slot_values.h"
#include "data/mr/span_markup.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

void CleanValues(MrNode& node) {
  node.value = CleanText(node.value);
  for (MrNode& child : node.children) CleanValues(child);
}

// An empty value omits its slot.
void AppendSlots(Cell& cell, std::vector<MrNode>& slots) {
  for (MrNode& node : cell) {
    CleanValues(node);
    if (!node.value.empty() || !node.children.empty()) slots.push_back(std::move(node));
  }
}

void AppendTexts(const Cell& cell, bool splits_at_bars, std::vector<std::string>& texts) {
  for (const MrNode& item : cell) {
    const MrNode* text = item.children.empty() ? &item : FindMember(item, {"text"});
    if (text == nullptr || !text->children.empty())
      throw base::InputError("the text is not a string");
    std::string value = CleanText(text->value);
    if (value.starts_with("['") && value.ends_with(']'))
      throw base::InputError("the text is a list with unbalanced quotes");
    if (splits_at_bars && cell.size() == 1 && (value.contains(" | ") || value.contains("|||"))) {
      texts.append_range(SplitListItems(value));
    } else {
      texts.push_back(std::move(value));
    }
  }
}

std::vector<std::string> ReadTexts(std::span<const Cell> cells, const ColumnMapping& mapping) {
  std::vector<std::string> texts;
  if (!mapping.text) return texts;
  AppendTexts(cells[*mapping.text], mapping.splits_texts_at_bars && mapping.extra_texts.empty(),
              texts);
  if (mapping.extra_texts.empty()) return texts;
  std::erase(texts, "");
  const std::string primary_text = texts.empty() ? "" : texts.front();
  std::vector<std::string> extra_texts;
  for (const size_t column : mapping.extra_texts)
    AppendTexts(cells[column], mapping.splits_texts_at_bars, extra_texts);
  std::erase(extra_texts, "");
  // GEM's references include the target.
  const auto duplicate = std::ranges::find(extra_texts, primary_text);
  if (duplicate != extra_texts.end()) extra_texts.erase(duplicate);
  std::ranges::move(extra_texts, std::back_inserter(texts));
  return texts;
}

Mr ReadMr(Cell& cell, ContentType type, RecordContainer container) {
  Mr mr;
  for (MrNode& item : cell) {
    Mr part{{}, MrSyntax::kTree};
    if (type == ContentType::kTriples) {
      std::optional<MrNode> triple = ParseTriple(item);
      if (!triple) throw base::InputError("expected a triple of subject, relation and object");
      part.roots.push_back(*std::move(triple));
    } else if (item.children.empty()) {
      part = container == RecordContainer::kJson ? ParseMr(CleanText(item.value))
                                                 : ParseMr(item.value);
    } else {
      CleanValues(item);
      part = ConvertJsonToMr(std::move(item));
    }
    if (cell.size() == 1) return part;
    std::ranges::move(part.roots, std::back_inserter(mr.roots));
    mr.syntax = part.syntax;
  }
  CheckMrLimits(mr);
  return mr;
}

// Returns false if the cell is not a TOP tree that contains its utterance.
bool ReadIntentTree(const Cell& cell, RequiredFields required_fields, Record& record) {
  if (cell.size() != 1 || !IsIntentTree(cell.front().value)) return false;
  std::string tree = CleanText(cell.front().value);
  std::optional<Mr> mr = ParseIntentTree(tree, record.texts.empty() ? "" : record.texts.front());
  if (!mr) return false;
  record.mr = *std::move(mr);
  if (required_fields == RequiredFields::kTexts) {
    if (record.texts.empty()) record.texts = {RemoveSpanAnnotations(tree)};
  } else if (required_fields != RequiredFields::kOutputs || record.texts.empty()) {
    record.texts.resize(std::max<size_t>(record.texts.size(), 1));
    record.texts.front() = std::move(tree);
  }
  return true;
}

Utterance ReadUtterance(std::span<const Cell> cells, const ColumnMapping& mapping) {
  const auto get_text = [&](std::optional<size_t> column) {
    return column && cells[*column].size() == 1 ? cells[*column].front().value : "";
  };
  const Cell& annotation = cells[*mapping.annotation];
  switch (mapping.source_type) {
    case ContentType::kEntities:
      return ParseEntities(get_text(mapping.annotated_text), annotation);
    case ContentType::kChunks:
      return ParseChunks(annotation);
    case ContentType::kBioTags:
      return ParseBioTags(SplitTokens(cells[*mapping.annotated_text]), SplitTokens(annotation),
                          get_text(mapping.text));
    default:
      return ParseInlineSlots(get_text(annotation.empty() ? mapping.text : mapping.annotation),
                              InlineDialect::kRasaOrMassive);
  }
}

void ReadAnnotation(std::span<Cell> cells, const ColumnMapping& mapping,
                    RequiredFields required_fields, Record& record) {
  Utterance utterance = ReadUtterance(cells, mapping);
  if (mapping.intent) {
    for (MrNode& intent : cells[*mapping.intent]) {
      // Rasa's parser writes an object.
      const MrNode* name = FindMember(intent, {"name"});
      std::string value = CleanText(name == nullptr ? intent.value : name->value);
      if (!value.empty()) record.mr.roots.push_back({"intent", std::move(value), {}});
    }
  }
  std::string text =
      AddUtterance(std::move(utterance), required_fields == RequiredFields::kTexts, record);
  if (required_fields == RequiredFields::kOutputs && mapping.text != mapping.annotated_text) return;
  record.texts = {std::move(text)};
}

bool IsUnapprovedDraft(std::span<const Cell> cells, const ColumnMapping& mapping,
                       const Record& record) {
  const auto get_text = [&](std::optional<size_t> column) {
    return column && !cells[*column].empty() ? CleanText(cells[*column].front().value) : "";
  };
  const std::string approval = get_text(mapping.approval);
  const std::string text = record.texts.empty() ? "" : record.texts.front();
  return text == get_text(mapping.draft) &&
         (approval.empty() || approval == "0" || NormalizeBoolean(approval) == "no");
}

}  // namespace

Record BuildRecord(std::span<Cell> cells, const ColumnMapping& mapping, RecordContainer container,
                   RequiredFields required_fields) {
  Record record{.texts = ReadTexts(cells, mapping)};
  if (mapping.draft) record.is_unapproved_draft = IsUnapprovedDraft(cells, mapping, record);
  if (mapping.mr) {
    if (!ReadIntentTree(cells[*mapping.mr], required_fields, record) &&
        required_fields != RequiredFields::kTexts) {
      record.mr = ReadMr(cells[*mapping.mr], mapping.source_type, container);
    }
  } else {
    if (container == RecordContainer::kJson) record.mr.syntax = MrSyntax::kJson;
    if (mapping.annotation) ReadAnnotation(cells, mapping, required_fields, record);
    for (const size_t column : mapping.slots) AppendSlots(cells[column], record.mr.roots);
    for (const size_t column : mapping.bookkeeping)
      AppendSlots(cells[column], record.ignored_fields);
    CheckMrLimits(record.mr);
    record.has_slot_columns = !mapping.annotation;
    record.are_slots_inferred = mapping.are_slots_inferred;
  }
  if (mapping.text && record.texts.empty()) record.texts.emplace_back();
  return record;
}

}  // namespace wsdist::data
