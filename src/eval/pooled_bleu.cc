#include "eval/pooled_bleu.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "data/text/unicode.h"
#include "eval/metric_tokenizers.h"

namespace wsdist::eval {
namespace {

constexpr int kMaxOrder = 4;

struct Ngrams {
  std::array<std::unordered_map<std::string, int>, kMaxOrder> counts;
  int word_count = 0;

  explicit Ngrams(std::string_view text) {
    const std::string tokens = TokenizeMteval(text);
    std::vector<std::string_view> split;
    for (const auto word : std::views::split(tokens, ' ')) {
      if (!word.empty()) split.emplace_back(word.begin(), word.end());
    }
    word_count = static_cast<int>(split.size());
    for (int first = 0; first < word_count; ++first) {
      for (int extra_words = 0; extra_words < kMaxOrder && first + extra_words < word_count;
           ++extra_words) {
        ++counts.at(
            extra_words)[std::string(split[first].begin(), split[first + extra_words].end())];
      }
    }
  }
};

class ReferencePool {
 public:
  void Add(const Ngrams& reference) {
    lengths_.insert(reference.word_count);
    for (const auto& counts : reference.counts) {
      for (const auto& [ngram, count] : counts)
        max_counts_[ngram] = std::max(max_counts_[ngram], count);
    }
  }

  double ComputeSentenceBleu(const Ngrams& output) const {
    double precisions = 1;
    for (int extra_words = 0; extra_words < kMaxOrder; ++extra_words) {
      double matched = 0;
      for (const auto& [ngram, count] : output.counts.at(extra_words)) {
        if (const auto found = max_counts_.find(ngram); found != max_counts_.end())
          matched += std::min(count, found->second);
      }
      if (matched == 0) return 0;
      precisions *= matched / (output.word_count - extra_words);
    }
    const double closest = std::ranges::min(
        lengths_, {}, [&](int length) { return std::abs(length - output.word_count); });
    return std::exp(std::min(0.0, 1 - closest / output.word_count)) *
           std::pow(precisions, 1.0 / kMaxOrder);
  }

 private:
  std::unordered_map<std::string, int> max_counts_;
  std::set<int> lengths_;
};

// Sets the flag of each of `slots` that occurs in `nodes`.
void ClearOtherValues(std::vector<data::MrNode>& nodes, std::map<std::string, bool>& slots) {
  for (data::MrNode& node : nodes) {
    if (const auto slot = slots.find(data::ToLowercase(node.label)); slot != slots.end()) {
      slot->second = true;
    } else {
      node.value.clear();
    }
    ClearOtherValues(node.children, slots);
  }
}

}  // namespace

double ComputePooledSentenceBleu(const TestSet& test, const std::vector<std::string>& outputs) {
  std::map<std::string, bool> slots;
  for (const auto name : std::views::split(test.pool_by, ','))
    slots[data::ToLowercase(data::TrimWhitespace({name.begin(), name.end()}))] = false;
  std::map<std::string, ReferencePool> pools;
  std::vector<const ReferencePool*> pool_of_mr;
  for (size_t i = 0; i < test.mrs.size(); ++i) {
    data::MrNode root{"", "", test.mrs[i].roots};
    if (test.pool_by != "all") ClearOtherValues(root.children, slots);
    ReferencePool& pool = pools[data::MakeStructureKey(root)];
    for (const std::string& reference : test.references[i]) pool.Add(Ngrams(reference));
    pool_of_mr.push_back(&pool);
  }
  for (const auto& [name, was_found] : slots) {
    if (!was_found && test.pool_by != "all")
      throw base::InputError(std::format("--pool_by names {}, a slot that no test MR has",
                                         data::QuoteForMessage(name)));
  }
  double sum = 0;
  double row_count = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto reference_count = static_cast<double>(test.references[i].size());
    sum += reference_count * pool_of_mr[i]->ComputeSentenceBleu(Ngrams(outputs[i]));
    row_count += reference_count;
  }
  return 100 * sum / row_count;
}

}  // namespace wsdist::eval
