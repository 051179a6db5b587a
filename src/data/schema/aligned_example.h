#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/schema/schema.h"
#include "data/text/mentions.h"
#include "data/text/word_tokenizer.h"

namespace wsdist::data {

// Precedes words[word_index].
struct SpanBoundary {
  int32_t word_index = 0;
  int32_t slot = -1;        // -1 closes the last open one.
  int32_t node_index = -1;  // -1 also for a span that stands for no node.
};

// An MR and its text, in a schema's terms and in a form that can still be augmented. Either may
// be empty. The words are those of the plain text, with real values.
struct AlignedExample {
  std::vector<ResolvedNode> nodes;
  std::vector<Word> words = {};
  std::vector<SpanBoundary> span_boundaries = {};
  std::vector<bool> masked = {};  // Empty, or by word: it is encoded as unknown.
  // Empty, or by node: the value that the words around it were written for.
  std::vector<std::string> original_values = {};
};

// Matches the text's brackets to the MR's nodes as well as it can, and drops those that match
// none. Fills in the values for placeholders: a word that is a node's label, such as __ARG_CITY__,
// or a span with a wildcard, such as <number>. `replaced` gets what stood there, by node.
AlignedExample BuildAlignedExample(const Schema& schema, const Mr& mr, std::string_view text,
                                   std::vector<std::string>* replaced = nullptr);

// Where the text copies its values. With span annotations, a value counts only in its own span.
std::vector<Mention> FindValueMentions(const Schema& schema, const AlignedExample& example,
                                       const std::vector<std::string>& normalized_words);

// Calls on_word(index), on_copy(mention) or on_boundary(boundary) for each part of the text, in
// order.
template <typename OnWord, typename OnCopy, typename OnBoundary>
void VisitTokens(const AlignedExample& example, const std::vector<Mention>& copies,
                 const OnWord& on_word, const OnCopy& on_copy, const OnBoundary& on_boundary) {
  auto copy = copies.begin();
  auto boundary = example.span_boundaries.begin();
  for (int32_t word = 0;;) {
    while (boundary != example.span_boundaries.end() && boundary->word_index <= word)
      on_boundary(*boundary++);
    if (word == std::ssize(example.words)) return;
    if (copy != copies.end() && copy->begin == word) {
      on_copy(*copy);
      word = copy++->end;
    } else {
      on_word(word++);
    }
  }
}

// A word such as <number>.
bool IsWildcard(std::string_view word);

enum class TextFormat : uint8_t {
  kPlain,
  kSpanAnnotated,
  kReference,  // As the labeled texts are: with their brackets and placeholders, if any.
};
std::string FormatText(const Schema& schema, const AlignedExample& example, TextFormat format);

}  // namespace wsdist::data
