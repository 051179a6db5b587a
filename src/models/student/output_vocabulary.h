#pragma once

#include <compare>
#include <set>

#include "data/schema/aligned_example.h"
#include "data/schema/coverage_state.h"
#include "models/student/vocabulary.h"

namespace wsdist::models {

// An output token that is not a word.
struct SpecialToken {
  enum class LetterCase : uint8_t { kUnchanged, kCapitalized, kLower };
  data::DecoderAction action;
  // For copy actions only:
  LetterCase letter_case = LetterCase::kUnchanged;
  bool after_space = true;

  auto operator<=>(const SpecialToken&) const = default;
};

// The coverage status of a node at a decoder step.
enum class NodeStatus : uint8_t { kUnrealized, kRealizedElsewhere, kCurrent };
struct CoverageFeature {
  int32_t step;
  int32_t node_index;
  NodeStatus status;
};
void AppendCoverageFeatures(const data::CoverageState& coverage_state, int32_t step,
                            std::vector<CoverageFeature>& coverage_features);

// The NLG decoder's tokens, in ID order: EOS, the unknown word, special tokens, and case-sensitive
// words that include their leading space.
class OutputVocabulary {
 public:
  static constexpr int32_t kUnknownId = 1;

  // Adds `count` to `words` for each word of `example`, and inserts its copy tokens in
  // `special_tokens`.
  static void CountTokens(const data::Schema& schema, const data::AlignedExample& example,
                          const std::vector<data::Mention>& mentions, double count,
                          WordCounts& words, std::set<SpecialToken>& special_tokens);
  // `schema` must outlive this object. Adds the special tokens that any MR of `schema` may require.
  OutputVocabulary(const data::Schema& schema, Vocabulary words,
                   std::set<SpecialToken> special_tokens);

  // The result ends with EOS.
  std::vector<int32_t> EncodeText(const data::AlignedExample& example,
                                  const std::vector<data::Mention>& mentions,
                                  std::vector<CoverageFeature>& coverage_features) const;
  // The inverse of EncodeText. `token_ids` need not end with EOS.
  data::AlignedExample DecodeText(std::span<const int32_t> token_ids,
                                  std::vector<data::ResolvedNode> nodes) const;

  // Returns the action of each ID below first_word_id(). That of kUnknownId is never allowed.
  std::vector<data::DecoderAction> GetActions() const;
  const Vocabulary& words() const { return words_; }
  const std::vector<SpecialToken>& special_tokens() const { return special_tokens_; }
  int32_t first_word_id() const {
    return kUnknownId + 1 + static_cast<int32_t>(special_tokens_.size());
  }
  // Rounded up for matmul speed. Padding IDs are never targets, and DecodeText skips them.
  int64_t size() const { return (int64_t{first_word_id()} + words_.size() + 31) / 32 * 32; }

 private:
  int32_t GetTokenId(SpecialToken special_token) const;

  const data::Schema* schema_;
  Vocabulary words_;
  std::vector<SpecialToken> special_tokens_;  // Sorted.
};

}  // namespace wsdist::models
