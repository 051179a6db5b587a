#pragma once

#include <vector>

#include "report/page.h"
#include "run/experiment_grid.h"
#include "store/run_directory.h"

// Each section shows the stages that are up to date, including unfinished ones.
namespace wsdist::report {

struct ResultSections {
  Section scores{"Scores"};
  Section errors{"Errors by slot"};
  Section samples{"Sample outputs"};
};
ResultSections BuildResultSections(const store::RunManifest& manifest);
Section BuildTrainingSection(const store::RunManifest& manifest);
Section BuildWeightsSection(const store::RunManifest& manifest);
Section BuildStagesSection(const store::RunManifest& manifest);

std::vector<Section> BuildExperimentSections(const std::vector<run::RunResult>& results);

}  // namespace wsdist::report
