#include "weak/heuristics/slot_perturbation.h"

#include <gmock/gmock.h>

#include "weak/test_schema.h"

namespace wsdist::weak {
namespace {

using testing::Contains;

const LexicalAligner& GetAligner() {
  static const LexicalAligner aligner(
      GetTestSchema(), MakePairTable({{"dogs[yes], busy[no]", "Dogs love this quiet path."}}));
  return aligner;
}

TEST(DeleteSlotTest, DeletesASlotAndItsWords) {
  const data::AlignedExample whole =
      MakeExample("name[Fox], level[easy], length[short], dogs[no], busy[no]",
                  "Fox is a quiet and easy stroll, with no dogs.");
  std::set<std::string> lost;
  CollectOutcomes(whole, [&](data::AlignedExample& example, base::Random& random) {
    const bool dropped = DeleteSlot(GetAligner(), example, random);
    EXPECT_EQ(example.nodes.size(), dropped ? 4 : 5);
    EXPECT_EQ(example.words != whole.words, dropped);
    const std::string mr = data::FormatMr(GetTestSchema().ToMr(example.nodes));
    for (const char* word : {"Fox", "easy", "dogs"})
      EXPECT_EQ(mr.contains(word), data::JoinWords(example.words).contains(word)) << mr;
    for (const data::ResolvedNode& filler : whole.nodes) {
      if (!mr.contains(GetTestSchema()[filler.slot].name))
        lost.insert(GetTestSchema()[filler.slot].name);
    }
  });
  // No word is known to realize the other two.
  EXPECT_EQ(lost, (std::set<std::string>{"dogs", "level", "name"}));
}

TEST(InsertSlotTest, AddsAValueToMrAndTextAndSplitsNoName) {
  const auto outcomes = CollectOutcomes(
      MakeExample("name[Hard Hill], level[easy], viewScore[fine]", "Try Hard Hill!"),
      [](data::AlignedExample& example, base::Random& random) {
        const bool inserted = InsertSlot(GetAligner(), example, random);
        EXPECT_EQ(example.nodes.size(), inserted ? 4 : 3);
        EXPECT_TRUE(data::JoinWords(example.words).ends_with("Hard Hill!"));
      });
  EXPECT_THAT(outcomes, Contains("name[Hard Hill], level[easy], length[short], viewScore[fine]: "
                                 "Try short Hard Hill!"));
  // Two slots have this value, so it comes with its slot's name.
  for (const std::string& outcome : outcomes) {
    const bool named = outcome.contains("long length ") || outcome.contains("length long");
    EXPECT_EQ(outcome.contains("length[long]"), named) << outcome;
  }
}

TEST(InsertSlotTest, SkipsASharedValueWhoseSlotNameIsNoWord) {
  const data::Schema schema({{.name = "size", .values = {"big"}}, {.name = "_", .values = {"big"}}},
                            {});
  const LexicalAligner aligner(schema, {});
  for (uint64_t seed = 0; seed < 20; ++seed) {
    data::AlignedExample example =
        data::BuildAlignedExample(schema, data::ParseMr("size[big]"), "It is big");
    base::Random random(seed);
    EXPECT_FALSE(InsertSlot(aligner, example, random));
  }
}

}  // namespace
}  // namespace wsdist::weak
