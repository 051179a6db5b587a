#include "data/schema/coverage_state.h"

#include <gmock/gmock.h>

#include <set>

#include "base/random.h"
#include "data/test_domains.h"

namespace wsdist::data {
namespace {

// The brackets and copies of a text that takes allowed actions at random, with forced completion
// after `max_free_steps`.
std::string DecodeRandomly(const TestDomain& domain, std::string_view mr, uint64_t seed) {
  const std::vector<ResolvedNode> nodes = domain.MakeExample(mr).nodes;
  CoverageState coverage(domain.schema, nodes);
  base::Random random(seed);
  const auto max_free_steps = static_cast<int32_t>(random.UniformInt(30));
  int32_t deadline = 1000;
  std::string text;
  std::vector<DecoderAction> actions;
  for (int32_t step = 0; step < deadline; ++step) {
    if (step == max_free_steps) deadline = step + coverage.GetMaxRemainingActions();
    coverage.GetAllowedActions(step >= max_free_steps, actions);
    const DecoderAction action = random.SampleElement(actions);
    const int32_t node = coverage.ApplyAction(action);
    if (action.kind == DecoderAction::Kind::kEnd) return text;
    if (action.kind == DecoderAction::Kind::kOpen) text += "[";
    if (action.kind == DecoderAction::Kind::kClose) text += "]";
    if (action.kind == DecoderAction::Kind::kCopy) text += nodes[node].text;
  }
  return "no end";
}

std::set<std::string> CollectOutcomes(const TestDomain& domain, std::string_view mr) {
  std::set<std::string> outcomes;
  for (uint64_t seed = 0; seed < 2000; ++seed) outcomes.insert(DecodeRandomly(domain, mr, seed));
  return outcomes;
}

TEST(CoverageStateTest, RealizesEveryAnnotatedNodeOnceInAnyOrder) {
  EXPECT_THAT(
      CollectOutcomes(MakeTreeDomain(), "[yes ] [tell [why alert ] [tide low ] [__port__ Å ] ]"),
      testing::UnorderedElementsAre("[][[low][Å]]", "[][[Å][low]]", "[[low][Å]][]",
                                    "[[Å][low]][]"));
}

TEST(CoverageStateTest, OmitsANodeOnlyIfItsDuplicateIsRealized) {
  EXPECT_THAT(
      CollectOutcomes(MakeTreeDomain(), "[tell [tide low ] [__port__ Å ] ] [tell [__port__ Å ] ]"),
      testing::UnorderedElementsAre("[[low][Å]][[Å]]", "[[Å][low]][[Å]]", "[[low][Å]][]",
                                    "[[Å][low]][]", "[[low]][[Å]]"));
}

TEST(CoverageStateTest, WithoutSpansEndsOnlyAfterEveryCopyValue) {
  EXPECT_THAT(CollectOutcomes(MakeSlotListDomain(), "name[Å], level[easy], dogs[yes]"),
              testing::Each(AllOf(testing::HasSubstr("Å"), testing::HasSubstr("easy"),
                                  Not(testing::HasSubstr("yes")))));
}

}  // namespace
}  // namespace wsdist::data
