#include "report/slot_table.h"

#include <algorithm>
#include <format>

namespace wsdist::report {

Table BuildSlotErrorTable(const std::string& title, const std::string& note,
                          const eval::SlotErrorCountMap& error_counts) {
  constexpr size_t kMaxRows = 12;
  std::vector<std::pair<std::string, eval::SlotErrorCounts>> slots(error_counts.begin(),
                                                                   error_counts.end());
  std::ranges::stable_sort(slots, std::greater(),
                           [](const auto& slot) { return slot.second.error_count(); });
  if (slots.size() > kMaxRows) {
    auto& [name, rest] = slots[kMaxRows - 1];
    name = std::format("{} others", slots.size() - kMaxRows + 1);
    for (; slots.size() > kMaxRows; slots.pop_back()) rest += slots.back().second;
  }
  Table table{title,
              note,
              {{"Slot", Column::kCode},
               {"Values", Column::kNumber},
               {"Missing", Column::kNumber},
               {"Wrong", Column::kNumber},
               {"Added", Column::kNumber},
               {"Error rate", Column::kPercent}}};
  table.narrow = true;
  for (const auto& [name, counts] : slots) {
    const double rate = 100 * static_cast<double>(counts.error_count()) /
                        static_cast<double>(counts.expected_count);
    table.rows.push_back({name, std::to_string(counts.expected_count),
                          std::to_string(counts.missing), std::to_string(counts.wrong),
                          std::to_string(counts.added),
                          counts.expected_count == 0 ? "" : std::format("{:.1f}", rate)});
  }
  return table;
}

}  // namespace wsdist::report
