#include "eval/pooled_bleu.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/error.h"

namespace wsdist::eval {
namespace {

double ComputePooledBleu(const std::string& pool_by) {
  const TestSet test{
      .mrs = {data::ParseMr("name[A], dogs[yes]"), data::ParseMr("dogs[yes], name[B]"),
              data::ParseMr("name[B], dogs[no]")},
      .references = {{"A lets dogs come in", "A is fine"},
                     {"B is for dogs too"},
                     {"B is for men only"}},
      .pool_by = pool_by};
  return ComputePooledSentenceBleu(test,
                                   {"B is for dogs too", "b is for dogs too", "B is for men"});
}

TEST(PooledSentenceBleuTest, AveragesRowsWithoutSmoothing) {
  EXPECT_NEAR(ComputePooledBleu("all"), 100 * (0 + 0 + 1 + std::exp(1 - 5.0 / 4)) / 4, 1e-9);
}

TEST(PooledSentenceBleuTest, PoolsRowsThatAgreeOnTheNamedSlots) {
  EXPECT_NEAR(ComputePooledBleu("Dogs"), 100 * (1 + 1 + 1 + std::exp(1 - 5.0 / 4)) / 4, 1e-9);
  EXPECT_THROW(ComputePooledBleu("cats"), base::InputError);
}

}  // namespace
}  // namespace wsdist::eval
