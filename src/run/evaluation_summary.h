#pragma once

#include <string>
#include <vector>

#include "eval/scores.h"
#include "store/stage_directory.h"

namespace wsdist::run {

struct SampleOutput {
  std::string mr;
  std::string generated;
  std::string text;  // A reference or, without a test set, the generated text.
  std::string parsed;
};

// What the evaluate stage keeps for the report.
struct EvaluationSummary {
  struct Score {
    std::string title;
    std::string value;  // As printed, with its unit.
    std::string remark;
  };

  static EvaluationSummary FromScores(const eval::Scores& scores,
                                      const std::vector<SampleOutput>& samples);
  static EvaluationSummary Read(const store::StageDirectory& evaluate);
  void Write(store::ArtifactWriter& file) const;

  std::vector<Score> scores;
  std::vector<SampleOutput> samples;
  eval::SlotErrorCountMap generation;
  eval::SlotErrorCountMap parsing;
  eval::SlotErrorCountMap round_trip;
};

}  // namespace wsdist::run
