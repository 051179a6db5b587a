#pragma once

// JSON serialization of a struct with explicit keys, so that a field's name can differ from the key
// in stored files.
namespace wsdist::base {

enum class JsonKeyPolicy { kRequired, kOptional };

template <typename Struct, typename Value>
struct JsonField {
  const char* key;
  Value Struct::* member;
  // If an optional key is missing, the member keeps its value.
  JsonKeyPolicy policy = JsonKeyPolicy::kRequired;
};

template <typename Json, typename Struct, typename... Values>
void WriteJsonFields(Json& json, const Struct& object, const JsonField<Struct, Values>&... fields) {
  ((json[fields.key] = object.*fields.member), ...);
}

template <typename Json, typename Struct, typename... Values>
void ReadJsonFields(const Json& json, Struct& object, const JsonField<Struct, Values>&... fields) {
  const auto read_field = [&](const auto& field) {
    if (field.policy == JsonKeyPolicy::kRequired || json.contains(field.key)) {
      json.at(field.key).get_to(object.*field.member);
    }
  };
  (read_field(fields), ...);
}

}  // namespace wsdist::base

// Defines nlohmann::json's conversions for `Type` from a list of JsonField values. Use it in the
// namespace of `Type`.
// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type.
#define WSDIST_DEFINE_JSON_FIELDS(Type, ...)                        \
  inline void to_json(nlohmann::json& json, const Type& object) {   \
    ::wsdist::base::WriteJsonFields(json, object, __VA_ARGS__);     \
  }                                                                 \
  inline void from_json(const nlohmann::json& json, Type& object) { \
    ::wsdist::base::ReadJsonFields(json, object, __VA_ARGS__);      \
  }
// NOLINTEND(bugprone-macro-parentheses)
