#include "data/schema/copy_values.h"

#include <gmock/gmock.h>

#include "data/test_domains.h"

namespace wsdist::data {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(CopyValuesTest, ListsOnlyCategoricalLexicalValues) {
  EXPECT_THAT(GetCategoricalCopyValues(MakeSlotListDomain().schema),
              ElementsAre(Field(&ResolvedNode::text, "easy"), Field(&ResolvedNode::text, "hard")));
}

TEST(CopyValuesTest, ANonLexicalValueIsNeverMissing) {
  const TestDomain trails = MakeSlotListDomain();
  const AlignedExample pair = trails.MakeExample("name[Fox], level[easy], dogs[no]", "Try Fox.");
  EXPECT_THAT(FindMissingValues(trails.schema, pair.nodes,
                                FindValueMentions(trails.schema, pair, NormalizeWords(pair.words))),
              ElementsAre(Field(&ResolvedNode::text, "easy")));
}

}  // namespace
}  // namespace wsdist::data
