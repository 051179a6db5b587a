#include "eval/output_normalization.h"

#include <algorithm>
#include <format>
#include <map>
#include <utility>

#include "base/error.h"
#include "data/mr/mr_nodes.h"
#include "data/mr/span_markup.h"
#include "data/text/match_key.h"
#include "data/text/unicode.h"

namespace wsdist::eval {
namespace {

// The distinct values of each label that can be a placeholder.
std::map<std::string, std::vector<std::string>> GetPlaceholderValues(const data::Mr& mr) {
  std::map<std::string, std::vector<std::string>> values;
  data::ForEachNode(mr.roots, [&](const data::MrNode& node) {
    if (!node.label.starts_with('_') || !node.label.ends_with('_')) return;
    if (node.value.empty() || node.value == node.label) return;
    std::vector<std::string>& known = values[node.label];
    if (!std::ranges::contains(known, node.value)) known.push_back(node.value);
  });
  return values;
}

// Such as <number>.
std::string_view FindFirstWildcard(std::string_view text) {
  const size_t open = text.find('<');
  const size_t close = text.find_first_of(" >", open);
  if (close == std::string::npos || text[close] != '>') return "";
  return text.substr(open, close + 1 - open);
}

void FillExactly(const data::Mr& mr, size_t index, std::string& output) {
  for (const auto& [label, values] : GetPlaceholderValues(mr)) {
    if (values.size() == 1 || !output.contains(label)) continue;
    throw base::InputError(std::format(
        "the outputs have placeholders and the references have real values, and {} in output {} "
        "could be {} or {}; give outputs with their values filled in",
        label, index + 1, data::QuoteForMessage(values[0]), data::QuoteForMessage(values[1])));
  }
  if (const std::string_view wildcard = FindFirstWildcard(output); !wildcard.empty()) {
    throw base::InputError(std::format(
        "the outputs have placeholders and the references have real values, and no value is known "
        "for {} in output {}; give outputs with their values filled in",
        wildcard, index + 1));
  }
  output = FillPlaceholders(mr, output);
}

struct PlaceholderCounts {
  int64_t in_references = 0;
  int64_t in_outputs = 0;
  int64_t as_values = 0;  // In outputs whose MRs have the placeholder for a value.
  int64_t filled = 0;     // An output has the value where its reference has the placeholder.
  std::string example;

  void Add(const data::Mr& mr, const std::vector<std::string>& references,
           const std::string& output) {
    data::ForEachNode(mr.roots, [&](const data::MrNode& node) {
      if (node.value == node.label && output.contains(node.label)) ++as_values;
    });
    for (const auto& placeholder : GetPlaceholderValues(mr)) {
      const std::string& label = placeholder.first;
      const auto& values = placeholder.second;
      in_outputs += output.contains(label) ? 1 : 0;
      const auto has_label = [&](const std::string& text) { return text.contains(label); };
      if (std::ranges::none_of(references, has_label)) continue;
      ++in_references;
      if (output.contains(label) ||
          !data::MakeMatchKey(output).contains(data::MakeMatchKey(values.front())))
        continue;
      if (++filled == 1)
        example = std::format("{} for {}", data::QuoteForMessage(values.front()), label);
    }
  }
};

}  // namespace

bool HasSpanAnnotatedReferences(const TestSet& test) {
  size_t annotated_count = 0;
  size_t plain_count = 0;
  for (size_t index = 0; index < test.mrs.size(); ++index) {
    if (data::HasSpanAnnotations(test.mrs[index], test.references[index].front())) {
      ++annotated_count;
    } else if (!data::IsIntentOnly(test.mrs[index])) {
      ++plain_count;
    }
  }
  return annotated_count > plain_count;
}

std::string FillPlaceholders(const data::Mr& mr, std::string_view text) {
  std::string filled(text);
  if (!text.contains("_")) return filled;
  for (const auto& [label, values] : GetPlaceholderValues(mr)) {
    size_t occurrence = 0;
    for (size_t index = filled.find(label); index != std::string::npos;
         index = filled.find(label, index)) {
      const std::string& value = values[occurrence++ % values.size()];
      filled.replace(index, label.size(), value);
      index += value.size();
    }
  }
  return filled;
}

void MatchPlaceholders(const TestSet& test, std::vector<std::string>& outputs) {
  PlaceholderCounts counts;
  for (size_t index = 0; index < outputs.size(); ++index) {
    counts.Add(test.mrs[index], test.references[index], outputs[index]);
  }
  // Filling loses which words were placeholders, so it cannot be undone.
  if (counts.filled > counts.in_outputs + counts.as_values) {
    throw base::InputError(std::format(
        "the references have placeholders and the outputs have real values, such as {}; give "
        "outputs that keep the placeholders, or score the model with --model",
        counts.example));
  }
  if (counts.in_references > 0 || counts.in_outputs == 0) return;
  for (size_t index = 0; index < outputs.size(); ++index)
    FillExactly(test.mrs[index], index, outputs[index]);
}

}  // namespace wsdist::eval
