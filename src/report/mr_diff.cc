#include "report/mr_diff.h"

#include <format>

#include "data/mr/mr_key.h"
#include "eval/slot_error_counts.h"

namespace wsdist::report {
namespace {

std::string FormatPairList(std::string_view verb, const std::vector<data::SlotValuePair>& pairs) {
  std::string list;
  for (const auto& [slot, value] : pairs) {
    list += std::format("{}{}[{}]", list.empty() ? verb : ", ", slot, value);
  }
  return list.empty() ? list : list + '.';
}

}  // namespace

std::string FormatMrDiff(std::string_view expected_mr, std::string_view predicted_mr) {
  const data::Mr expected = data::NormalizeSpelling(data::ParseMr(expected_mr));
  const data::Mr predicted = data::NormalizeSpelling(data::ParseMr(predicted_mr));
  if (data::HaveSameStructure(expected, predicted)) return "The same.";
  const eval::SlotValueDifference difference(expected, predicted);
  const std::string missing = FormatPairList("Lacks ", difference.missing);
  const std::string extra = FormatPairList(missing.empty() ? "Adds " : " Adds ", difference.extra);
  return missing.empty() && extra.empty() ? "The same slots and values, in another structure."
                                          : missing + extra;
}

}  // namespace wsdist::report
