#pragma once

#include <string>

#include "eval/slot_error_counts.h"
#include "report/page.h"

namespace wsdist::report {

// The slots with the most errors first, and the rest summed in one row.
Table BuildSlotErrorTable(const std::string& title, const std::string& note,
                          const eval::SlotErrorCountMap& error_counts);

}  // namespace wsdist::report
