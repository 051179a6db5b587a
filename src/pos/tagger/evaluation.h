#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "pos/io/corpus.h"
#include "pos/tagger/model.h"

namespace wsdist::pos {

// Counts of tokens.
struct EvaluationCounts {
  // [gold, predicted]
  using ConfusionMatrix = std::array<std::array<int64_t, kTagCount>, kTagCount>;

  int64_t token_count = 0;
  int64_t error_count = 0;
  int64_t unknown_count = 0;  // Words that did not occur in training.
  int64_t unknown_error_count = 0;
  int64_t constrained_count = 0;    // Words with a type constraint.
  int64_t gold_excluded_count = 0;  // Words whose constraint lacks the gold tag.
  ConfusionMatrix confusion_matrix{};
  // By normalized key.
  std::map<std::string, std::map<std::pair<Tag, Tag>, int64_t>> errors_by_word;
};

// `gold` has one tag for each word.
EvaluationCounts EvaluateTagger(const TaggerModel& model, const Corpus& gold);
std::string FormatEvaluation(const EvaluationCounts& evaluation, bool as_json);

}  // namespace wsdist::pos
