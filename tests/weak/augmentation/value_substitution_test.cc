#include "weak/augmentation/value_substitution.h"

#include <gmock/gmock.h>

#include <set>

#include "data/test_domains.h"

namespace wsdist::weak {
namespace {

using testing::ElementsAre;

// Returns every distinct "MR: text" over many seeds.
std::set<std::string> CollectChangedResults(
    const data::AlignedExample& example, const SubstitutionProbabilities& probabilities,
    const data::Schema& schema = data::MakeSlotListDomain().schema) {
  std::set<std::string> outcomes;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    base::Random random(seed);
    const data::AlignedExample substituted =
        SubstituteValues(example, schema, probabilities, random);
    EXPECT_EQ(substituted.masked.size(), substituted.words.size());
    outcomes.insert(data::FormatMr(schema.ToMr(substituted.nodes)) + ": " +
                    data::FormatText(schema, substituted, data::TextFormat::kSpanAnnotated));
  }
  return outcomes;
}

TEST(ValueSubstitutionTest, ZeroProbabilitiesChangeNothing) {
  EXPECT_THAT(
      CollectChangedResults(
          data::MakeSlotListDomain().MakeExample("name[Fox], level[easy]", "FOX is easy."), {}),
      ElementsAre("name[Fox], level[easy]: FOX is easy."));
}

TEST(ValueSubstitutionTest, SubstitutesAValueInTheMrAndAtEveryMention) {
  EXPECT_THAT(CollectChangedResults(data::MakeSlotListDomain().MakeExample("name[Fox], level[easy]",
                                                                           "Fox (Fox) is easy"),
                                    {.substitute_open = 1}),
              ElementsAre("name[Alder Way], level[easy]: Alder Way (Alder Way) is easy",
                          "name[Café Ridge], level[easy]: Café Ridge (Café Ridge) is easy",
                          "name[Fox], level[easy]: Fox (Fox) is easy"));
}

TEST(ValueSubstitutionTest, LeavesValuesThatTheTextParaphrases) {
  EXPECT_THAT(CollectChangedResults(data::MakeSlotListDomain().MakeExample("level[easy], dogs[yes]",
                                                                           "easy with dogs"),
                                    {.substitute_categorical = 1}),
              ElementsAre("level[easy], dogs[yes]: easy with dogs",
                          "level[hard], dogs[yes]: hard with dogs"));
}

TEST(ValueSubstitutionTest, SubstitutesACategoricalNumberOnlyByAnother) {
  const data::Schema schema({{.name = "fee", .values = {"cheap", "dear", "over 9", "under 5"}}},
                            {});
  EXPECT_THAT(CollectChangedResults(
                  data::BuildAlignedExample(schema, data::ParseMr("fee[cheap]"), "a cheap trip"),
                  {.substitute_categorical = 1}, schema),
              ElementsAre("fee[cheap]: a cheap trip", "fee[dear]: a dear trip"));
}

TEST(ValueSubstitutionTest, NeitherChangesNorCreatesSlotsWithEqualValues) {
  const data::Schema schema({{"a", {"high", "low"}}, {"b", {"high", "low"}}}, {});
  EXPECT_THAT(CollectChangedResults(
                  data::BuildAlignedExample(schema, data::ParseMr("a[low], b[low]"), "low low"),
                  {.substitute_categorical = 1}, schema),
              ElementsAre("a[low], b[low]: low low"));
  EXPECT_THAT(CollectChangedResults(
                  data::BuildAlignedExample(schema, data::ParseMr("a[low], b[high]"), "low high"),
                  {.substitute_categorical = 1}, schema),
              ElementsAre("a[low], b[high]: low high"));
}

TEST(ValueSubstitutionTest, KeepsACapitalThatStartsASentence) {
  EXPECT_THAT(CollectChangedResults(data::MakeSlotListDomain().MakeExample("level[easy]", "Easy!"),
                                    {.substitute_categorical = 1}),
              ElementsAre("level[easy]: Easy!", "level[hard]: Hard!"));
}

TEST(ValueSubstitutionTest, MovesSpanBoundariesAndChangesEqualValuesTogether) {
  const data::TestDomain tides = data::MakeTreeDomain();
  EXPECT_THAT(CollectChangedResults(tides.MakeExamples()[3], {.substitute_open = 1}, tides.schema),
              testing::Contains("[but [tell [tide low ] [__port__ Port Ellen ] ] [tell [tide high "
                                "] [__port__ Port Ellen ] ] ]: "
                                "[but [tell At [__port__ Port Ellen ] it is [tide low ] ] , but "
                                "[tell soon [tide high ] ] ]"));
}

TEST(ValueSubstitutionTest, ASynthesizedValueMatchesInItsText) {
  const data::TestDomain trails = data::MakeSlotListDomain();
  std::set<std::string> names;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    base::Random random(seed);
    const data::AlignedExample substituted =
        SubstituteValues(trails.MakeExamples()[0], trails.schema, {.synthesize = 1}, random);
    EXPECT_EQ(data::JoinWords(substituted.words), substituted.nodes[0].text + " is easy.");
    names.insert(substituted.nodes[0].text);
  }
  EXPECT_GT(names.size(), 150);
}

TEST(ValueSubstitutionTest, MasksOpenValuesAndOtherWordsWithCapitals) {
  base::Random random(1);
  const data::AlignedExample example =
      data::MakeSlotListDomain().MakeExample("name[Alder Way], level[easy]", "Try Alder Way, easy");
  EXPECT_THAT(
      SubstituteValues(example, data::MakeSlotListDomain().schema, {.mask_value = 1}, random)
          .masked,
      ElementsAre(true, true, true, false, false));
  EXPECT_THAT(
      SubstituteValues(example, data::MakeSlotListDomain().schema, {.mask_word = 1}, random).masked,
      testing::Each(true));
}

}  // namespace
}  // namespace wsdist::weak
