#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_table.h"
#include "pos/io/corpus.h"

namespace wsdist::pos {

// Splits text into words, numbers and punctuation by Unicode category. The only language-specific
// input is a list of clitics, such as "l'" and "n't", which become separate tokens.
class Tokenizer {
 public:
  Tokenizer() = default;
  explicit Tokenizer(const base::StringTable& clitics);

  // The result is valid until the next call, and while `line` is.
  const std::vector<std::string_view>& Split(std::string_view line);
  // The range of that `line` from which each token came. It differs from the token only for a
  // clitic that was rejoined across spaces.
  const std::vector<std::string_view>& source_ranges() const { return source_ranges_; }

 private:
  bool IsClitic(std::string_view text) const;
  void AddWord(std::string_view word);
  void RejoinClitics();

  Vocabulary clitics_;
  std::vector<std::string_view> tokens_;
  std::vector<std::string_view> source_ranges_;
  std::deque<std::string> rejoined_clitics_;
};

// Returns the clitics that occur as words in a tokenized corpus.
base::StringTable CollectClitics(const Corpus& corpus);
// Infers clitics from raw text: strings on one side of an apostrophe that occur with many different
// strings on the other.
base::StringTable InferClitics(const base::StringTable& lines);

}  // namespace wsdist::pos
