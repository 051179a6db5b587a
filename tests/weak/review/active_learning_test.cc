#include "weak/review/active_learning.h"

#include <gmock/gmock.h>

namespace wsdist::weak {
namespace {

using testing::ElementsAre;
using testing::Field;

std::vector<LabelingSelection> SelectMrs(
    const std::vector<std::pair<std::string, float>>& weighted_mrs, size_t count) {
  const data::Schema schema(
      {{.name = "name", .values = {"Fox", "Owl", "Yew"}, .is_open_vocabulary = true},
       {.name = "level", .values = {"easy", "hard"}},
       {.name = "dogs", .values = {"no", "yes"}}},
      {});
  std::vector<LabelingCandidate> candidates;
  candidates.reserve(weighted_mrs.size());
  for (const auto& [mr, weight] : weighted_mrs)
    candidates.push_back({schema.ResolveMr(data::ParseMr(mr)), weight});
  const std::vector<std::vector<data::ResolvedNode>> labeled{
      schema.ResolveMr(data::ParseMr("name[Fox], level[easy]"))};
  return SelectMrsToLabel(schema, labeled, candidates, count);
}

auto HasCandidateIndex(size_t candidate) {
  return Field(&LabelingSelection::candidate_index, candidate);
}

TEST(ActiveLearningTest, PrefersUncoveredFeatures) {
  const auto selections = SelectMrs({{"name[Owl], level[easy]", 0}, {"name[Fox], dogs[no]", 1}}, 1);
  ASSERT_THAT(selections, ElementsAre(HasCandidateIndex(1)));
  EXPECT_EQ(selections[0].reason, "no text yet for dogs, dogs[no]");
}

TEST(ActiveLearningTest, PrefersLowWeight) {
  const auto selections =
      SelectMrs({{"name[Owl], level[easy]", 0.9}, {"name[Yew], level[easy]", 0.25}}, 5);
  ASSERT_THAT(selections, ElementsAre(HasCandidateIndex(1), HasCandidateIndex(0)));
  EXPECT_EQ(selections[0].reason, "its annotation has weight 0.25");
}

TEST(ActiveLearningTest, AvoidsRedundantSelections) {
  EXPECT_THAT(SelectMrs({{"name[Owl], dogs[no]", 0},
                         {"name[Yew], dogs[no]", 0.1},
                         {"name[Fox], level[hard]", 0.5}},
                        2),
              ElementsAre(HasCandidateIndex(0), HasCandidateIndex(2)));
}

}  // namespace
}  // namespace wsdist::weak
