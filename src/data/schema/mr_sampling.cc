// SampleMrs of schema_file.h.

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <utility>

#include "base/random.h"
#include "data/schema/schema_file.h"

namespace wsdist::data {
namespace {

// By slot: a value's index, or one past the last to omit an optional slot.
using Choice = std::vector<uint32_t>;

size_t CountChoices(const DeclaredSlot& slot) {
  return slot.values.size() + (slot.required ? 0 : 1);
}

Choice SampleUniformChoice(const std::vector<DeclaredSlot>& slots, base::Random& random) {
  Choice choice;
  for (const DeclaredSlot& slot : slots) choice.push_back(random.UniformInt(CountChoices(slot)));
  return choice;
}

// Most possible MRs are long, but a model must learn short ones too, so each length is as likely.
Choice SampleChoiceWithUniformLength(const std::vector<DeclaredSlot>& slots, base::Random& random) {
  Choice choice;
  std::vector<size_t> optional;
  for (const DeclaredSlot& slot : slots) {
    if (!slot.required) optional.push_back(choice.size());
    choice.push_back(random.UniformInt(slot.values.size()));
  }
  random.Shuffle(optional);
  optional.resize(random.UniformInt(optional.size() + 1));
  for (const size_t slot : optional) choice[slot] = slots[slot].values.size();
  return choice;
}

}  // namespace

std::vector<Mr> SampleMrs(const std::vector<DeclaredSlot>& declared_slots, int64_t count,
                          uint64_t seed) {
  std::vector<DeclaredSlot> slots = declared_slots;
  std::erase_if(slots, [](const DeclaredSlot& slot) { return slot.values.empty(); });
  double possible_count = 1;
  for (const DeclaredSlot& slot : slots) possible_count *= static_cast<double>(CountChoices(slot));
  if (std::ranges::none_of(slots, &DeclaredSlot::required)) --possible_count;  // The empty MR.
  const auto target_count =
      static_cast<int64_t>(std::min(possible_count, static_cast<double>(count)));
  base::Random random(seed, "declared slots");
  boost::unordered_flat_set<Choice> seen;
  std::vector<Mr> mrs;
  // After a repeat every MR is as likely, so that the last of n are found in n log n samples.
  for (bool is_duplicate = false; std::ssize(mrs) < target_count;) {
    const Choice choice = is_duplicate ? SampleUniformChoice(slots, random)
                                       : SampleChoiceWithUniformLength(slots, random);
    is_duplicate = !seen.insert(choice).second;
    if (is_duplicate) continue;
    Mr mr;
    for (size_t slot = 0; slot < slots.size(); ++slot) {
      const std::vector<std::string>& values = slots[slot].values;
      if (choice[slot] < values.size())
        mr.roots.push_back({slots[slot].name, values[choice[slot]], {}});
    }
    if (!mr.roots.empty()) mrs.push_back(std::move(mr));
  }
  return mrs;
}

}  // namespace wsdist::data
