#include "data/io/json_rows.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/record_builder.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

constexpr size_t kSampleSize = 200;

struct JsonObject {
  std::vector<ColumnHeader> headers;
  std::vector<Cell> cells;
};

// The items of an array each have its key, and form one cell.
JsonObject GroupByKey(MrNode object) {
  if (object.children.size() > 2 * kMaxMrNodes)
    throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
  JsonObject grouped;
  for (MrNode& node : object.children) {
    const size_t column = std::ranges::find(grouped.headers, node.label, &ColumnHeader::name) -
                          grouped.headers.begin();
    if (column == grouped.headers.size()) {
      grouped.headers.emplace_back(node.label);
      grouped.cells.emplace_back();
    }
    grouped.cells[column].push_back(std::move(node));
  }
  return grouped;
}

}  // namespace

void JsonRowReader::AddRow(JsonValue row, std::string intent) {
  if (++row_count_ > kSampleSize) {
    Flush();
    EmitRow(row, intent);
    return;
  }
  Observe(row.text);
  sample_.emplace_back(std::move(row), std::move(intent));
}

void JsonRowReader::Observe(const std::string& json) {
  if (!json.starts_with('{')) return;
  JsonObject object;
  try {
    object = GroupByKey(ParseJsonVerbatim(json));
  } catch (const base::InputError&) {
    return;  // EmitRow reports the error.
  }
  for (size_t column = 0; column < object.cells.size(); ++column) {
    const std::string& name = object.headers[column].name;
    tallies_[name].Add(NormalizeColumnName(name), object.cells[column]);
  }
}

void JsonRowReader::Flush() {
  if (sample_.empty()) return;
  annotation_headers_.clear();
  for (const auto& [name, tally] : tallies_) {
    const ContentType type = tally.InferType();
    if (type == ContentType::kEntities) annotation_headers_.push_back({name, type});
  }
  for (const auto& [row, intent] : std::exchange(sample_, {})) EmitRow(row, intent);
}

void JsonRowReader::EmitRow(const JsonValue& row, const std::string& intent) {
  context_.sink.AddRecord(row.line, [&]() -> Record {
    if (row.is_too_long)
      throw base::InputError(std::format("the row is over {} bytes long", kMaxLineBytes));
    MrNode root = ParseJsonVerbatim(row.text);
    if (row.text.starts_with('{')) {
      if (!intent.empty() && FindMember(root, {"intent"}) == nullptr)
        root.children.push_back({"intent", intent, {}});
      return ReadObject(std::move(root));
    }
    if (row.text.starts_with('"')) {
      const std::string text = CleanText(root.value);
      return context_.needs_mrs() ? Record{.mr = ParseMr(text)} : Record{.texts = {text}};
    }
    if (root.children.empty())
      throw base::InputError("expected a JSON object but found " + QuoteForMessage(row.text));
    return ReadArray(std::move(root));
  });
}

Record JsonRowReader::ReadArray(MrNode array) {
  const auto get_index = [&](const std::string& flag_value, size_t default_index) {
    const std::optional<size_t> index = ParseColumnIndex(flag_value);
    if (!index || context_.options.are_flags_shared) return default_index;
    context_.layout.uses_flags = true;
    return *index;
  };
  ColumnMapping mapping;
  std::vector<Cell> cells;
  for (MrNode& item : array.children) {
    const size_t index = cells.size();
    if (index == get_index(context_.options.mr_column, 0)) {
      mapping.mr = index;
    } else if (index == get_index(context_.options.text_column, 1)) {
      mapping.text = index;
    } else {
      context_.AddNote(
          std::format("ignored item {} of each row: neither the MR nor the text", index + 1));
    }
    const bool is_list = !item.children.empty() && item.children.front().label.empty();
    cells.push_back(is_list ? std::move(item.children) : Cell{std::move(item)});
  }
  if (mapping.mr && !cells[*mapping.mr].front().children.empty()) {
    ContentTally tally;
    tally.Add("mr", cells[*mapping.mr]);
    mapping.source_type = tally.InferType();
  }
  return BuildRecord(cells, mapping, RecordContainer::kJson, context_.required_fields);
}

Record JsonRowReader::ReadObject(MrNode object) {
  auto [headers, cells] = GroupByKey(std::move(object));
  for (size_t column = 0; column < headers.size(); ++column) {
    ColumnHeader& header = headers[column];
    const auto tally = tallies_.find(header.name);
    if (tally != tallies_.end()) header.content_type = tally->second.InferType();
    if (header.content_type != ContentType::kEmpty) continue;
    ContentTally row_tally;
    row_tally.Add(NormalizeColumnName(header.name), cells[column]);
    header.content_type = row_tally.InferType();
  }
  for (const ColumnHeader& header : annotation_headers_) {
    if (!std::ranges::contains(headers, header.name, &ColumnHeader::name))
      headers.push_back(header);
  }
  cells.resize(headers.size());
  if (headers != mapped_headers_) {
    mapping_ = InferColumnMapping(headers, RecordContainer::kJson, context_);
    mapped_headers_ = headers;
  }
  const std::string mr_key = mapping_.mr ? headers[*mapping_.mr].name : "";
  if (!mr_key_) mr_key_ = mr_key;
  if (mr_key_->empty() != mr_key.empty() && context_.required_fields != RequiredFields::kTexts) {
    throw base::InputError(mr_key.empty()
                               ? "this row lacks the key " + QuoteForMessage(*mr_key_)
                               : "the first row lacks the key " + QuoteForMessage(mr_key));
  }
  CheckTextColumn(mapping_, context_);
  return BuildRecord(cells, mapping_, RecordContainer::kJson, context_.required_fields);
}

}  // namespace wsdist::data
