#include "report/mr_diff.h"
#include "report/sections.h"
#include "report/slot_table.h"
#include "run/evaluation_summary.h"
#include "store/status.h"

namespace wsdist::report {

ResultSections BuildResultSections(const store::RunManifest& manifest) {
  ResultSections sections;
  const auto evaluate = store::FindFinishedStage(manifest, "evaluate");
  if (!evaluate) return sections;
  const run::EvaluationSummary summary = run::EvaluationSummary::Read(*evaluate);
  const bool has_test_set =
      !manifest.stages.at("evaluate").cache_key_inputs.at("test").get<std::string>().empty();

  sections.scores.note = has_test_set ? "On the test set."
                                      : "Without --test, the model is checked only against itself.";
  for (const auto& [title, value, remark] : summary.scores) {
    sections.scores.tiles.push_back({title, value, remark});
  }

  sections.errors.tables = {
      BuildSlotErrorTable("Generation",
                          "Values matched in the generated texts, where that needs no model.",
                          summary.generation),
      BuildSlotErrorTable("Parsing", "The MRs parsed from the test texts, against the gold MRs.",
                          summary.parsing),
      BuildSlotErrorTable("Round trip", "Held-out MRs, generated and then parsed.",
                          summary.round_trip)};

  Table generated{"Generated", "", {{"MR", Column::kCode}, {"Text"}}};
  if (has_test_set) generated.columns.push_back({"A reference"});
  Table parsed{"Parsed", "", {{"Text"}, {"MR", Column::kCode}, {"Difference from the gold MR"}}};
  for (const run::SampleOutput& sample : summary.samples) {
    generated.rows.push_back({sample.mr, sample.generated});
    if (has_test_set) generated.rows.back().push_back(sample.text);
    parsed.rows.push_back({sample.text, sample.parsed, FormatMrDiff(sample.mr, sample.parsed)});
  }
  sections.samples.note = "Evenly spaced, not selected by quality.";
  sections.samples.tables = {generated, parsed};
  return sections;
}

}  // namespace wsdist::report
