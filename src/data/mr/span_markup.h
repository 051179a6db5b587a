#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/mr/mr.h"

// Texts whose spans have the labels of their MR's nodes: "[inform it is [sky clear ] ]".
namespace wsdist::data {

struct MarkupToken {
  enum class Kind : uint8_t { kOpen, kClose, kWords };
  Kind kind;
  std::string_view text;  // A label, nothing, or all the words between two brackets.
};

// `text` has collapsed whitespace. An opening bracket starts a word, and a closing one is a word.
std::vector<MarkupToken> TokenizeSpanMarkup(std::string_view text);

// Returns whether a span of `text` has the label of a node.
bool HasSpanAnnotations(const Mr& mr, std::string_view text);

// Returns the words of `text`.
std::string RemoveSpanAnnotations(std::string_view text);

// Returns whether `mr` is an intent without slots. Its text has no span even in an annotated file.
bool IsIntentOnly(const Mr& mr);

}  // namespace wsdist::data
