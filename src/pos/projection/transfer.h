#pragma once

#include <filesystem>

#include "pos/projection/projection.h"
#include "pos/tagger/model.h"

namespace wsdist::pos {

struct TransferInputs {
  std::filesystem::path source_treebank;
  std::filesystem::path source;  // Raw text, one sentence per line.
  std::filesystem::path target;  // Its translation.
};

struct TransferOptions {
  ConstraintMode constraint_mode = ConstraintMode::kInferred;
  TrainingOptions training;
  int thread_count = 1;
};

// Runs every step from parallel text to a tagger of its target language. `lexicon` has the target's
// dictionary and overrides.
TaggerModel TransferTagger(const TransferInputs& inputs, const TagNames& names, Lexicon lexicon,
                           const TransferOptions& options);

}  // namespace wsdist::pos
