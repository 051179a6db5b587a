#pragma once

#include "eval/metric_tokenizers.h"
#include "eval/ngrams.h"

// docs/metrics.md gives the formulas. Every corpus has a segment, and every segment a reference.
namespace wsdist::eval {

inline constexpr NgramIndexOptions kBleuNistIndexOptions = {TokenizeMteval, 5, true};
double ComputeBleu(const NgramCorpus& corpus);  // 0 to 1
double ComputeNist(const NgramCorpus& corpus);

inline constexpr NgramIndexOptions kRougeCiderIndexOptions = {TokenizeTreebank, 4, false};
double ComputeRougeL(const NgramCorpus& corpus);
double ComputeCider(const NgramCorpus& corpus);

}  // namespace wsdist::eval
