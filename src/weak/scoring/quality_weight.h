#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "base/json_fields.h"
#include "run/pair_scores.h"
#include "run/pipeline_config.h"

namespace wsdist::weak {

// Maps a pair's scores to a weight from 0 to 1, relative to a corpus.
struct WeightNormalizer {
  static WeightNormalizer Fit(run::WeightKind kind, std::span<const run::PairScores> corpus);
  float operator()(const run::PairScores& scores) const;

  run::WeightKind kind = run::WeightKind::kNone;
  // Evenly spaced quantiles, for kDmi.
  std::vector<float> text_to_mr;
  std::vector<float> mr_to_text;
  // The range of |mr_to_text - text_to_mr|, for kLiteral.
  float min_gap = 0;
  float max_gap = 0;
};
WSDIST_DEFINE_JSON_FIELDS(WeightNormalizer, base::JsonField{"kind", &WeightNormalizer::kind},
                          base::JsonField{"text_to_mr", &WeightNormalizer::text_to_mr},
                          base::JsonField{"mr_to_text", &WeightNormalizer::mr_to_text},
                          base::JsonField{"least_gap", &WeightNormalizer::min_gap},
                          base::JsonField{"most_gap", &WeightNormalizer::max_gap})

}  // namespace wsdist::weak
