#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/string_table.h"
#include "pos/io/corpus.h"

// Parallel text and its word alignments.
namespace wsdist::pos {

struct AlignmentLink {
  uint16_t source = 0;  // Zero-based positions in the sentences.
  uint16_t target = 0;
  bool operator==(const AlignmentLink&) const = default;
};
using Alignments = std::vector<std::vector<AlignmentLink>>;  // [sentence pairs]

base::StringTable ReadLines(const std::filesystem::path& file);
// Tokenizes one sentence per line, with a Tokenizer for `clitics`.
Corpus TokenizeLines(const base::StringTable& lines, const base::StringTable& clitics);
// Reads CoNLL, or one sentence per line with spaces between its words.
Corpus ReadTokenized(const std::filesystem::path& file);

// Drops the trailing empty sentences by which one corpus exceeds the other. Throws InputError,
// naming the first unpaired sentence, if their lengths still differ.
void MatchLengths(const std::filesystem::path& first_file, Corpus& first,
                  const std::filesystem::path& second_file, Corpus& second);

// Returns the indices of the pairs that are neither empty nor over kMaxAlignedLength, and logs the
// counts. Throws InputError if there are none.
std::vector<int32_t> FindUsablePairs(const Corpus& source, const Corpus& target);

// Pharaoh format, as in "0-0 2-1": one line per sentence pair, with the source position first.
std::string FormatLinks(std::span<const AlignmentLink> links);
// Keeps only the links that are one to one. Throws InputError for a link outside its sentences.
Alignments ReadAlignments(const std::filesystem::path& file, const Corpus& source,
                          const Corpus& target);

}  // namespace wsdist::pos
