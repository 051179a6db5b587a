#include "models/student/ngram_prior.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/error.h"
#include "store/artifact.h"

namespace wsdist::models {
namespace {

constexpr const char* kNgramsPath = "phrasebook/phrases";
constexpr const char* kBaselineScorePath = "phrasebook/par";
constexpr const char* kScoresPath = "phrasebook/usualness";

// A slot index and a value index, which is -1 for a copied value.
using SlotValue = std::pair<int32_t, int32_t>;

std::set<SlotValue> CollectSlotValues(const data::Schema& schema,
                                      const data::AlignedExample& example) {
  std::set<SlotValue> slot_values;
  for (const data::ResolvedNode& node : example.nodes)
    slot_values.emplace(node.slot, schema.MustCopy(node) ? -1 : node.value);
  return slot_values;
}

}  // namespace

int64_t FindRepeatedNgramLength(std::span<const int32_t> prefix, int32_t token_id) {
  int64_t max_length = 0;
  for (auto position = prefix.rbegin(); position != prefix.rend(); ++position) {
    if (*position != token_id) continue;
    const auto mismatch = std::mismatch(position + 1, prefix.rend(), prefix.rbegin()).first;
    max_length = std::max(max_length, mismatch - position);
  }
  return max_length;
}

NgramPrior::NgramPrior(const StudentVocabulary& vocabulary,
                       std::span<const data::AlignedExample> labeled) {
  constexpr float kSmoothingCount = 10;  // Discounts slot-value pairs that occur in few texts.
  constexpr float kReferencesPerMr = 8;
  struct Counts {
    float text_count = 0;
    boost::unordered_flat_map<Ngram, float> ngrams;
  };
  std::map<SlotValue, Counts> counts_by_slot_value;
  std::vector<std::vector<int32_t>> texts;
  for (const data::AlignedExample& example : labeled) {
    const std::set<Ngram> ngrams =
        ExtractNgrams(texts.emplace_back(vocabulary.EncodeExample(example).text_token_ids));
    for (const SlotValue& slot_value : CollectSlotValues(vocabulary.schema(), example)) {
      Counts& counts = counts_by_slot_value[slot_value];
      ++counts.text_count;
      for (const Ngram& ngram : ngrams) ++counts.ngrams[ngram];
    }
  }
  // An n-gram's score uses its highest relative frequency over all slot-value pairs. One occurrence
  // is subtracted (leave-one-out), so that labeled texts score like unseen texts.
  for (const Counts& counts : std::views::values(counts_by_slot_value)) {
    for (const auto& [ngram, count] : counts.ngrams) {
      if (count == 1) continue;
      const float frequency = (count - 1) / (counts.text_count + kSmoothingCount);
      float& score = ngram_scores_[ngram];
      score = std::max(score, 1 - std::pow(1 - frequency, kReferencesPerMr));
    }
  }
  double sum = 0;
  double token_count = 0;
  for (const std::span<const int32_t> text : texts) {
    for (size_t i = 0; i < text.size(); ++i, ++token_count)
      sum += ComputeNgramScore(text.first(i), text[i]);
  }
  baseline_score_ = static_cast<float>(sum / std::max(token_count, 1.0));
}

std::set<NgramPrior::Ngram> NgramPrior::ExtractNgrams(std::span<const int32_t> text) {
  std::set<Ngram> ngrams;
  for (int64_t last = 0; last < std::ssize(text); ++last) {
    Ngram ngram = kEmptyNgram;
    for (int64_t offset = 0; offset < std::min(kMaxOrder, last + 1); ++offset) {
      ngram[offset] = text[last - offset];
      ngrams.insert(ngram);
    }
  }
  return ngrams;
}

NgramPrior::NgramPrior(const store::ArtifactReader& file)
    : baseline_score_(file.ReadJson(kBaselineScorePath)) {
  const std::vector<int32_t> token_ids = file.Read<int32_t>(kNgramsPath);
  const std::vector<float> scores = file.Read<float>(kScoresPath);
  if (token_ids.size() != kMaxOrder * scores.size())
    throw base::InputError(
        "the stored n-gram prior is corrupt: its n-gram and score counts differ");
  ngram_scores_.reserve(scores.size());
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    Ngram ngram;
    std::copy_n(token_ids.begin() + i * kMaxOrder, kMaxOrder, ngram.begin());
    ngram_scores_[ngram] = scores[i];
  }
}

void NgramPrior::Write(store::ArtifactWriter& file) const {
  std::vector<int32_t> token_ids;
  std::vector<float> scores;
  for (const auto& [ngram, value] : std::map(ngram_scores_.begin(), ngram_scores_.end())) {
    token_ids.insert(token_ids.end(), ngram.begin(), ngram.end());
    scores.push_back(value);
  }
  file.Write<int32_t>(kNgramsPath, token_ids, std::array{std::ssize(scores), kMaxOrder});
  file.Write<float>(kScoresPath, scores);
  file.WriteJson(kBaselineScorePath, baseline_score_);
}

float NgramPrior::ComputeNgramScore(std::span<const int32_t> prefix, int32_t token_id) const {
  const int64_t max_length = std::min(kMaxOrder, std::ssize(prefix) + 1);
  const int64_t repeated_length = FindRepeatedNgramLength(prefix, token_id);
  Ngram ngram = kEmptyNgram;
  float sum = 0;
  for (int64_t offset = 0; offset < max_length; ++offset) {
    ngram[offset] = offset == 0 ? token_id : prefix.end()[-offset];
    const auto entry = ngram_scores_.find(ngram);
    if (entry == ngram_scores_.end()) break;
    if (offset >= repeated_length) sum += entry->second;
  }
  return sum / static_cast<float>(max_length);
}

float NgramPrior::ComputeTokenBonus(std::span<const int32_t> prefix, int32_t token_id) const {
  // A larger scale adds little BLEU, and causes contradictory texts.
  constexpr float kBonusScale = 3;
  constexpr float kBaselineScale = 1.2F;  // Prevents adding words only for their bonus.
  return kBonusScale * (ComputeNgramScore(prefix, token_id) - kBaselineScale * baseline_score_);
}

}  // namespace wsdist::models
