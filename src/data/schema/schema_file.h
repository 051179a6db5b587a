#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/io/dataset_reader.h"
#include "data/mr/mr.h"

// A schema file, which replaces unlabeled MRs and sets slot types. See docs/data.md.
namespace wsdist::data {

inline constexpr auto kSlotTypeNames = std::to_array<std::pair<SlotType, std::string_view>>({
    {SlotType::kCategorical, "categorical"},
    {SlotType::kBoolean, "boolean"},
    {SlotType::kOpen, "open"},
    {SlotType::kNumber, "number"},
    {SlotType::kList, "list"},
});

struct DeclaredSlot {
  std::string name;
  std::vector<std::string> values = {};  // Distinct. Empty only if `type` is set.
  bool required = false;
  std::optional<SlotType> type = {};
};
// Returns the slots in the file's order. Throws InputError.
std::vector<DeclaredSlot> ReadSchemaFile(const std::filesystem::path& file);

SlotTypes GetSlotTypes(const std::vector<DeclaredSlot>& slots);
// Returns the types that `file` declares, or none if `file` is empty.
inline SlotTypes ReadSlotTypes(const std::filesystem::path& file) {
  return file.empty() ? SlotTypes() : GetSlotTypes(ReadSchemaFile(file));
}

// Returns `count` distinct non-empty slot lists, or all possible ones if there are fewer. Slots
// without values are omitted.
std::vector<Mr> SampleMrs(const std::vector<DeclaredSlot>& declared_slots, int64_t count,
                          uint64_t seed);

inline std::vector<Mr> SampleMrsFromSchemaFile(const std::filesystem::path& file, int64_t count,
                                               uint64_t seed) {
  return SampleMrs(ReadSchemaFile(file), count, seed);
}

}  // namespace wsdist::data
