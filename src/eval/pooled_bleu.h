#pragma once

#include "eval/scores.h"

namespace wsdist::eval {

// From 0 to 100: the mean over the test's rows of unsmoothed sentence BLEU. A row's references are
// those of all rows with the same slots and, for the slots that `test.pool_by` names, the same
// values.
double ComputePooledSentenceBleu(const TestSet& test, const std::vector<std::string>& outputs);

}  // namespace wsdist::eval
