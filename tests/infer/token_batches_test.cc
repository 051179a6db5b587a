#include "infer/token_batches.h"

#include <gmock/gmock.h>

namespace wsdist::infer {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST(TokenBatchesTest, BoundsPaddedSizeAndKeepsOrder) {
  std::vector<data::AlignedExample> examples(7, {{}, std::vector<data::Word>(10)});
  EXPECT_THAT(SplitByTokenCount(examples, 70), ElementsAre(SizeIs(7)));
  examples[3].words.resize(35);
  EXPECT_THAT(SplitByTokenCount(examples, 70), ElementsAre(SizeIs(3), SizeIs(2), SizeIs(2)));
  examples[3].nodes.resize(100);
  const auto batches = SplitByTokenCount(examples, 70);
  ASSERT_THAT(batches, ElementsAre(SizeIs(3), SizeIs(1), SizeIs(3)));
  EXPECT_EQ(batches[1].data(), &examples[3]);
  EXPECT_THAT(SplitByTokenCount({}, 70), IsEmpty());
}

}  // namespace
}  // namespace wsdist::infer
