#include "pos/tagger/evaluation.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <vector>

#include "pos/tagger/tagger.h"

namespace wsdist::pos {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMaxPrintedConfusions = 10;
constexpr size_t kMaxPrintedWords = 20;
constexpr size_t kMaxJsonWords = 100;

Json ComputePercentage(int64_t count, int64_t total) {
  return total == 0 ? Json()
                    : Json(100.0 * static_cast<double>(count) / static_cast<double>(total));
}

struct TaggingError {
  std::string_view word;
  int gold;
  int predicted;
  int64_t error_count;
};

Json RankErrors(std::vector<TaggingError> tagging_errors, size_t max_count) {
  std::ranges::stable_sort(tagging_errors, std::greater(), &TaggingError::error_count);
  tagging_errors.resize(std::min(tagging_errors.size(), max_count));
  Json list = Json::array();
  for (const auto& [word, gold, predicted, error_count] : tagging_errors) {
    Json& item = list.emplace_back();
    if (!word.empty()) item["word"] = word;
    item["gold"] = kTagNames[gold];
    item["predicted"] = kTagNames[predicted];
    item["errors"] = error_count;
  }
  return list;
}

Json SummarizeEvaluation(const EvaluationCounts& evaluation) {
  std::vector<TaggingError> confusions;
  for (int gold = 0; gold < kTagCount; ++gold) {
    for (int predicted = 0; predicted < kTagCount; ++predicted) {
      const int64_t count = evaluation.confusion_matrix[gold][predicted];
      if (gold != predicted && count > 0) confusions.push_back({"", gold, predicted, count});
    }
  }
  std::vector<TaggingError> words;
  for (const auto& [word, confusion_counts] : evaluation.errors_by_word) {
    const auto [gold, predicted] =
        std::ranges::max_element(confusion_counts, {}, [](const auto& confusion) {
          return confusion.second;
        })->first;
    words.push_back({word, gold, predicted, 0});
    for (const auto& [confusion, count] : confusion_counts) words.back().error_count += count;
  }
  return {{"error_rate", ComputePercentage(evaluation.error_count, evaluation.token_count)},
          {"tokens", evaluation.token_count},
          {"errors", evaluation.error_count},
          {"unknown_tokens", evaluation.unknown_count},
          {"unknown_error_rate",
           ComputePercentage(evaluation.unknown_error_count, evaluation.unknown_count)},
          {"constrained_tokens", evaluation.constrained_count},
          {"constraint_precision",
           ComputePercentage(evaluation.constrained_count - evaluation.gold_excluded_count,
                             evaluation.constrained_count)},
          {"confusions", RankErrors(confusions, confusions.size())},
          {"worst_words", RankErrors(words, kMaxJsonWords)}};
}

std::string FormatErrorTable(std::string_view title, const Json& list, size_t max_count) {
  if (list.empty()) return "";
  std::string text = std::format("\n{}\n  errors  gold  predicted\n", title);
  for (size_t row = 0; row < std::min(list.size(), max_count); ++row) {
    const Json& item = list[row];
    text += std::format("{:8}  {:6}{:11}{}", item["errors"].get<int64_t>(), item.value("gold", ""),
                        item.value("predicted", ""), item.value("word", ""));
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace

EvaluationCounts EvaluateTagger(const TaggerModel& model, const Corpus& gold) {
  EvaluationCounts evaluation;
  Corpus tagged = gold;
  TagCorpus(model, tagged);
  for (size_t token = 0; token < gold.words.size(); ++token) {
    const NormalizedWord normalized = NormalizeWord(gold.vocabulary[gold.words[token]]);
    const LexiconEntry& entry = model.lexicon.Find(normalized.key);
    const TagSet allowed = GetAllowedTags(normalized, entry);
    const Tag gold_tag = GetFirstTag(gold.labels[token]);
    const Tag predicted_tag = GetFirstTag(tagged.labels[token]);
    ++evaluation.token_count;
    ++evaluation.confusion_matrix[gold_tag][predicted_tag];
    if (entry.count == 0) ++evaluation.unknown_count;
    if (allowed != kAnyTag) ++evaluation.constrained_count;
    if (!ContainsTag(allowed, gold_tag)) ++evaluation.gold_excluded_count;
    if (predicted_tag == gold_tag) continue;
    ++evaluation.error_count;
    if (entry.count == 0) ++evaluation.unknown_error_count;
    ++evaluation.errors_by_word[normalized.key][{gold_tag, predicted_tag}];
  }
  return evaluation;
}

std::string FormatEvaluation(const EvaluationCounts& evaluation, bool as_json) {
  const Json summary = SummarizeEvaluation(evaluation);
  if (as_json) return summary.dump() + '\n';
  const auto format_line = [&](std::string_view name, const char* key, int64_t tokens) {
    if (tokens == 0) return std::string();
    return std::format("{:32}{:6.2f}% of {} tokens\n", name, summary[key].get<double>(), tokens);
  };
  return format_line("Error rate", "error_rate", evaluation.token_count) +
         format_line("Error rate on unknown words", "unknown_error_rate",
                     evaluation.unknown_count) +
         format_line("Precision of type constraints", "constraint_precision",
                     evaluation.constrained_count) +
         FormatErrorTable("Most frequent confusions", summary["confusions"],
                          kMaxPrintedConfusions) +
         FormatErrorTable("Words with the most errors, and each one's most frequent confusion",
                          summary["worst_words"], kMaxPrintedWords);
}

}  // namespace wsdist::pos
