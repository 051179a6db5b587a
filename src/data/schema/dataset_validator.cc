#include "data/schema/dataset_validator.h"

#include <algorithm>
#include <format>
#include <utility>

#include "data/mr/mr_key.h"
#include "data/mr/mr_nodes.h"
#include "data/text/match_key.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// A pair is the same with its slots in another order, or its text in another case.
std::string MakePairKey(const Mr& mr, std::string_view text) {
  return MakeStructureKey({"", MakeMatchKey(text), NormalizeSpelling(mr).roots});
}

}  // namespace

void DatasetValidator::AddLabeled(const Mr& mr, std::string_view text) {
  ForEachNode(mr.roots, [&](const MrNode& node) {
    if (labels_.try_emplace(node.label).second) labels_.try_emplace(ToLowercase(node.label));
  });
  pairs_.try_emplace(MakePairKey(mr, text));
}

void DatasetValidator::AddUnlabeled(const std::string& file, const Mr& mr) {
  ForEachNode(mr.roots, [&](const MrNode& node) {
    if (labels_.contains(node.label) || labels_.contains(ToLowercase(node.label))) return;
    ++files_[file].uncovered_label_counts[node.label];
  });
}

void DatasetValidator::AddHeldOut(const std::string& file, const Mr& mr, std::string_view text) {
  AddUnlabeled(file, mr);
  FileStatistics& statistics = files_[file];
  ++statistics.pair_count;
  if (pairs_.contains(MakePairKey(mr, text)) && ++statistics.leaked_pair_count == 1)
    statistics.first_leaked_pair = text;
}

std::vector<std::string> DatasetValidator::GetWarnings() const {
  constexpr size_t kMaxSlotsShown = 10;
  std::vector<std::string> known;
  known.reserve(labels_.size());
  for (const auto& label : labels_) known.push_back(label.first);
  std::ranges::sort(known);
  std::vector<std::string> warnings;
  for (const auto& [name, file] : files_) {
    std::string slots;
    size_t count = 0;
    for (const auto& [label, occurrence_count] : file.uncovered_label_counts) {
      if (++count > kMaxSlotsShown) break;
      const std::string nearest = FindClosestMatch(label, known);
      slots += std::format("{}{} ({} {}{})", count > 1 ? ", " : "", QuoteForMessage(label),
                           occurrence_count, occurrence_count == 1 ? "use" : "uses",
                           nearest.empty() ? "" : "; near " + QuoteForMessage(nearest));
    }
    if (count > kMaxSlotsShown)
      slots += std::format(" and {} more", file.uncovered_label_counts.size() - kMaxSlotsShown);
    if (count > 0) {
      warnings.push_back(
          std::format("{} has slots that no labeled text covers, so the model cannot learn to "
                      "generate them: {}",
                      name, slots));
    }
    if (file.leaked_pair_count > 0) {
      warnings.push_back(std::format(
          "{} of the {} pairs in {} are also labeled for training, which inflates the scores; the "
          "first is {}",
          file.leaked_pair_count, file.pair_count, name, QuoteForMessage(file.first_leaked_pair)));
    }
  }
  return warnings;
}

}  // namespace wsdist::data
