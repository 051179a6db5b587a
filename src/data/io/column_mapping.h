#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/io/cell_content.h"
#include "data/io/input_format.h"

// The roles of a table's columns, or of a JSON object's keys.
namespace wsdist::data {

struct ColumnHeader {
  std::string name;
  ContentType content_type = ContentType::kEmpty;

  bool operator==(const ColumnHeader&) const = default;
};

// All numbers are column indices.
struct ColumnMapping {
  // The MR is in one column, or is built from `intent`, `annotation` and `slots`.
  std::optional<size_t> mr = {};
  std::optional<size_t> intent = {};
  std::optional<size_t> annotation = {};
  std::optional<size_t> annotated_text = {};      // What `annotation` refers to.
  ContentType source_type = ContentType::kEmpty;  // Of `mr` or `annotation`.
  std::vector<size_t> slots = {};
  bool are_slots_inferred = false;
  std::vector<size_t> bookkeeping = {};  // Excluded from the inferred slots by name.

  std::optional<size_t> text = {};
  std::vector<size_t> extra_texts = {};
  bool splits_texts_at_bars = false;  // A column is named like several references.
  std::string missing_text_reason = {};

  bool is_review_sheet = false;
  std::optional<size_t> draft = {};
  std::optional<size_t> approval = {};

  // Whether the MR's source also gives the text.
  bool has_embedded_text() const {
    return source_type == ContentType::kIntentTrees || source_type == ContentType::kChunks ||
           source_type == ContentType::kInlineSlots;
  }
};

enum class RecordContainer : uint8_t { kTable, kJson };

// Adds the used and the ignored columns to context.layout. Throws InputError, naming the flag that
// resolves it, if the source of the MRs is ambiguous.
ColumnMapping InferColumnMapping(const std::vector<ColumnHeader>& headers,
                                 RecordContainer container, const ReadContext& context);

// Throws InputError if `mapping` lacks the texts that `context` requires.
void CheckTextColumn(const ColumnMapping& mapping, const ReadContext& context);

}  // namespace wsdist::data
