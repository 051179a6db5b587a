#include "data/io/list_literal.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/error.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// Consumes a quoted string from `rest`. An unterminated string yields invalid JSON.
void AppendJsonString(std::string_view& rest, std::string& json) {
  const char quote = rest.front();
  json += '"';
  size_t offset = 1;
  for (; offset < rest.size() && rest[offset] != quote; ++offset) {
    const char byte = rest[offset];
    if (byte == '\\' && offset + 1 < rest.size()) {
      const char escaped = rest[++offset];
      if (escaped == 'x') {
        json += "\\u00";
      } else {
        (json += escaped == '\'' ? "" : "\\") += escaped;
      }
    } else if (byte == '"') {
      json += "\\\"";
    } else {
      json += byte == '\n' || byte == '\t' ? ' ' : byte;
    }
  }
  if (offset < rest.size()) json += '"';
  rest.remove_prefix(std::min(offset + 1, rest.size()));
}

std::string ConvertToJson(std::string_view rest) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kReplacements = {
      {{"None", "null"},
       {"True", "true"},
       {"False", "false"},
       {"(", "["},
       {")", "]"},
       {" ", ""},
       {"\n", ""}}};
  std::string json;
  while (!rest.empty()) {
    // NumPy writes no commas.
    if (std::string_view("'\"[({").contains(rest.front()) && !json.empty() &&
        std::string_view("\"]}").contains(json.back())) {
      json += ',';
    }
    const auto* replacement = std::ranges::find_if(
        kReplacements, [&](const auto& entry) { return rest.starts_with(entry.first); });
    if (rest.front() == '\'' || rest.front() == '"') {
      AppendJsonString(rest, json);
    } else if (replacement != kReplacements.end()) {
      json += replacement->second;
      rest.remove_prefix(replacement->first.size());
    } else {
      json += rest.front();
      rest.remove_prefix(1);
    }
  }
  return json;
}

}  // namespace

std::optional<Cell> ParseListLiteral(std::string_view text) {
  text = TrimWhitespace(text);
  if (text == "[]") return Cell();
  if (!text.starts_with('[') || !text.ends_with(']') ||
      !std::string_view("'\"[({").contains(TrimWhitespace(text.substr(1)).front())) {
    return std::nullopt;
  }
  try {
    return ParseJsonVerbatim("{\"item\":" + ConvertToJson(text) + '}').children;
  } catch (const base::InputError&) {
    return std::nullopt;
  }
}

}  // namespace wsdist::data
