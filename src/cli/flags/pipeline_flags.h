#pragma once

#include "cli/flags/arguments.h"
#include "run/experiment_grid.h"

namespace wsdist::cli {

// Returns the settings that the flags set or forget, as SavedSettings::ApplyOverrides takes them.
// With --input and no other file, the flags for reading files belong to --input, and are omitted.
nlohmann::json GetConfigOverrides(const Invocation& invocation);
// Returns the flags among run::kFileOptionNames that are set.
nlohmann::json GetFileOptions();
// From --systems, --budgets and --seeds.
run::ExperimentGrid GetExperimentGrid();

}  // namespace wsdist::cli
