// A JSON object that contains an array of rows, as in {"examples": [...]}, Rasa's JSON and the
// Snips formats.

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/input_format.h"
#include "data/io/json_rows.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

using JsonPath = std::vector<std::string>;

bool IsRowListName(std::string_view key) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"rows", "data", "examples", "records", "utterances", "common_examples"});
  return std::ranges::contains(kNames, key);
}

bool IsRowKey(std::string_view name) {
  const std::string key = NormalizeColumnName(name);
  const ColumnRole role = GetColumnRole(key);
  return IsOutputName(key) || (role != ColumnRole::kNone && role != ColumnRole::kGenericMr &&
                               role != ColumnRole::kBookkeeping);
}

enum class ItemKind : uint8_t { kOther, kRow, kSnipsUtterance };

ItemKind ClassifyItem(const JsonValue& item) {
  MrNode root;
  try {
    root = ParseJson(item.text);
  } catch (const base::InputError&) {
    return ItemKind::kOther;
  }
  if (!item.text.starts_with('{')) {
    const std::string& first = root.children.empty() ? root.value : root.children.front().value;
    return EstimateMrConfidence(first) == MrConfidence::kCertain ? ItemKind::kRow
                                                                 : ItemKind::kOther;
  }
  const MrNode* chunk = FindMember(root, {"data"});
  if (chunk != nullptr && FindMember(*chunk, {"text"}) != nullptr) return ItemKind::kSnipsUtterance;
  const bool is_row = (item.path.size() == 1 && IsRowListName(item.path.front())) ||
                      std::ranges::any_of(root.children, IsRowKey, &MrNode::label);
  return is_row ? ItemKind::kRow : ItemKind::kOther;
}

// {"NAME": [...]} in the benchmark, and {"intents": {"NAME": {"utterances": [...]}}} in a dataset.
std::string GetSnipsIntent(const JsonPath& path) {
  if (path.size() == 3 && path[0] == "intents") return path[1];
  return path.size() == 1 && !IsRowListName(path[0]) ? path[0] : "";
}

std::string FormatPath(const JsonPath& path) {
  std::string text;
  for (const std::string& key : path) (text += text.empty() ? "" : ".") += key;
  return QuoteForMessage(text);
}

class WrappedJsonReader : public FormatReader {
 public:
  WrappedJsonReader(int64_t first_line, const ReadContext& context)
      : first_line_(first_line),
        context_(context),
        rows_(context),
        splitter_(JsonSplitter::Mode::kWrapped,
                  [this](JsonValue value) { ReadValue(std::move(value)); }) {}

  void ReadLine(std::string_view line, int64_t number) override {
    if (number >= first_line_) {
      splitter_.Feed(line, number, true);
    } else if (!IsBlankLine(line)) {
      context_.AddTitleNote(line, number);
    }
  }
  bool AcceptsLongLines() const override { return true; }
  void ReadLinePiece(std::string_view piece, int64_t number) override {
    splitter_.Feed(piece, number, false);
  }
  void Flush() override { rows_.Flush(); }

  void Finish(int64_t last_line) override {
    splitter_.Finish(last_line);
    for (const auto& [path, lines] : unused_lines_by_path_) {
      // Snips lists each entity under a key of its own.
      const bool is_snips_entity = !path.empty() && path.front() == "entities";
      context_.AddNote(std::format("ignored {}: it is outside the array of rows",
                                   FormatPath(is_snips_entity ? JsonPath{"entities"} : path)));
    }
  }

 private:
  void ReadValue(JsonValue value) {
    if (value.is_array_item && value.path != row_path_) StartRowArray(value);
    if (value.is_array_item && value.path == row_path_) {
      rows_.AddRow(std::move(value), intent_);
    } else {
      unused_lines_by_path_[value.path].push_back(value.line);
    }
  }

