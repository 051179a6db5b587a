#include "data/schema/schema_file.h"

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/line_reader.h"
#include "data/io/row_parser.h"
#include "data/mr/slot_values.h"
#include "data/mr/syntax.h"
#include "data/text/string_map.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, NormalizeColumnName(word));
}

bool IsRequired(const MrNode& field) {
  if (IsOneOf(field.value, {"required", "optional"}))
    return NormalizeColumnName(field.value) == "required";
  const bool yes = IsOneOf(field.value, {"yes", "y", "true", "1", "x"});
  if (!yes && !IsOneOf(field.value, {"no", "n", "false", "0"})) {
    throw base::InputError(
        std::format("{} is {}, not yes or no", field.label, QuoteForMessage(field.value)));
  }
  return yes == (NormalizeColumnName(field.label) == "required");
}

SlotType ParseSlotType(const std::string& name) {
  for (const auto& [type, type_name] : kSlotTypeNames) {
    if (NormalizeColumnName(name) == type_name) return type;
  }
  throw base::InputError(std::format(
      "the type is {}, not categorical, boolean, open, number or list", QuoteForMessage(name)));
}

// JSON Schema's names. Its "string" leaves the type to inference.
std::optional<SlotType> ParseTypeField(const std::string& name) {
  if (IsOneOf(name, {"string", "null", "object"})) return std::nullopt;
  if (IsOneOf(name, {"array"})) return SlotType::kList;
  return IsOneOf(name, {"integer"}) ? SlotType::kNumber : ParseSlotType(name);
}

class SchemaDeclarations {
 public:
  // A row of a table, or an object, that names its slot unless `name` does.
  void AddFields(std::string name, const std::vector<MrNode>& fields, bool in_table) {
    const auto named = std::ranges::find_if(
        fields, [](const MrNode& field) { return IsOneOf(field.label, {"slot", "name"}); });
    if (name.empty() && named != fields.end()) name = named->value;
    if (name.empty()) throw base::InputError("expected a slot's name under \"slot\"");
    DeclaredSlot& slot = FindOrAddSlot(name);
    for (const MrNode& field : fields) {
      if (IsOneOf(field.label, {"required", "optional"})) {
        slot.required = IsRequired(field);
      } else if (IsOneOf(field.label, {"type"})) {
        if (const auto type = ParseTypeField(field.value)) slot.type = type;
      } else if (in_table && IsOneOf(field.label, {"values"})) {
        for (const std::string& value : SplitListItems(field.value)) AddValue(slot, value);
      } else if (IsOneOf(field.label, {"value", "values", "enum"})) {
        AddValue(slot, field.value);
      }
    }
  }

  void AddJson(const MrNode& root) {
    const auto is_list = [](const MrNode& node) {
      return IsOneOf(node.label, {"slots", "properties"}) && !node.children.empty();
    };
    if (std::ranges::none_of(root.children, is_list)) {
      AddMembers(root.children);
      return;
    }
    for (const MrNode& node : root.children) {
      if (!is_list(node)) continue;
      // An item of an array names its slot, where an object's keys are the slots.
      const auto has_key = [&](std::initializer_list<std::string_view> keys) {
        return std::ranges::any_of(node.children, [&](const MrNode& field) {
          return field.children.empty() && IsOneOf(field.label, keys);
        });
      };
      if (has_key({"slot", "name"}) && has_key({"value", "values", "enum", "type"})) {
        AddFields("", node.children, false);
      } else {
        AddMembers(node.children);
      }
    }
    for (const MrNode& node : root.children) {
      if (IsOneOf(node.label, {"required"})) FindOrAddSlot(node.value).required = true;
    }
  }

  std::vector<DeclaredSlot> Finish() {
    if (slots_.empty()) throw base::InputError("it declares no slot");
    for (const DeclaredSlot& slot : slots_) {
      if (slot.values.empty() && !slot.type)
        throw base::InputError("no values are listed for " + QuoteForMessage(slot.name));
    }
    return std::move(slots_);
  }

 private:
  void AddMembers(const std::vector<MrNode>& members) {
    for (const MrNode& member : members) {
      if (member.children.empty() && !member.label.empty()) {
        AddValue(FindOrAddSlot(member.label), member.value);
      } else {
        AddFields(member.label, member.children, false);
      }
    }
  }

  DeclaredSlot& FindOrAddSlot(const std::string& name) {
    const auto found = std::ranges::find(slots_, name, &DeclaredSlot::name);
    if (found != slots_.end()) return *found;
    if (slots_.size() == kMaxMrNodes)
      throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
    return slots_.emplace_back(name);
  }

  void AddValue(DeclaredSlot& slot, const std::string& value) {
    if (!value.empty() && seen_.try_emplace(slot.name + '\t' + value).second) {
      slot.values.push_back(value);
    }
  }

  std::vector<DeclaredSlot> slots_;
  StringMap<bool> seen_;
};

// Returns the whole file if it starts like JSON.
std::optional<std::string> ReadIfJson(LineReader& lines) {
  std::string text;
  while (const std::optional<std::string_view> line = lines.ReadLine()) {
    (text += *line) += lines.is_partial_line() ? "" : "\n";
    if (!TrimWhitespace(text).empty() && TrimWhitespace(text).find_first_of("{[") != 0)
      return std::nullopt;
  }
  return TrimWhitespace(text).empty() ? std::nullopt : std::optional(text);
}

}  // namespace

std::vector<DeclaredSlot> ReadSchemaFile(const std::filesystem::path& file) {
  LineReader lines(file);
  lines.EnableRewind();
  lines.EnableLongLineSplitting();
  SchemaDeclarations declarations;
  const std::optional<std::string> json = ReadIfJson(lines);
  if (!json) {
    lines.Rewind();
    const auto throw_row_error = [&](const BadRow& row) {
      throw base::InputError(FormatLineError(lines.name(), row.line, row.error_message));
    };
    const auto add_row = [&](const DatasetRow& row) {
      try {
        declarations.AddFields("", row.mr.roots, true);
      } catch (const base::InputError& error) {
        throw_row_error({row.line, error.what()});
      }
    };
    const auto throw_bad_row = [&](const BadRow& row) {
      throw_row_error(
          {row.line,
           row.error_message + " (a schema is JSON, or a table of slot, values and required)"});
    };
    // A file in no format is read as MRs, so that each line gets the message above.
    const ReadOptions options{.input_format = "mrs", .are_flags_shared = true};
    RowParser parser(lines, RequiredFields::kMrs, options, RowParser::Mode::kStream,
                     {add_row, throw_bad_row});
    parser.ParseAll();
  }
  try {
    if (json) declarations.AddJson(ParseJson(*json));
    return declarations.Finish();
  } catch (const base::InputError& error) {
    throw base::InputError(std::format("{}: {}", lines.name(), error.what()));
  }
}

SlotTypes GetSlotTypes(const std::vector<DeclaredSlot>& slots) {
  SlotTypes types;
  for (const DeclaredSlot& slot : slots) {
    if (slot.type) types[ToLowercase(slot.name)] = *slot.type;
  }
  return types;
}

}  // namespace wsdist::data
