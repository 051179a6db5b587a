#include "eval/ngrams.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>
#include <span>
#include <utility>

#include "data/text/string_map.h"

namespace wsdist::eval {
namespace {

template <typename Callback>
void SplitAtSpaces(std::string_view text, Callback on_piece) {
  for (size_t index = 0; index < text.size();) {
    const size_t end = std::min(text.find(' ', index), text.size());
    if (end > index) on_piece(text.substr(index, end - index));
    index = end + 1;
  }
}

class NgramIndexer {
 public:
  NgramIndexer(NgramCorpus& corpus, const NgramIndexOptions& options)
      : ngrams_(corpus.ngrams), memory_(corpus.memory.get()), options_(options) {}

  // Without `adds_ngrams`, lists only the unigrams and the n-grams that have an ID already.
  IndexedSentence IndexSentence(std::string_view text, bool adds_ngrams) {
    words_.clear();
    SplitAtSpaces(text, [&](std::string_view piece) {
      for (const int32_t word : GetWordIds(piece)) words_.push_back(word);
    });
    std::vector<int32_t>& ngrams = sentence_ngrams_ = words_;
    ngrams.resize(words_.size() * options_.max_order);
    ends_.resize(words_.size());
    std::ranges::iota(ends_, 1);
    // Order by order, so that one look-up need not wait for the last.
    int32_t* prefixes = ngrams.data();
    size_t prefix_count = words_.size();
    for (int32_t order = 2; order <= options_.max_order; ++order) {
      int32_t* longer = prefixes + prefix_count;
      size_t extended_count = 0;
      for (size_t index = 0; index < prefix_count && ends_[index] < words_.size(); ++index) {
        const uint64_t key = static_cast<uint64_t>(prefixes[index]) << 32U | words_[ends_[index]];
        auto entry = extensions_.find(key);
        if (entry == extensions_.end()) {
          if (!adds_ngrams) continue;
          entry = extensions_.emplace(key, AddNgram({prefixes[index], order})).first;
        }
        longer[extended_count] = entry->second;
        ends_[extended_count++] = ends_[index] + 1;
      }
      prefixes = longer;
      prefix_count = extended_count;
    }
    return {{words_.begin(), words_.end(), memory_},
            CountNgrams({ngrams.data(), prefixes + prefix_count})};
  }

 private:
  // No token spans a space, so each distinct piece between spaces is tokenized once.
  const std::vector<int32_t>& GetWordIds(std::string_view piece) {
    const auto [entry, is_new] = pieces_.try_emplace(piece);
    if (is_new) entry->second = TokenizePiece(piece);
    return entry->second;
  }

  std::vector<int32_t> TokenizePiece(std::string_view piece) {
    std::vector<int32_t> words;
    SplitAtSpaces(options_.tokenize(piece), [&](std::string_view token) {
      const auto [entry, is_new] = unigrams_.try_emplace(token);
      if (is_new) entry->second = AddNgram({NgramCorpus::kNoPrefix, 1});
      words.push_back(entry->second);
    });
    return words;
  }

  int32_t AddNgram(NgramCorpus::Ngram ngram) {
    ngrams_.push_back(ngram);
    counts_.push_back(0);
    return static_cast<int32_t>(ngrams_.size() - 1);
  }

  // Overwrites `ngrams`.
  std::pmr::vector<NgramCount> CountNgrams(std::span<int32_t> ngrams) {
    size_t distinct_count = 0;
    for (const int32_t ngram : ngrams) {
      ngrams[distinct_count] = ngram;
      distinct_count += counts_[ngram]++ == 0 ? 1 : 0;
    }
    std::pmr::vector<NgramCount> counts(distinct_count, memory_);
    for (size_t index = 0; index < distinct_count; ++index) {
      counts[index] = {ngrams[index], std::exchange(counts_[ngrams[index]], 0)};
    }
    return counts;
  }

  std::vector<NgramCorpus::Ngram>& ngrams_;
  std::pmr::memory_resource* memory_;
  NgramIndexOptions options_;
  data::StringMap<std::vector<int32_t>> pieces_;
  data::StringMap<int32_t> unigrams_;
  boost::unordered_flat_map<uint64_t, int32_t> extensions_;  // By prefix and last word.
  std::vector<int32_t> counts_;                              // [ngrams] All zero between sentences.
  // Of the current sentence.
  std::vector<int32_t> words_;
  std::vector<int32_t> sentence_ngrams_;
  std::vector<size_t> ends_;  // The position after each n-gram of the current order.
};

}  // namespace

NgramCorpus IndexNgrams(const TestSet& test, const std::vector<std::string>& outputs,
                        const NgramIndexOptions& options) {
  NgramCorpus corpus;
  NgramIndexer indexer(corpus, options);
  for (const std::string& output : outputs) {
    corpus.segments.push_back({indexer.IndexSentence(output, /*adds_ngrams=*/true), {}});
  }
  for (size_t mr = 0; mr < outputs.size(); ++mr) {
    for (const std::string& text : test.references[mr]) {
      corpus.segments[mr].references.push_back(
          indexer.IndexSentence(text, !options.index_output_ngrams_only));
    }
  }
  return corpus;
}

}  // namespace wsdist::eval
