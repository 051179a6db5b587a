// The syntax `{"slot": "value", "node": {"slot": ["value", "value"]}}`.

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

using Json = nlohmann::json;

// Events keep what a document would lose: the order of keys, repeated keys, and the 0 of 4.50.
class NodeBuilder : public nlohmann::json_sax<Json> {
 public:
  explicit NodeBuilder(bool is_verbatim) : is_verbatim_(is_verbatim) {}

  MrNode Finish() { return std::move(root_); }

  bool null() override { return true; }
  bool boolean(bool value) override { return AddScalar(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return AddScalar(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return AddScalar(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return AddScalar(text); }
  bool string(std::string& text) override {
    RejectNul(text);
    return AddScalar(is_verbatim_ ? text : CleanText(text));
  }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(size_t /*size*/) override {
    return PushLevel({levels_.empty() ? &root_ : &AddChild(), ""});
  }
  bool start_array(size_t /*size*/) override {
    if (levels_.empty()) return PushLevel({&root_, "", true});
    if (levels_.back().is_array) return PushLevel({&AddChild(), "", true});
    return PushLevel({levels_.back().node, levels_.back().key, true});
  }
  bool key(std::string& name) override {
    RejectNul(name);
    levels_.back().key = CleanText(name);
    return true;
  }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    levels_.pop_back();
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw base::InputError(std::format("this is not valid JSON at byte {}", position));
  }

 private:
  struct Level {
    MrNode* node;
    std::string key;
    bool is_array = false;
  };

  static void RejectNul(const std::string& text) {
    if (text.contains('\0')) throw base::InputError("a JSON string contains NUL");
  }

  bool PushLevel(Level level) {
    // Each level of an MR may be an object in an array, and a row may hold the MR.
    if (levels_.size() > 2 * kMaxMrDepth + 2) {
      throw base::InputError(std::format("more than {} levels", kMaxMrDepth));
    }
    levels_.push_back(std::move(level));
    return true;
  }

  MrNode& AddChild() {
    // An array copies its key for each item, which must not multiply a file's size without bound.
    constexpr size_t kMaxKeyBytes = size_t{1} << 24U;
    key_bytes_ += levels_.back().key.size();
    if (key_bytes_ > kMaxKeyBytes)
      throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
    return levels_.back().node->children.emplace_back(levels_.back().key);
  }

  bool AddScalar(std::string value) {
    if (levels_.empty()) {
      root_.value = std::move(value);
    } else if (const Level& level = levels_.back(); !level.is_array && level.key.empty() &&
                                                    !level.node->label.empty() &&
                                                    level.node->value.empty()) {
      level.node->value = std::move(value);
    } else {
      AddChild().value = std::move(value);
    }
    return true;
  }

  bool is_verbatim_;
  MrNode root_;
  std::vector<Level> levels_;
  size_t key_bytes_ = 0;
};

MrNode BuildNodes(std::string_view text, bool is_verbatim) {
  NodeBuilder builder(is_verbatim);
  Json::sax_parse(text, &builder);
  return builder.Finish();
}

size_t CountNodes(const std::vector<MrNode>& nodes, size_t depth) {
  size_t count = nodes.size();
  for (const MrNode& node : nodes) {
    if (depth == kMaxMrDepth)
      throw base::InputError(std::format("more than {} levels", kMaxMrDepth));
    if (node.label.empty())
      throw base::InputError("a key of the MR is empty, or an array contains an array");
    count += CountNodes(node.children, depth + 1);
  }
  return count;
}

std::string QuoteJsonString(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Neighbors with one label share an array. A label that comes back later is a key again.
void AppendObject(const std::string& value, const std::vector<MrNode>& nodes, std::string& text) {
  text += '{';
  if (!value.empty()) text += "\"\": " + QuoteJsonString(value) + ", ";
  for (size_t index = 0; index < nodes.size(); ++index) {
    const MrNode& node = nodes[index];
    const bool first = index == 0 || nodes[index - 1].label != node.label;
    const bool last = index + 1 == nodes.size() || nodes[index + 1].label != node.label;
    if (index > 0) text += ", ";
    if (first) text += QuoteJsonString(node.label) + (last ? ": " : ": [");
    if (node.children.empty()) {
      text += QuoteJsonString(node.value);
    } else {
      AppendObject(node.value, node.children, text);
    }
    if (last && !first) text += ']';
  }
  text += '}';
}

}  // namespace

std::string CleanText(std::string_view text) {
  std::string collapsed = CollapseWhitespace(text);
  if (IsAscii(collapsed)) return collapsed;
  return NormalizeNfc(collapsed);
}

MrNode ParseJson(std::string_view text) { return BuildNodes(text, false); }

MrNode ParseJsonVerbatim(std::string_view text) { return BuildNodes(text, true); }

void CheckMrLimits(const Mr& mr) {
  if (CountNodes(mr.roots, 0) > kMaxMrNodes)
    throw base::InputError(std::format("more than {} slots", kMaxMrNodes));
}

Mr ConvertJsonToMr(MrNode object) {
  Mr mr{std::move(object.children), MrSyntax::kJson};
  CheckMrLimits(mr);
  return mr;
}

std::string FormatJson(const Mr& mr) {
  std::string text;
  AppendObject("", mr.roots, text);
  return text;
}

}  // namespace wsdist::data
