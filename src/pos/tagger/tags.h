#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "data/io/line_reader.h"
#include "data/text/string_map.h"

namespace wsdist::pos {

// The universal tags of Petrov, Das and McDonald (2012). Stored models depend on this order.
enum Tag : uint8_t {
  kNoun,
  kVerb,
  kAdj,
  kAdv,
  kPron,
  kDet,
  kAdp,
  kNum,
  kConj,
  kPrt,
  kPunct,
  kOther
};
inline constexpr int kTagCount = 12;
inline constexpr std::array<std::string_view, kTagCount> kTagNames = {
    "NOUN", "VERB", "ADJ", "ADV", "PRON", "DET", "ADP", "NUM", "CONJ", "PRT", ".", "X"};

// The names that `pos tag` prints.
enum class TagScheme {
  kUd,         // The UPOS tags of Universal Dependencies.
  kUniversal,  // kTagNames.
};

// Returns the tag for one of the 12 names or one of UD's 17, in any letter case.
std::optional<Tag> FindTag(std::string_view name);
// Returns the name of `tag` in `scheme`. Where UD subdivides `tag`, the result is `input_name` if
// that is one of the subdivisions, as PROPN is for kNoun, and otherwise the most general one.
std::string_view GetTagName(Tag tag, TagScheme scheme, std::string_view input_name = {});

using TagSet = uint16_t;  // One bit per tag.
inline constexpr TagSet kAnyTag = (1U << kTagCount) - 1;

constexpr TagSet MakeTagSet(int tag) { return 1U << tag; }
constexpr bool ContainsTag(TagSet tags, int tag) { return (tags & MakeTagSet(tag)) != 0; }
constexpr Tag GetFirstTag(TagSet tags) { return static_cast<Tag>(std::countr_zero(tags)); }
constexpr int CountTags(TagSet tags) { return std::popcount(tags); }

// The parts of speech that accept new words.
inline constexpr TagSet kOpenClassTags =
    MakeTagSet(kNoun) | MakeTagSet(kVerb) | MakeTagSet(kAdj) | MakeTagSet(kAdv);

// Formats a set as in "NOUN|ADJ", or as "_" for kAnyTag.
std::string FormatTags(TagSet tags);

// Parses the names that FindTag accepts, and the fine tags of a user's tag map.
class TagNames {
 public:
  // `tag_map_file` has a fine tag and a universal tag on each line. It may be "".
  explicit TagNames(const std::filesystem::path& tag_map_file = {});

  std::optional<TagSet> FindFineTag(std::string_view name) const;
  // Parses one name, or several separated by '|'. Throws InputError, with the last line of `lines`,
  // for an unknown name.
  TagSet Parse(std::string_view names, const data::LineReader& lines) const;

 private:
  data::StringMap<TagSet> fine_tags_;
};

}  // namespace wsdist::pos
