#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/line_reader.h"
#include "pos/io/corpus.h"
#include "pos/tagger/tags.h"

namespace wsdist::pos {

inline constexpr size_t kMaxConllSentenceBytes = size_t{16} << 20U;

// CoNLL-U has no empty sentences. This comment stands for one before the next sentence, which
// keeps the two sides of a parallel corpus aligned.
inline constexpr std::string_view kEmptyLineComment = "# skipped_empty_line";

// Returns whether the file's name or first lines identify it as CoNLL. Consumes no input.
bool IsLikelyConll(data::LineReader& lines);

enum class LabelMode {
  kSets,  // A word may have several tags, or "_".
  kGold,  // Every word has one tag.
};

// Streams the sentences of CoNLL-X, CoNLL-U, or two-column CoNLL (a word and its tag per line).
// Multiword ranges and empty nodes are not words. An empty sentence is kEmptyLineComment, or an
// empty "# text =" with no words.
class ConllReader {
 public:
  // If `tag_names` is null, the tag columns are not parsed.
  ConllReader(data::LineReader& lines, const TagNames* tag_names,
              LabelMode label_mode = LabelMode::kSets)
      : lines_(lines), tag_names_(tag_names), label_mode_(label_mode) {}

  // Returns false at the end of the file. Throws InputError for a malformed line.
  bool ReadSentence();
  std::span<const std::string_view> forms() const { return forms_; }
  // "_" gives kAnyTag.
  std::span<const TagSet> labels() const { return labels_; }
  bool has_two_columns() const { return layout_ == Layout::kTwoColumns; }
  // Appends the sentence in 10 columns, with `tags` in column 4 and the rest as it was read.
  void AppendRetagged(std::span<const Tag> tags, TagScheme scheme, std::string& output) const;

 private:
  enum class Layout { kUndetected, kTenColumns, kTwoColumns };
  struct FieldOffsets {
    size_t form_begin, form_end, tag_begin, tag_end;  // In `text_`.
  };

  bool IsFineTag(std::string_view name) const;
  bool IsTwoColumnComment(std::string_view line) const;
  void ReadLine(std::string_view line);
  void ReadTwoColumnLine(std::string_view line);
  void ReadTenColumnLine(std::string_view line);
  void ParseWord(std::string_view line);

  data::LineReader& lines_;
  const TagNames* tag_names_;
  LabelMode label_mode_;
  Layout layout_ = Layout::kUndetected;
  std::string text_;  // The sentence's lines, in 10 columns.
  std::vector<FieldOffsets> field_offsets_;
  std::vector<std::string_view> columns_;
  std::vector<std::string_view> forms_;
  std::vector<TagSet> labels_;
};

// Appends the CoNLL-U line of the word at the zero-based `index`.
void AppendWord(size_t index, std::string_view form, std::string_view tags, bool has_space_after,
                std::string& output);
// Appends the `sent_id` and `text` comments.
void AppendSentenceHeader(int64_t sentence_id, std::string_view text, std::string& output);

// Throws InputError if no word has a tag.
Corpus ReadTreebank(const std::filesystem::path& file, const TagNames& tag_names,
                    LabelMode label_mode);

}  // namespace wsdist::pos
