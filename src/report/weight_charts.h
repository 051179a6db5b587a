#pragma once

#include <string>
#include <vector>

#include "report/chart.h"
#include "run/artifacts.h"
#include "run/pair_scores.h"

namespace wsdist::report {

// The paper's Figure 5. `kind` is a value of --weight other than "none".
Chart BuildInformationChart(const std::string& kind, const std::vector<run::PairScores>& labeled,
                            const std::vector<run::PairScores>& weak,
                            const run::AnnotationWeights& annotation_weights);

Chart BuildWeightHistogram(const run::AnnotationWeights& annotation_weights);
Chart BuildFScoreHistogram(const std::vector<run::PairScores>& weak,
                           const run::AnnotationWeights& annotation_weights, double threshold);

}  // namespace wsdist::report
