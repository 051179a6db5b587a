#pragma once

#include "pos/io/corpus.h"
#include "pos/io/parallel_corpus.h"
#include "pos/tagger/lexicon.h"

namespace wsdist::pos {

enum class ConstraintMode {
  kInferred,  // From tag_posteriors.h.
  kPaper,     // A word's two most projected tags, intersected with the dictionary's.
};

// Labels each word of `target` with its allowed tags, by type and token constraints. A sentence
// with no link gets no label. `lexicon` has the dictionary and the overrides. Throws InputError if
// nothing is linked.
void ProjectTags(const Corpus& source, const Alignments& alignments, const Lexicon& lexicon,
                 ConstraintMode constraint_mode, Corpus& target);

}  // namespace wsdist::pos
