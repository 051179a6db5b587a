#include "train/shuffled_sampler.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace wsdist::train {
namespace {

std::vector<int64_t> SampleIndices(ShuffledSampler sampler, int64_t begin, int64_t count) {
  std::vector<int64_t> indices(count);
  for (int64_t& index : indices) index = sampler.GetIndex(begin++);
  return indices;
}

TEST(ShuffledSamplerTest, EachEpochIsANewPermutation) {
  const ShuffledSampler sampler(7, 20);
  std::vector<int64_t> all_indices(20);
  std::ranges::iota(all_indices, 0);
  EXPECT_TRUE(std::ranges::is_permutation(SampleIndices(sampler, 0, 20), all_indices));
  EXPECT_TRUE(std::ranges::is_permutation(SampleIndices(sampler, 20, 20), all_indices));
  EXPECT_NE(SampleIndices(sampler, 0, 20), SampleIndices(sampler, 20, 20));
  EXPECT_NE(SampleIndices(sampler, 0, 20), SampleIndices(ShuffledSampler(8, 20), 0, 20));
  EXPECT_EQ(SampleIndices(ShuffledSampler(7, 1), 0, 3), std::vector<int64_t>(3));
}

TEST(ShuffledSamplerTest, IndexIsIndependentOfAccessOrder) {
  ShuffledSampler sampler(7, 13);
  const std::vector<int64_t> expected = SampleIndices(sampler, 0, 100);
  base::Random random(1);
  for (int i = 0; i < 200; ++i) {
    const auto position = static_cast<int64_t>(random.UniformInt(100));
    EXPECT_EQ(sampler.GetIndex(position), expected[position]);
  }
}

}  // namespace
}  // namespace wsdist::train
