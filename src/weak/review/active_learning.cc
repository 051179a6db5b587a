#include "weak/review/active_learning.h"

#include <algorithm>
#include <format>
#include <numeric>

namespace wsdist::weak {
namespace {

// The sorted IDs of an MR's features, which are its slots and its categorical values.
using FeatureIds = std::vector<int32_t>;

class FeatureCoverage {
 public:
  explicit FeatureCoverage(const data::Schema& schema) : schema_(&schema) {
    for (const data::Slot& slot : schema.slots()) names_.push_back(slot.name);
    for (const data::Slot& slot : schema.slots()) {
      first_value_ids_.push_back(static_cast<int32_t>(names_.size()));
      if (!IsCategorical(slot)) continue;
      for (const std::string& value : slot.values)
        names_.push_back(std::format("{}[{}]", slot.name, value));
    }
    example_counts_.resize(names_.size());
  }

  FeatureIds GetFeatureIds(std::span<const data::ResolvedNode> mr) const {
    FeatureIds features;
    for (const data::ResolvedNode& node : mr) {
      features.push_back(node.slot);
      if (IsCategorical((*schema_)[node.slot]) && node.value >= 0)
        features.push_back(first_value_ids_[node.slot] + node.value);
    }
    std::ranges::sort(features);
    features.erase(std::ranges::unique(features).begin(), features.end());
    return features;
  }

  void AddExample(const FeatureIds& features) {
    for (const int32_t feature : features) ++example_counts_[feature];
  }

  // A feature's first example is worth 1, its second a quarter, its third a ninth.
  float ComputeCoverageGain(const FeatureIds& features) const {
    float gain = 0;
    for (const int32_t feature : features)
      gain += 1 / ((1 + example_counts_[feature]) * (1 + example_counts_[feature]));
    return gain;
  }

  std::string FormatUncoveredFeatures(const FeatureIds& features) const {
    std::string list;
    for (const int32_t feature : features) {
      if (example_counts_[feature] == 0) list += (list.empty() ? "" : ", ") + names_[feature];
    }
    return list;
  }

 private:
  static bool IsCategorical(const data::Slot& slot) {
    return !slot.is_open_vocabulary && slot.values.size() > 1;
  }

  const data::Schema* schema_;
  std::vector<std::string> names_;
  std::vector<int32_t> first_value_ids_;  // By slot.
  std::vector<float> example_counts_;
};

float ComputeDiceSimilarity(const FeatureIds& left, const FeatureIds& right) {
  const auto shared = std::ranges::count_if(
      left, [&](int32_t feature) { return std::ranges::binary_search(right, feature); });
  return 2 * static_cast<float>(shared) / std::max<float>(left.size() + right.size(), 1);
}

}  // namespace

std::vector<LabelingSelection> SelectMrsToLabel(
    const data::Schema& schema, std::span<const std::vector<data::ResolvedNode>> labeled,
    std::span<const LabelingCandidate> candidates, size_t count) {
  constexpr size_t kMaxComparedExamples = 500;
  FeatureCoverage coverage(schema);
  std::vector<FeatureIds> features;
  features.reserve(candidates.size());
  for (const LabelingCandidate& candidate : candidates)
    features.push_back(coverage.GetFeatureIds(candidate.mr));
  std::vector<size_t> remaining(candidates.size());
  std::ranges::iota(remaining, 0);
  std::vector<float> max_similarity(candidates.size());
  const auto compare = [&](const FeatureIds& example) {
    for (const size_t i : remaining)
      max_similarity[i] = std::max(max_similarity[i], ComputeDiceSimilarity(features[i], example));
  };
  for (size_t i = 0; i < labeled.size(); ++i) {
    const FeatureIds example = coverage.GetFeatureIds(labeled[i]);
    coverage.AddExample(example);
    if (labeled.size() - i <= kMaxComparedExamples) compare(example);
  }

  std::vector<LabelingSelection> selections;
  while (selections.size() < count && !remaining.empty()) {
    const size_t best = std::ranges::max(remaining, {}, [&](size_t i) {
      return coverage.ComputeCoverageGain(features[i]) - candidates[i].weight - max_similarity[i];
    });
    const std::string uncovered = coverage.FormatUncoveredFeatures(features[best]);
    selections.push_back({best, uncovered.empty() ? std::format("its annotation has weight {:.2f}",
                                                                candidates[best].weight)
                                                  : "no text yet for " + uncovered});
    std::erase(remaining, best);
    coverage.AddExample(features[best]);
    compare(features[best]);
  }
  return selections;
}

}  // namespace wsdist::weak
