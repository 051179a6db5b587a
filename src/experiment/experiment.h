#pragma once

#include "pipeline/pipeline_context.h"
#include "run/experiment_grid.h"

namespace wsdist::experiment {

// Collective. Each run has a directory inside `options.run_dir`, and all ranks work on one run at a
// time. The runs share a store, so a stage is computed once. Each finished run is appended to
// results.jsonl.
//
// `paper_split` splits the labeled file's rows at random: 75% for training, 12.5% for a dev file
// that no run uses, and 12.5% for the test.
std::vector<run::RunResult> RunExperiment(dist::World& world, pipeline::PipelineOptions options,
                                          const nn::ComputeOptions& compute_options,
                                          const run::ExperimentGrid& grid, bool paper_split);

}  // namespace wsdist::experiment
