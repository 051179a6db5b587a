#include "base/random.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace wsdist::base {
namespace {

// Seed 0 starts SplitMix64 at state 0, whose outputs are well known.
TEST(RandomTest, IsSplitMix64) {
  Random random(0);
  EXPECT_EQ(random.Next(), 0xE220A8397B1DCDAF);
  EXPECT_EQ(random.Next(), 0x6E789E6AA1B965F4);
}

TEST(RandomTest, DependsOnlyOnSeedAndLabels) {
  EXPECT_EQ(Random(1, "order", 2).Next(), Random(1, std::string("order"), int64_t{2}).Next());
  const std::set first_outputs = {Random(1).Next(),
                                  Random(1, 0).Next(),
                                  Random(1, 2, 3).Next(),
                                  Random(1, 3, 2).Next(),
                                  Random(2, 1, 3).Next(),
                                  Random(1, "ab", "c").Next(),
                                  Random(1, "a", "bc").Next(),
                                  Random(1, "abc").Next()};
  EXPECT_EQ(first_outputs.size(), 8);
}

TEST(RandomTest, ShufflesUniformly) {
  std::map<std::vector<int>, int> counts;
  for (int epoch = 0; epoch < 6000; ++epoch) {
    std::vector order = {0, 1, 2};
    Random(1, "order", epoch).Shuffle(order);
    ++counts[order];
  }
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 120);
}

TEST(RandomTest, BernoulliMatchesProbability) {
  Random random(1);
  int hits = 0;
  for (int trial = 0; trial < 10000; ++trial) hits += random.Bernoulli(0.3) ? 1 : 0;
  EXPECT_NEAR(hits, 3000, 180);
}

}  // namespace
}  // namespace wsdist::base