  // Does nothing if `item` is not a row.
  void StartRowArray(const JsonValue& item) {
    const ItemKind kind = ClassifyItem(item);
    if (kind == ItemKind::kOther) return;
    std::string intent = kind == ItemKind::kSnipsUtterance ? GetSnipsIntent(item.path) : "";
    if (row_path_ && (intent.empty() || intent_.empty())) {
      throw LineError(item.line,
                      std::format("both {} and {} are arrays of rows; save each as its own file",
                                  FormatPath(*row_path_), FormatPath(item.path)));
    }
    row_path_ = item.path;
    intent_ = std::move(intent);
    context_.layout.format =
        intent_.empty() ? "JSON, rows under " + FormatPath(item.path) : "Snips JSON";
    const auto earlier_items = unused_lines_by_path_.extract(item.path);
    if (!earlier_items) return;
    for (const int64_t line : earlier_items.mapped())
      context_.sink.AddBadRow(line, "this item is not valid JSON, or has no MR and no text");
  }

  int64_t first_line_;
  const ReadContext& context_;
  JsonRowReader rows_;
  JsonSplitter splitter_;
  std::optional<JsonPath> row_path_;
  std::string intent_;
  std::map<JsonPath, std::vector<int64_t>> unused_lines_by_path_;
};

// These start with long lists of entity values, before any row.
bool IsInNluDataset(const JsonPath& path) {
  return path[0] == "rasa_nlu_data" ||
         (path.size() == 3 && path[0] == "entities" && path[2] == "data");
}

// Returns whether `value` shows that the top-level object is itself a row.
bool IsFieldOfRow(const JsonValue& value, ItemKind kind) {
  const std::string key = NormalizeColumnName(value.path[0]);
  if (value.path.size() > 1) return GetColumnRole(key) == ColumnRole::kMr;
  const bool is_chunk = key == "data" && kind == ItemKind::kRow &&
                        value.text.contains("\"entity\"") && !value.text.contains("\"entities\"");
  if (is_chunk || key == "lex" || key.contains("triple") || IsEntityListName(key))
    return value.is_array_item && !value.text.starts_with('"');
  return IsRowKey(key) && (kind == ItemKind::kOther || !value.text.starts_with('{') ||
                           GetColumnRole(key) == ColumnRole::kReferences);
}

bool ContainsRowArray(std::span<const std::string> lines) {
  bool has_rows = false;
  bool is_row = false;
  // In JSON Lines, an array of objects with a text is more often part of an MR than a list of rows.
  const bool is_json_lines =
      lines.size() > 1 && lines[1].starts_with('{') && TrimWhitespace(lines[0]).ends_with('}');
  JsonSplitter splitter(JsonSplitter::Mode::kWrapped, [&](const JsonValue& value) {
    if (is_row || value.path.empty()) return;
    const ItemKind kind = value.is_array_item ? ClassifyItem(value) : ItemKind::kOther;
    is_row = IsFieldOfRow(value, kind);
    if (is_json_lines && kind == ItemKind::kRow && !value.text.contains("\"mr\"")) return;
    has_rows = has_rows || kind != ItemKind::kOther || IsInNluDataset(value.path);
  });
  try {
    for (const std::string& line : lines) splitter.Feed(line, 0, false);
  } catch (const LineError&) {
    return has_rows && !is_row;  // The reader reports the error, with its line.
  }
  return has_rows && !is_row;
}

}  // namespace

Recognition RecognizeWrappedJson(const ReadContext& context, const FilePrefix& prefix) {
  // Comments and titles may precede the object.
  const auto first = std::ranges::find_if(prefix.lines, [](const std::string& line) {
    const std::string_view text = TrimWhitespace(line);
    return text.find_first_of("{[") != std::string::npos && text.find_first_of("#/") != 0;
  });
  if (first == prefix.lines.end() || !TrimWhitespace(*first).starts_with('{') ||
      !ContainsRowArray({first, prefix.lines.end()})) {
    return {};
  }
  context.layout.format = "JSON";
  return {std::make_unique<WrappedJsonReader>(first - prefix.lines.begin() + 1, context)};
}

}  // namespace wsdist::data
