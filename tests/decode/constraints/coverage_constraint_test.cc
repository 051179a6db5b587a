#include "decode/constraints/coverage_constraint.h"

#include <gmock/gmock.h>

#include "data/test_domains.h"

namespace wsdist::decode {
namespace {

using testing::ElementsAre;

// Returns the penalties of EOS, copying `name`, copying `level`, and any word.
std::vector<float> ComputeInitialPenalties(bool enforced) {
  const data::TestDomain domain = data::MakeSlotListDomain();
  const std::vector<data::DecoderAction> actions{{data::DecoderAction::Kind::kEnd},
                                                 {data::DecoderAction::Kind::kCopy, 0},
                                                 {data::DecoderAction::Kind::kCopy, 1}};
  const CoverageConstraint constraint(
      nn::DeviceContext(), {actions, 10, enforced},
      {data::CoverageState(domain.schema, domain.MakeExample("name[Fox]").nodes)});
  return nn::CopyToHost<float>(constraint.ComputePenalties());
}

TEST(CoverageConstraintTest, PenalizesEosBeforeRequiredCopy) {
  EXPECT_THAT(ComputeInitialPenalties(true),
              ElementsAre(kConstraintPenalty, 0, kConstraintPenalty, 0));
}

TEST(CoverageConstraintTest, PenalizesCopyOfAbsentSlotWhenNotEnforced) {
  EXPECT_THAT(ComputeInitialPenalties(false), ElementsAre(0, 0, kConstraintPenalty, 0));
}

}  // namespace
}  // namespace wsdist::decode
