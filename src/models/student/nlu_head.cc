#include "models/student/nlu_head.h"

#include <limits>

namespace wsdist::models {

data::ResolvedNode DecodeValueSpan(const StudentVocabulary& vocabulary, int32_t slot,
                                   std::span<const data::Word> words, const float* start_logits,
                                   const float* end_logits) {
  // Uncertain pointers may select the ends of two different mentions, so each in-vocabulary word
  // inside the span is penalized.
  constexpr float kInVocabularyPenalty = 2;
  std::span<const data::Word> best_span;
  float best_score = std::numeric_limits<float>::lowest();
  float start_score = best_score;
  for (size_t last = 0, first = 0; last < words.size(); ++last) {
    if (start_logits[last] > start_score) {
      first = last;
      start_score = start_logits[last];
    } else if (first + 1 < last &&
               vocabulary.text_featurizer().words().Find(words[last - 1].text) >= 0) {
      start_score -= kInVocabularyPenalty;
    }
    if (start_score + end_logits[last] > best_score) {
      best_score = start_score + end_logits[last];
      best_span = words.subspan(first, last - first + 1);
    }
  }
  return vocabulary.text_featurizer().ResolveValue(slot, best_span);
}

}  // namespace wsdist::models
