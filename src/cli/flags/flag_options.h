#pragma once

#include "eval/scores.h"
#include "nn/runtime/compute_options.h"

namespace wsdist::cli {

// Each field comes from the flag of the same name.
data::ReadOptions GetReadOptions();
nn::ComputeOptions GetComputeOptions();
// Reads --test, with --paraphrases and --pool_by.
eval::TestSet LoadTestSetFromFlags(const data::ReadOptions& options);

}  // namespace wsdist::cli
