#include "weak/augmentation/value_substitution.h"

#include <algorithm>

#include "data/text/unicode.h"
#include "weak/augmentation/value_synthesis.h"

namespace wsdist::weak {
namespace {

// Returns `value` with the change of case that `written` applies to `original`.
std::string MatchLetterCase(const std::string& value, const std::string& original,
                            const data::Word& written, bool open) {
  if (original.starts_with(written.text)) return value;
  if (data::Capitalize(original).starts_with(written.text)) return data::Capitalize(value);
  return open ? value : data::ToLowercase(value);
}

// Changes the values of `substituted`, and returns for each node whether to mask it.
std::vector<bool> SampleNewValues(const data::Schema& schema,
                                  const std::vector<data::Mention>& copies,
                                  const data::AlignedExample& example,
                                  const SubstitutionProbabilities& probabilities,
                                  base::Random& random,
                                  std::vector<data::ResolvedNode>& substituted) {
  std::vector<bool> masked(substituted.size());
  std::vector<bool> done(substituted.size());
  for (const data::Mention& copy : copies) {
    if (done[copy.node_index]) continue;
    const data::ResolvedNode& old = example.nodes[copy.node_index];
    const data::Slot& slot = schema[old.slot];
    data::ResolvedNode next = old;
    if (slot.is_open_vocabulary && random.Bernoulli(probabilities.synthesize)) {
      next = {old.slot, -1, SynthesizeValue(slot, example.words, random)};
    } else if (random.Bernoulli(slot.is_open_vocabulary ? probabilities.substitute_open
                                                        : probabilities.substitute_categorical)) {
      next = schema.MakeNode(old.slot, static_cast<int32_t>(random.UniformInt(slot.values.size())));
    }
    // Where two slots have one value, only span annotations tell their mentions apart.
    const bool ambiguous = example.span_boundaries.empty() &&
                           std::ranges::any_of(example.nodes, [&](const data::ResolvedNode& other) {
                             return other.slot != old.slot && other.text == old.text;
                           });
    // A number does not fit in "a short walk".
    const bool changes_type = !slot.is_open_vocabulary && example.span_boundaries.empty() &&
                              data::ContainsDigit(next.text) != data::ContainsDigit(old.text);
    if (ambiguous || changes_type || !schema.CanCopy(next) ||
        std::ranges::contains(substituted, next.text, &data::ResolvedNode::text))
      next = old;
    const bool mask = slot.is_open_vocabulary && random.Bernoulli(probabilities.mask_value);
    for (size_t i = 0; i < substituted.size(); ++i) {
      if (example.nodes[i].slot != old.slot || example.nodes[i].text != old.text) continue;
      next.depth = substituted[i].depth;
      substituted[i] = next;
      masked[i] = mask;
      done[i] = true;
    }
  }
  return masked;
}

// Returns `example` with `nodes` as its nodes. `masked` is indexed by node.
data::AlignedExample RewriteText(const data::AlignedExample& example, const data::Schema& schema,
                                 const std::vector<data::Mention>& copies,
                                 std::vector<data::ResolvedNode> nodes,
                                 const std::vector<bool>& masked,
                                 const SubstitutionProbabilities& probabilities,
                                 base::Random& random) {
  data::AlignedExample substituted{std::move(nodes)};
  for (const data::ResolvedNode& node : example.nodes)
    substituted.original_values.push_back(node.text);
  const auto mask_added = [&](bool mask) {
    while (substituted.masked.size() < substituted.words.size())
      substituted.masked.push_back(mask || random.Bernoulli(probabilities.mask_word));
  };
  data::VisitTokens(
      example, copies,
      [&](int32_t word) {
        substituted.words.push_back(example.words[word]);
        // Otherwise the NLU head would parse any unknown capitalized word as a name.
        mask_added(data::GetWordShape(example.words[word].text) == data::WordShape::kCapitalized &&
                   random.Bernoulli(2 * probabilities.mask_value));
      },
      [&](const data::Mention& copy) {
        const data::ResolvedNode& node = substituted.nodes[copy.node_index];
        const std::string& original = substituted.original_values[copy.node_index];
        const auto first = example.words.begin() + copy.begin;
        if (node.text == original) {
          substituted.words.insert(substituted.words.end(), first,
                                   example.words.begin() + copy.end);
        } else {
          data::AppendWords(
              MatchLetterCase(node.text, original, *first, schema[node.slot].is_open_vocabulary),
              first->after_space, substituted.words);
        }
        mask_added(masked[copy.node_index]);
      },
      [&](const data::SpanBoundary& boundary) {
        substituted.span_boundaries.push_back(
            {static_cast<int32_t>(substituted.words.size()), boundary.slot, boundary.node_index});
      });
  return substituted;
}

}  // namespace

data::AlignedExample SubstituteValues(const data::AlignedExample& example,
                                      const data::Schema& schema,
                                      const SubstitutionProbabilities& probabilities,
                                      base::Random& random) {
  const std::vector<data::Mention> copies =
      data::FindValueMentions(schema, example, data::NormalizeWords(example.words));
  std::vector<data::ResolvedNode> nodes = example.nodes;
  const std::vector<bool> masked =
      SampleNewValues(schema, copies, example, probabilities, random, nodes);
  return RewriteText(example, schema, copies, std::move(nodes), masked, probabilities, random);
}

data::AlignedExample ReplaceValues(const data::AlignedExample& example, const data::Schema& schema,
                                   std::vector<data::ResolvedNode> nodes) {
  base::Random unused(0);
  return RewriteText(example, schema,
                     data::FindValueMentions(schema, example, data::NormalizeWords(example.words)),
                     std::move(nodes), std::vector<bool>(example.nodes.size()), {}, unused);
}

}  // namespace wsdist::weak
