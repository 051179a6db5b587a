#include "weak/scoring/quality_weight.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"

namespace wsdist::weak {
namespace {

using enum run::WeightKind;

run::PairScores MakeScoresWithGap(float gap) { return {1, -3, gap - 3}; }

TEST(WeightNormalizerTest, LiteralIsOneMinusTheScaledExponentialOfTheGap) {
  const std::vector<run::PairScores> corpus{MakeScoresWithGap(0.5), MakeScoresWithGap(-1),
                                            MakeScoresWithGap(2), MakeScoresWithGap(3)};
  const WeightNormalizer scale = WeightNormalizer::Fit(kLiteral, corpus);
  for (const float gap : {0.5F, -1.0F, 2.0F, 3.0F}) {
    const double scaled = (std::exp(std::abs(gap)) - std::exp(0.5)) / (std::exp(3) - std::exp(0.5));
    EXPECT_NEAR(scale(MakeScoresWithGap(gap)), 1 - scaled, 1e-6);
  }
  EXPECT_EQ(scale(MakeScoresWithGap(0)), 1);
  EXPECT_EQ(scale(MakeScoresWithGap(50)), 0);
}

TEST(WeightNormalizerTest, LiteralDoesNotOverflow) {
  const WeightNormalizer scale =
      WeightNormalizer::Fit(kLiteral, std::vector{MakeScoresWithGap(1), MakeScoresWithGap(5000)});
  EXPECT_EQ(scale(MakeScoresWithGap(1)), 1);
  EXPECT_NEAR(scale(MakeScoresWithGap(4999)), 1 - std::exp(-1), 1e-6);
  EXPECT_EQ(scale(MakeScoresWithGap(5000)), 0);
}

TEST(WeightNormalizerTest, NoneAndACorpusOfOneGapGiveOne) {
  EXPECT_EQ(WeightNormalizer::Fit(kNone, std::vector{MakeScoresWithGap(1), MakeScoresWithGap(2)})(
                MakeScoresWithGap(2)),
            1);
  EXPECT_EQ(
      WeightNormalizer::Fit(kLiteral, std::vector{MakeScoresWithGap(2)})(MakeScoresWithGap(2)), 1);
}

TEST(WeightNormalizerTest, DmiGrowsWithEachScoreAndSurvivesJson) {
  base::Random random(1);
  std::vector<run::PairScores> corpus(3000);
  for (run::PairScores& pair : corpus)
    pair = {random.Uniform(), -random.Uniform(), random.Uniform()};
  const WeightNormalizer scale = WeightNormalizer::Fit(kDmi, corpus);
  const WeightNormalizer stored = nlohmann::json::parse(nlohmann::json(scale).dump());
  for (const run::PairScores& pair : corpus) {
    ASSERT_GE(scale(pair), 0);
    ASSERT_LE(scale(pair), 1);
    ASSERT_EQ(stored(pair), scale(pair));
  }
  const float median_weight = scale({0.8F, -0.5F, 0.5F});
  EXPECT_GT(scale({1, -0.5F, 0.5F}), median_weight);
  EXPECT_GT(scale({0.8F, -0.1F, 0.5F}), median_weight);
  EXPECT_GT(scale({0.8F, -0.5F, 0.9F}), median_weight);
  EXPECT_EQ(scale({1, 1e30F, 1e30F}), 1);
  EXPECT_EQ(scale({0, 1e30F, 1e30F}), 0);
}

}  // namespace
}  // namespace wsdist::weak
