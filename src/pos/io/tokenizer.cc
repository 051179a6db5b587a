#include "pos/io/tokenizer.h"

#include <map>
#include <set>

#include "data/text/unicode.h"
#include "pos/tagger/word_form.h"

namespace wsdist::pos {
namespace {

constexpr size_t kMaxCliticLength = 7;  // Characters.
constexpr int kMinCliticCount = 5;  // Occurrences in a treebank, or distinct contexts in raw text.

bool IsWordCharacter(char32_t code_point) {
  if (code_point < 0x80) return (code_point | 0x20U) - 'a' < 26 || code_point - '0' < 10;
  // The soft hyphen and the two joiners are part of a word's spelling.
  return data::IsLetter(code_point) || data::IsMark(code_point) || data::IsDigit(code_point) ||
         code_point == 0xAD || code_point == 0x200C || code_point == 0x200D;
}

data::Utf8Character DecodeCharacterAt(std::string_view text, size_t offset) {
  if (offset >= text.size()) return {' ', 0};
  const auto byte = static_cast<unsigned char>(text[offset]);
  return byte < 0x80 ? data::Utf8Character{byte, 1}
                     : data::DecodeFirstCharacter(text.substr(offset));
}

// Returns whether `separator` joins the word characters around it, as in 3,5, EU:n and well-known.
bool IsWordJoiner(char32_t before, char32_t separator, char32_t after) {
  if (separator == '-' || separator == U'‐' || separator == ':' || separator == '_' ||
      IsApostrophe(separator))
    return true;
  if (separator == ',') return data::IsDigit(before) && data::IsDigit(after);
  return separator == '.' && data::IsDigit(before) == data::IsDigit(after);
}

size_t FindWordEnd(std::string_view line, size_t offset) {
  for (char32_t previous = 0;;) {
    const data::Utf8Character next = DecodeCharacterAt(line, offset);
    if (!IsWordCharacter(next.code_point)) {
      const char32_t after = DecodeCharacterAt(line, offset + next.byte_count).code_point;
      if (next.code_point == ' ' || !IsWordCharacter(after) ||
          !IsWordJoiner(previous, next.code_point, after))
        return offset;
    }
    previous = next.code_point;
    offset += next.byte_count;
  }
}

// A run such as ... or -- is one token, and so is a symbol with its combining marks.
size_t FindSymbolEnd(std::string_view line, size_t offset) {
  const data::Utf8Character first = DecodeCharacterAt(line, offset);
  const bool is_repeatable =
      first.code_point == '.' || first.code_point == '-' || first.code_point == '`';
  offset += first.byte_count;
  for (data::Utf8Character next = DecodeCharacterAt(line, offset);
       (is_repeatable && next.code_point == first.code_point) || data::IsMark(next.code_point);
       next = DecodeCharacterAt(line, offset)) {
    offset += next.byte_count;
  }
  return offset;
}

// Returns the byte range of the first apostrophe, or an empty range at the end of `word`.
std::pair<size_t, size_t> FindApostrophe(std::string_view word) {
  size_t offset = 0;
  while (offset < word.size() && !IsApostrophe(DecodeCharacterAt(word, offset).code_point))
    offset += DecodeCharacterAt(word, offset).byte_count;
  return {offset, offset + DecodeCharacterAt(word, offset).byte_count};
}

}  // namespace

Tokenizer::Tokenizer(const base::StringTable& clitics) {
  for (size_t index = 0; index < clitics.size(); ++index) clitics_.Add(clitics[index]);
}

const std::vector<std::string_view>& Tokenizer::Split(std::string_view line) {
  tokens_.clear();
  rejoined_clitics_.clear();
  bool has_isolated_apostrophe = false;
  for (size_t offset = 0; offset < line.size();) {
    const data::Utf8Character first = DecodeCharacterAt(line, offset);
    size_t end = offset + first.byte_count;
    if (IsWordCharacter(first.code_point)) {
      end = FindWordEnd(line, offset);
      AddWord(line.substr(offset, end - offset));
    } else if (first.code_point > ' ' && !data::IsSpace(first.code_point) &&
               first.code_point != 0x200B) {
      end = FindSymbolEnd(line, offset);
      tokens_.push_back(line.substr(offset, end - offset));
      has_isolated_apostrophe |= IsApostrophe(first.code_point);
    }
    offset = end;
  }
  source_ranges_ = tokens_;
  if (has_isolated_apostrophe) RejoinClitics();
  return tokens_;
}

bool Tokenizer::IsClitic(std::string_view text) const {
  return text.size() <= 4 * kMaxCliticLength && clitics_.Find(NormalizeWord(text).key) >= 0;
}

void Tokenizer::AddWord(std::string_view word) {
  auto [start, end] = FindApostrophe(word);
  while (end < word.size() && IsClitic(word.substr(0, end))) {
    tokens_.push_back(word.substr(0, end));
    word.remove_prefix(end);
    std::tie(start, end) = FindApostrophe(word);
  }
  if (end < word.size()) {
    for (const size_t split_offset : {start - GetSuffix(word.substr(0, start), 1).size(), start}) {
      if (split_offset == 0 || !IsClitic(word.substr(split_offset))) continue;
      tokens_.insert(tokens_.end(), {word.substr(0, split_offset), word.substr(split_offset)});
      return;
    }
  }
  tokens_.push_back(word);
}

// Pretokenized text has "l' an", "l ' an" or "it ' s".
void Tokenizer::RejoinClitics() {
  const auto is_isolated_apostrophe = [](std::string_view token) {
    return IsApostrophe(DecodeCharacterAt(token, 0).code_point) && CountCharacters(token) == 1;
  };
  size_t kept_count = 0;
  for (size_t offset = 0; offset < tokens_.size(); ++offset) {
    std::string_view token = tokens_[offset];
    const char* source_begin = token.begin();
    if (offset + 1 < tokens_.size() &&
        is_isolated_apostrophe(token) != is_isolated_apostrophe(tokens_[offset + 1])) {
      std::string joined = std::string(token).append(tokens_[offset + 1]);
      if (IsClitic(joined)) {
        token = rejoined_clitics_.emplace_back(std::move(joined));
        ++offset;
      }
    }
    source_ranges_[kept_count] = {source_begin, tokens_[offset].end()};
    tokens_[kept_count++] = token;
  }
  tokens_.resize(kept_count);
  source_ranges_.resize(kept_count);
}

base::StringTable CollectClitics(const Corpus& corpus) {
  const std::vector<int64_t> counts = corpus.CountWords();
  Vocabulary clitics;
  for (int32_t word = 0; word < corpus.vocabulary.size(); ++word) {
    const std::string_view form = corpus.vocabulary[word];
    if (counts[word] < kMinCliticCount || FindApostrophe(form).first == form.size()) continue;
    const NormalizedWord normalized = NormalizeWord(form);
    const std::string& key = normalized.key;
    const size_t length = CountCharacters(key);
    const bool has_clitic_shape = key.ends_with('\'') || key.starts_with('\'') || length == 3;
    if (has_clitic_shape && normalized.has_letter() && length <= kMaxCliticLength) clitics.Add(key);
  }
  return clitics.strings();
}

base::StringTable InferClitics(const base::StringTable& lines) {
  std::set<std::pair<std::string, std::string>> apostrophe_splits;
  Tokenizer tokenizer;
  for (size_t line = 0; line < lines.size(); ++line) {
    if (FindApostrophe(lines[line]).first == lines[line].size()) continue;
    for (const std::string_view token : tokenizer.Split(lines[line])) {
      const auto [start, end] = FindApostrophe(token);
      if (start == 0 || end == token.size()) continue;
      apostrophe_splits.emplace(NormalizeWord(token.substr(0, end)).key,
                                NormalizeWord(token.substr(start)).key);
    }
  }
  std::map<std::string, int> cooccurrence_counts;
  for (const auto& [left, right] : apostrophe_splits) {
    ++cooccurrence_counts[left];
    ++cooccurrence_counts[right];
  }
  // Of "l'" and "'a", only the one with more distinct contexts gets a vote.
  std::map<std::string, int> votes;
  for (const auto& [left, right] : apostrophe_splits)
    ++votes[cooccurrence_counts[left] > cooccurrence_counts[right] ? left : right];
  base::StringTable clitics;
  for (const auto& [text, count] : votes) {
    if (count >= kMinCliticCount && CountCharacters(text) <= kMaxCliticLength) clitics.Add(text);
  }
  return clitics;
}

}  // namespace wsdist::pos
