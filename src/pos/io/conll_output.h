#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "pos/io/corpus.h"
#include "pos/tagger/model.h"

// Writers of CoNLL-U, which pass their output to a sink in blocks.
namespace wsdist::pos {

using OutputSink = std::function<void(std::string_view)>;

enum class InputFormat {
  kAuto,    // kConll if IsLikelyConll, and otherwise kText.
  kText,    // One raw sentence per line.
  kTokens,  // One sentence per line, with spaces between its words.
  kConll,
};

// Tags `file`, or standard input for "", in bounded memory. On a pipe, the output is flushed after
// each sentence. All sentences before a malformed line are printed.
void TagStream(const TaggerModel& model, const std::filesystem::path& file, InputFormat format,
               TagScheme scheme, const OutputSink& sink);

// Prints each word's tag set in column 4.
void PrintLabeledCorpus(const Corpus& corpus, const OutputSink& sink);

}  // namespace wsdist::pos
