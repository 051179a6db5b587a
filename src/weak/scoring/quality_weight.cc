#include "weak/scoring/quality_weight.h"

#include <algorithm>
#include <cmath>

namespace wsdist::weak {
namespace {

std::vector<float> ComputeQuantiles(std::span<const run::PairScores> corpus,
                                    float run::PairScores::* measure) {
  constexpr size_t kQuantileCount = 1000;
  std::vector<float> values;
  values.reserve(corpus.size());
  for (const run::PairScores& scores : corpus) values.push_back(scores.*measure);
  std::ranges::sort(values);
  std::vector<float> quantiles(kQuantileCount);
  for (size_t i = 0; i < kQuantileCount; ++i)
    quantiles[i] = values[i * values.size() / kQuantileCount];
  return quantiles;
}

// In (0, 1].
float ComputeQuantileRank(const std::vector<float>& quantiles, float value) {
  return static_cast<float>(std::ranges::upper_bound(quantiles, value) - quantiles.begin() + 1) /
         static_cast<float>(quantiles.size() + 1);
}

float ComputeGap(const run::PairScores& scores) {
  return std::abs(scores.mr_to_text - scores.text_to_mr);
}

}  // namespace

WeightNormalizer WeightNormalizer::Fit(run::WeightKind kind,
                                       std::span<const run::PairScores> corpus) {
  const auto [smallest, largest] = std::ranges::minmax(corpus, {}, ComputeGap);
  return {kind, ComputeQuantiles(corpus, &run::PairScores::text_to_mr),
          ComputeQuantiles(corpus, &run::PairScores::mr_to_text), ComputeGap(smallest),
          ComputeGap(largest)};
}

float WeightNormalizer::operator()(const run::PairScores& scores) const {
  if (kind == run::WeightKind::kDmi) {
    const float nlu_rank = ComputeQuantileRank(text_to_mr, scores.text_to_mr);
    return std::cbrt(nlu_rank * nlu_rank * ComputeQuantileRank(mr_to_text, scores.mr_to_text)) *
           scores.f_score * scores.f_score;
  }
  if (kind == run::WeightKind::kNone || min_gap == max_gap) return 1;
  // 1 - minmax(exp(gap)), with exp(max_gap) divided out so that nothing overflows.
  return std::expm1(std::clamp(ComputeGap(scores), min_gap, max_gap) - max_gap) /
         std::expm1(min_gap - max_gap);
}

}  // namespace wsdist::weak
