#pragma once

#include <filesystem>

#include "pos/tagger/lexicon.h"
#include "pos/tagger/tags.h"

namespace wsdist::pos {

// Reads a dictionary and overrides. Either path may be "".
//
// Both are tables of a word and its tags, separated by a tab, a comma, a semicolon or spaces. A
// word may have several lines. A dictionary may also be wiktextract's JSON Lines, with inflected
// forms.
Lexicon ReadLexicon(const std::filesystem::path& dictionary, const std::filesystem::path& overrides,
                    const TagNames& names);

}  // namespace wsdist::pos
