#include "infer/mr_validation.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace wsdist::infer {
namespace {

void ValidateMr(bool is_structured, std::string_view mr) {
  const data::Schema schema({{.name = "dogs", .values = {"no", "yes"}},
                             {.name = "extras", .values = {"lights", "rack"}},
                             {.name = "select", .values = {""}, .can_have_children = true}},
                            {.is_structured = is_structured});
  ValidateMrForGeneration(schema, data::ParseMr(mr));
}

TEST(MrValidationTest, RejectsSecondValueInFlatSchema) {
  EXPECT_THROW(ValidateMr(false, "dogs[yes], extras[rack], Dogs[NO]"), base::InputError);
  EXPECT_THROW(ValidateMr(false, "extras[lights], extras[rack]"), base::InputError);
  EXPECT_NO_THROW(ValidateMr(false, "dogs[yes], dogs[YES]"));
}

TEST(MrValidationTest, AllowsListsAndAlternativesInStructuredSchema) {
  EXPECT_THROW(ValidateMr(true, "dogs[yes], dogs[no]"), base::InputError);
  EXPECT_NO_THROW(ValidateMr(true, "extras[lights], extras[rack]"));
  EXPECT_NO_THROW(ValidateMr(true, "select(dogs=yes;dogs=no)"));
}

}  // namespace
}  // namespace wsdist::infer
