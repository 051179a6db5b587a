#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "pos/io/corpus.h"
#include "pos/io/string_split.h"

namespace wsdist::pos {

// Parses sentences such as "the/DET dog/NOUN|VERB barks", where a word without a tag gets kAnyTag.
inline Corpus MakeCorpus(const std::vector<std::string>& sentences) {
  Corpus corpus;
  std::vector<std::string_view> forms;
  std::vector<std::string_view> names;
  for (const std::string& sentence : sentences) {
    SplitAtSpaces(sentence, forms);
    std::vector<TagSet> labels;
    for (std::string_view& form : forms) {
      const size_t slash = form.find('/');
      SplitAt(slash == std::string::npos ? "" : form.substr(slash + 1), '|', names);
      TagSet tags = 0;
      for (int tag = 0; tag < kTagCount; ++tag) {
        if (std::ranges::contains(names, kTagNames[tag])) tags |= MakeTagSet(tag);
      }
      labels.push_back(tags == 0 ? kAnyTag : tags);
      form = form.substr(0, slash);
    }
    corpus.AddSentence(forms, labels);
  }
  return corpus;
}

// The inverse of MakeCorpus, for one sentence.
inline std::string FormatSentence(const Corpus& corpus, size_t sentence) {
  std::string text;
  const auto labels = corpus.SliceSentence(sentence, corpus.labels);
  for (size_t position = 0; position < labels.size(); ++position) {
    text.append(position == 0 ? "" : " ").append(corpus.vocabulary[corpus[sentence][position]]);
    if (labels[position] != kAnyTag) text += '/' + FormatTags(labels[position]);
  }
  return text;
}

// Concatenates up to `max_count` randomly sampled `pieces`.
inline std::string JoinRandomPieces(const std::vector<std::string>& pieces, size_t max_count,
                                    base::Random& random) {
  std::string text;
  for (size_t remaining = random.UniformInt(max_count + 1); remaining > 0; --remaining)
    text += random.SampleElement(pieces);
  return text;
}

}  // namespace wsdist::pos
