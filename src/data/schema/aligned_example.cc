#include "data/schema/aligned_example.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "data/mr/span_markup.h"
#include "data/schema/span_alignment.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

std::vector<std::string_view> SplitAtSpaces(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(text, ' ')) words.emplace_back(word.begin(), word.end());
  return words;
}

// A bracket has spaces on both sides, whether or not the plain text has one there.
bool NeedsLeadingSpace(const std::string& word) {
  const char32_t code = DecodeFirstCharacter(word).code_point;
  if (IsLetter(code)) return SplitWords(word + word).size() == 1;
  return !std::u32string_view(U",.;:!?%)'’°。、，").contains(code);
}

class AlignedExampleBuilder {
 public:
  AlignedExampleBuilder(const Schema& schema, const Mr& mr, std::vector<std::string>* replaced)
      : schema_(&schema), example_{schema.ResolveMr(mr)}, replaced_(replaced) {
    if (replaced != nullptr) replaced->assign(example_.nodes.size(), "");
  }

  AlignedExample BuildFromPlainText(std::string_view text) && {
    if (!text.contains("__")) {
      example_.words = SplitWords(text);
    } else {
      AddWords(SplitWords(text), -1);
    }
    return std::move(example_);
  }

  AlignedExample BuildFromAnnotatedText(std::string_view text) && {
    const std::vector<MarkupToken> tokens = TokenizeSpanMarkup(text);
    const std::vector<int32_t> nodes = AlignSpans(*schema_, example_.nodes, tokens);
    std::vector<int32_t> open_nodes{-1};
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].kind == MarkupToken::Kind::kWords) {
        AddSpanWords(tokens[i].text, open_nodes.back());
      } else if (tokens[i].kind == MarkupToken::Kind::kOpen) {
        open_nodes.push_back(nodes[i]);
        if (nodes[i] >= 0) AddSpanBoundary(example_.nodes[nodes[i]].slot, nodes[i]);
      } else if (open_nodes.size() > 1) {
        if (open_nodes.back() >= 0) AddSpanBoundary(-1, -1);
        open_nodes.pop_back();
      }
    }
    for (const int32_t node : open_nodes) {
      if (node >= 0) AddSpanBoundary(-1, -1);
    }
    return std::move(example_);
  }

 private:
  void AddSpanBoundary(int32_t slot, int32_t node) {
    example_.span_boundaries.push_back({static_cast<int32_t>(example_.words.size()), slot, node});
  }

  void AddValue(int32_t node, bool after_space, std::string_view written) {
    AppendWords(example_.nodes[node].text, after_space, example_.words);
    if (replaced_ != nullptr) (*replaced_)[node] = written;
  }

  // A wildcard outside a value's span stands for nothing.
  void AddSpanWords(std::string_view text, int32_t span) {
    std::vector<Word> words;
    for (const std::string_view part : SplitAtSpaces(text)) {
      if (!IsWildcard(part)) {
        AppendWords(part, true, words);
      } else if (span >= 0 && !example_.nodes[span].text.empty()) {
        AddValue(span, true, text);
        return;
      }
    }
    if (words.empty()) return;
    words.front().after_space = example_.words.empty() || NeedsLeadingSpace(words.front().text);
    AddWords(std::move(words), span);
  }

  void AddWords(std::vector<Word> words, int32_t span) {
    for (Word& word : words) {
      const int32_t node = word.text.starts_with("__") ? FindPlaceholderNode(word.text, span) : -1;
      if (node >= 0 && example_.nodes[node].text != word.text) {
        AddValue(node, word.after_space, word.text);
      } else {
        example_.words.push_back(std::move(word));
      }
    }
  }

  // Outside a span of that label, the label's nodes are used in rotation.
  int32_t FindPlaceholderNode(const std::string& label, int32_t span) {
    const std::vector<ResolvedNode>& nodes = example_.nodes;
    const int32_t slot = schema_->FindSlot(label);
    if (span >= 0 && nodes[span].slot == slot) return span;
    const auto count = std::ranges::count(nodes, slot, &ResolvedNode::slot);
    if (count == 0) return -1;
    auto occurrence = std::ranges::count(filled_slots_, slot) % count;
    filled_slots_.push_back(slot);
    return static_cast<int32_t>(
        std::ranges::find_if(
            nodes, [&](const ResolvedNode& one) { return one.slot == slot && occurrence-- == 0; }) -
        nodes.begin());
  }

  const Schema* schema_;
  AlignedExample example_;
  std::vector<std::string>* replaced_;
  std::vector<int32_t> filled_slots_;
};

