#pragma once

#include "pos/io/corpus.h"
#include "pos/io/parallel_corpus.h"

namespace wsdist::pos {

// Trains an HMM in each direction, by agreement (Liang, Taskar and Klein 2006), and returns the
// intersection of their best links. A skipped pair has none. The result does not depend on
// `thread_count`.
Alignments AlignCorpora(const Corpus& source, const Corpus& target, int thread_count);

}  // namespace wsdist::pos
