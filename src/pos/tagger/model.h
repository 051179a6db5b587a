#pragma once

#include <cstdint>
#include <filesystem>

#include "base/string_table.h"
#include "pos/io/corpus.h"
#include "pos/tagger/hbal.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/weights.h"

namespace wsdist::pos {

enum class Learner { kHbal, kCrf };

struct TrainingOptions {
  Learner learner = Learner::kHbal;
  UpdateRule update_rule = UpdateRule::kOnce;
  uint64_t seed = 1;
};

// Everything that tagging needs.
struct TaggerModel {
  Learner learner = Learner::kHbal;
  base::StringTable clitics;
  Lexicon lexicon;
  Weights weights;
};

// Trains on the labels of `corpus`. `lexicon` has the dictionary and the overrides.
TaggerModel TrainTagger(const Corpus& corpus, Lexicon lexicon, const TrainingOptions& options);

// Returns whether `file` opens as an artifact of the kind that SaveModel writes.
bool IsTaggerFile(const std::filesystem::path& file);
void SaveModel(const TaggerModel& model, const std::filesystem::path& file);
// Throws InputError if `file` is corrupt or is not a tagger.
TaggerModel LoadModel(const std::filesystem::path& file);

}  // namespace wsdist::pos
