#include "pos/io/parallel_corpus.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "base/log.h"
#include "data/text/unicode.h"
#include "pos/align/alignment_hmm.h"
#include "pos/io/conll.h"
#include "pos/io/string_split.h"
#include "pos/io/tokenizer.h"

namespace wsdist::pos {
namespace {

constexpr size_t kMaxLengthRatio = 3;  // Between the word counts of the two sides.

AlignmentLink ParseLink(std::string_view text, const data::LineReader& lines) {
  AlignmentLink link;
  const char* end = text.end();
  const auto first = std::from_chars(text.begin(), end, link.source);
  if (first.ec == std::errc() && first.ptr != end && *first.ptr == '-') {
    const auto second = std::from_chars(first.ptr + 1, end, link.target);
    if (second.ec == std::errc() && second.ptr == end) return link;
  }
  ThrowParseError(lines, "expected a link such as 3-4 but found " + data::QuoteForMessage(text));
}

std::vector<AlignmentLink> KeepOneToOneLinks(std::vector<AlignmentLink> links, size_t source_size,
                                             size_t target_size) {
  std::ranges::sort(links, {},
                    [](AlignmentLink link) { return std::pair(link.source, link.target); });
  links.erase(std::ranges::unique(links).begin(), links.end());
  std::vector<int> source_link_counts(source_size);
  std::vector<int> target_link_counts(target_size);
  for (const AlignmentLink link : links) {
    ++source_link_counts[link.source];
    ++target_link_counts[link.target];
  }
  std::erase_if(links, [&](AlignmentLink link) {
    return source_link_counts[link.source] > 1 || target_link_counts[link.target] > 1;
  });
  return links;
}

}  // namespace

base::StringTable ReadLines(const std::filesystem::path& file) {
  data::LineReader lines(file);
  if (IsLikelyConll(lines)) {
    throw base::InputError(lines.name() + " is CoNLL, where one sentence a line is expected");
  }
  base::StringTable table;
  while (const auto line = lines.ReadLine()) table.Add(*line);
  return table;
}

Corpus TokenizeLines(const base::StringTable& lines, const base::StringTable& clitics) {
  Tokenizer tokenizer(clitics);
  Corpus corpus;
  for (size_t line = 0; line < lines.size(); ++line)
    corpus.AddSentence(tokenizer.Split(lines[line]));
  return corpus;
}

Corpus ReadTokenized(const std::filesystem::path& file) {
  data::LineReader lines(file);
  Corpus corpus;
  if (IsLikelyConll(lines)) {
    ConllReader reader(lines, nullptr);
    while (reader.ReadSentence()) corpus.AddSentence(reader.forms());
    return corpus;
  }
  std::vector<std::string_view> forms;
  while (const auto line = lines.ReadLine()) {
    SplitAtSpaces(*line, forms);
    corpus.AddSentence(forms);
  }
  return corpus;
}

void MatchLengths(const std::filesystem::path& first_file, Corpus& first,
                  const std::filesystem::path& second_file, Corpus& second) {
  if (first.size() < second.size()) {
    MatchLengths(second_file, second, first_file, first);
  } else if (first.sentence_offsets[second.size()] == first.sentence_offsets.back()) {
    first.sentence_offsets.resize(second.sentence_offsets.size());
  } else {
    throw base::InputError(data::FormatLineError(
        first_file.string(), static_cast<int64_t>(second.size()) + 1,
        std::format("this sentence has no partner: the file has {} sentences and {} has {}",
                    first.size(), second_file.string(), second.size())));
  }
}

std::vector<int32_t> FindUsablePairs(const Corpus& source, const Corpus& target) {
  std::vector<int32_t> usable;
  size_t empty_count = 0;
  for (size_t pair = 0; pair < source.size(); ++pair) {
    const auto [min_length, max_length] = std::minmax({source[pair].size(), target[pair].size()});
    empty_count += min_length == 0 ? 1 : 0;
    if (min_length > 0 && max_length <= kMaxAlignedLength)
      usable.push_back(static_cast<int32_t>(pair));
  }
  const std::string counts =
      std::format("{} sentence pairs; skipped {} empty and {} with over {} words", usable.size(),
                  empty_count, source.size() - usable.size() - empty_count, kMaxAlignedLength);
  if (usable.empty()) throw base::InputError("the parallel text has " + counts);
  base::LogInfo("using " + counts);
  const auto [min_word_count, max_word_count] =
      std::minmax({source.words.size(), target.words.size()});
  if (max_word_count > kMaxLengthRatio * min_word_count) {
    base::LogWarning(
        std::format("the source has {} words and the target {}. If a language is written "
                    "without spaces, put them between its words first",
                    source.words.size(), target.words.size()));
  }
  return usable;
}

std::string FormatLinks(std::span<const AlignmentLink> links) {
  std::string text;
  for (const AlignmentLink link : links) {
    if (!text.empty()) text += ' ';
    text.append(std::to_string(link.source)).append("-").append(std::to_string(link.target));
  }
  return text;
}

Alignments ReadAlignments(const std::filesystem::path& file, const Corpus& source,
                          const Corpus& target) {
  data::LineReader lines(file);
  Alignments alignments;
  std::vector<std::string_view> fields;
  while (const auto line = lines.ReadLine()) {
    const size_t pair = alignments.size();
    SplitAtSpaces(*line, fields);
    if (pair == source.size()) {
      if (fields.empty()) continue;
      ThrowParseError(lines, std::format("the parallel text has only {} sentence pairs", pair));
    }
    std::vector<AlignmentLink> links;
    for (const std::string_view field : fields) {
      const AlignmentLink link = links.emplace_back(ParseLink(field, lines));
      if (link.source < source[pair].size() && link.target < target[pair].size()) continue;
      ThrowParseError(
          lines, std::format("the link {} is outside a pair of {} and {} words. Positions count "
                             "from 0, and the source comes first",
                             field, source[pair].size(), target[pair].size()));
    }
    alignments.push_back(
        KeepOneToOneLinks(std::move(links), source[pair].size(), target[pair].size()));
  }
  if (alignments.empty()) throw base::InputError(lines.name() + " is empty");
  if (alignments.size() < source.size()) {
    ThrowParseError(
        lines, std::format("the file ends here, but there are {} sentence pairs", source.size()));
  }
  return alignments;
}

}  // namespace wsdist::pos
