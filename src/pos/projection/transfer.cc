#include "pos/projection/transfer.h"

#include <format>

#include "base/log.h"
#include "pos/align/aligner.h"
#include "pos/io/conll.h"
#include "pos/io/parallel_corpus.h"
#include "pos/io/tokenizer.h"
#include "pos/tagger/tagger.h"

namespace wsdist::pos {
namespace {

// Returns the fraction of the alphabetic tokens of `text` that occur in `vocabulary`, which holds
// normalized forms.
double ComputeVocabularyCoverage(const Corpus& text, const Vocabulary& vocabulary) {
  const std::vector<int64_t> counts = text.CountWords();
  double token_count = 0;
  double covered_count = 0;
  for (int32_t word = 0; word < text.vocabulary.size(); ++word) {
    const NormalizedWord normalized = NormalizeWord(text.vocabulary[word]);
    if (!normalized.has_letter()) continue;
    token_count += counts[word];
    if (vocabulary.Find(normalized.key) >= 0) covered_count += counts[word];
  }
  return token_count == 0 ? 0 : covered_count / token_count;
}

void WarnIfSidesAreSwapped(const Corpus& treebank, const Corpus& source, const Corpus& target) {
  constexpr double kMinCoverageDifference = 0.05;
  const Vocabulary vocabulary = treebank.NormalizeForms().vocabulary;
  const double source_coverage = ComputeVocabularyCoverage(source, vocabulary);
  const double target_coverage = ComputeVocabularyCoverage(target, vocabulary);
  if (target_coverage < source_coverage + kMinCoverageDifference) return;
  base::LogWarning(std::format(
      "the words of --source_treebank fit --target better than --source: they cover {:.0f}% of its "
      "words, against {:.0f}%. --source must be in the treebank's language; are the two swapped?",
      100 * target_coverage, 100 * source_coverage));
}

// The source side is freed before the target's tagger is trained.
Corpus LabelTarget(const TransferInputs& inputs, const TagNames& names, const Lexicon& lexicon,
                   const TransferOptions& options) {
  const Corpus treebank = ReadTreebank(inputs.source_treebank, names, LabelMode::kSets);
  Corpus source = TokenizeLines(ReadLines(inputs.source), CollectClitics(treebank));
  Corpus target = [lines = ReadLines(inputs.target)] {
    return TokenizeLines(lines, InferClitics(lines));
  }();
  MatchLengths(inputs.source, source, inputs.target, target);
  WarnIfSidesAreSwapped(treebank, source, target);
  const Alignments alignments = AlignCorpora(source, target, options.thread_count);
  base::LogInfo("training the source language's tagger");
  TagCorpus(TrainTagger(treebank, {}, {.seed = options.training.seed}), source);
  base::LogInfo("projecting its tags");
  ProjectTags(source, alignments, lexicon, options.constraint_mode, target);
  return target;
}

}  // namespace

TaggerModel TransferTagger(const TransferInputs& inputs, const TagNames& names, Lexicon lexicon,
                           const TransferOptions& options) {
  const Corpus target = LabelTarget(inputs, names, lexicon, options);
  base::LogInfo("training the target language's tagger");
  return TrainTagger(target, std::move(lexicon), options.training);
}

}  // namespace wsdist::pos