// The slot's placeholder stands for each run of words that the labeled texts don't retain.
std::string FormatAsPlaceholder(const Slot& slot, std::string_view value) {
  std::string text;
  for (const std::string_view word : SplitAtSpaces(value)) {
    const bool is_retained =
        std::ranges::binary_search(slot.placeholder_retained_words, ToLowercase(word));
    if (!is_retained && text.ends_with(slot.placeholder)) continue;
    text.append(text.empty() ? "" : " ").append(is_retained ? word : slot.placeholder);
  }
  return text;
}

}  // namespace

bool IsWildcard(std::string_view word) {
  return word.size() > 2 && word.front() == '<' && word.back() == '>';
}

AlignedExample BuildAlignedExample(const Schema& schema, const Mr& mr, std::string_view text,
                                   std::vector<std::string>* replaced) {
  AlignedExampleBuilder builder(schema, mr, replaced);
  return schema.properties().has_span_annotations ? std::move(builder).BuildFromAnnotatedText(text)
                                                  : std::move(builder).BuildFromPlainText(text);
}

std::vector<Mention> FindValueMentions(const Schema& schema, const AlignedExample& example,
                                       const std::vector<std::string>& normalized_words) {
  if (example.span_boundaries.empty()) {
    std::vector<std::string_view> values;
    values.reserve(example.nodes.size());
    for (const ResolvedNode& node : example.nodes) {
      values.push_back(schema.CanCopy(node) ? std::string_view(node.text) : "");
    }
    return FindMentions(normalized_words, values);
  }
  std::vector<Mention> copies;
  for (size_t i = 0; i + 1 < example.span_boundaries.size(); ++i) {
    const auto [begin, slot, node] = example.span_boundaries[i];
    if (node < 0 || !schema.CanCopy(example.nodes[node])) continue;
    const auto found =
        FindMentions(std::span(normalized_words)
                         .subspan(begin, example.span_boundaries[i + 1].word_index - begin),
                     {example.nodes[node].text});
    if (!found.empty()) copies.push_back({node, begin + found[0].begin, begin + found[0].end});
  }
  return copies;
}

std::string FormatText(const Schema& schema, const AlignedExample& example, TextFormat format) {
  if (format == TextFormat::kPlain) return JoinWords(example.words);
  std::vector<Mention> copies;
  if (format == TextFormat::kReference)
    copies = FindValueMentions(schema, example, NormalizeWords(example.words));
  std::erase_if(copies, [&](const Mention& copy) {
    return schema[example.nodes[copy.node_index].slot].placeholder.empty();
  });
  std::vector<Word> words;
  bool after_bracket = false;
  const auto add = [&](const std::string& text, int32_t word) {
    words.push_back({text, std::exchange(after_bracket, false) || example.words[word].after_space});
  };
  VisitTokens(
      example, copies, [&](int32_t word) { add(example.words[word].text, word); },
      [&](const Mention& copy) {
        const ResolvedNode& node = example.nodes[copy.node_index];
        add(FormatAsPlaceholder(schema[node.slot], node.text), copy.begin);
      },
      [&](const SpanBoundary& boundary) {
        words.push_back({boundary.slot < 0 ? "]" : "[" + schema[boundary.slot].name});
        after_bracket = true;
      });
  return JoinWords(words);
}

}  // namespace wsdist::data
