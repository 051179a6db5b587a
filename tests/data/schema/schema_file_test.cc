#include "data/schema/schema_file.h"

#include <format>
#include <set>

#include "data/schema/dataset_validator.h"
#include "data/test_helpers.h"

namespace wsdist::data {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::set<std::string> SampleFormattedMrs(std::string_view schema, int64_t count,
                                         uint64_t seed = 1) {
  std::set<std::string> printed;
  const std::vector<Mr> mrs = SampleMrsFromSchemaFile(TemporaryFile(schema).path(), count, seed);
  for (const Mr& mr : mrs) printed.insert(FormatMr(mr));
  EXPECT_EQ(printed.size(), mrs.size());
  return printed;
}

TEST(SchemaFileTest, EveryFormGivesAllTheSameMrs) {
  for (const char* schema : {
           "slot,values,required\nname,Tor | Ben,yes\nheight,\"1,000\",\n",
           "Slots\n\nSlot;Values;Optional;Notes\nname;Tor, Ben;no;x\nheight;1,000;yes;\n",
           "slot\tvalue\trequired\nname\tTor\trequired\nname\tBen\nheight\t1,000\toptional\n",
           R"({"name": {"values": ["Tor", "Ben", "Tor"], "required": true}, "height": ["1,000"]})",
           R"({"slots": [{"name": "name", "values": ["Tor", "Ben"], "required": true},
                         {"name": "height", "values": ["1,000"]}]})",
           R"([{"slot": "name", "values": ["Tor", "Ben"], "required": true},
               {"slot": "height", "values": ["1,000"]}])",
           R"({"properties": {"name": {"enum": ["Tor", "Ben"]}, "height": {"enum": ["1,000"]}},
               "required": ["name"]})",
       }) {
    EXPECT_THAT(SampleFormattedMrs(schema, 99),
                ElementsAre("name[Ben]", "name[Ben], height[1,000]", "name[Tor]",
                            "name[Tor], height[1,000]"))
        << schema;
  }
  EXPECT_THAT(SampleFormattedMrs(R"({"a": [1]})", 9), ElementsAre("a[1]"));
}

TEST(SchemaFileTest, SamplesShortAndLongMrsByTheSeed) {
  std::string schema = "slot,values\n";
  for (int slot = 0; slot < 12; ++slot) schema += std::format("s{},a|b|c|d|e\n", slot);
  const std::set<std::string> sampled = SampleFormattedMrs(schema, 300);
  EXPECT_EQ(sampled.size(), 300);
  std::set<size_t> lengths;
  for (const std::string& mr : sampled) lengths.insert(ParseMr(mr).roots.size());
  EXPECT_EQ(lengths.size(), 12);
  EXPECT_EQ(SampleFormattedMrs(schema, 300), sampled);
  EXPECT_NE(SampleFormattedMrs(schema, 300, 2), sampled);
}

TEST(SchemaFileTest, DeclaresTypesWithOrWithoutValues) {
  for (const char* contents :
       {"slot,type\nExtras,list\nprice,Number\n",
        R"({"properties": {"extras": {"type": "array"}, "price": {"type": "integer"}}})"}) {
    const TemporaryFile file(contents);
    EXPECT_EQ(ReadSlotTypes(file.path()),
              (SlotTypes{{"extras", SlotType::kList}, {"price", SlotType::kNumber}}));
    EXPECT_TRUE(SampleMrsFromSchemaFile(file.path(), 5, 1).empty());
  }
}

TEST(SchemaFileTest, ErrorsHaveAMessage) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "declares no slot"},
      {"slot,values\nname,\n", "no values are listed for \"name\""},
      {"slot,values,required\nname,Tor,maybe\n", ":2: required is \"maybe\""},
      {"kind,values\nname,Tor\n", ":2: expected a slot's name"},
      {"hello\n", "a schema is JSON, or a table"},
      {"{\"name\": [", "not valid JSON"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(CaptureInputError([&] { SampleFormattedMrs(entry.first, 1); }),
                HasSubstr(entry.second));
  }
}

TEST(DatasetValidatorTest, WarnsOfUncoveredSlotsAndOfLeakedPairs) {
  DatasetValidator coverage;
  coverage.AddLabeled(ParseMr("name[Tor], dogs[yes]"), "Dogs may climb Tor.");
  coverage.AddUnlabeled("mrs", ParseMr("Name[Ben]"));
  coverage.AddHeldOut("test", ParseMr("name[Tor], dogs[yes]"), "Tor takes dogs.");
  EXPECT_THAT(coverage.GetWarnings(), ElementsAre());
  coverage.AddUnlabeled("mrs", ParseMr("name[Ben], dog[no]"));
  coverage.AddHeldOut("test", ParseMr("dogs[yes], name[Tor]"), "dogs may climb Tor");
  EXPECT_THAT(coverage.GetWarnings(), ElementsAre(AllOf(HasSubstr("mrs has slots"),
                                                        HasSubstr(R"("dog" (1 use; near "dogs"))")),
                                                  HasSubstr("1 of the 2 pairs in test")));
}

}  // namespace
}  // namespace wsdist::data
