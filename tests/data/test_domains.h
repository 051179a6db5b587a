#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/schema/aligned_example.h"
#include "data/schema/schema_builder.h"

// Tiny domains of each shape.
namespace wsdist::data {

using PairList = std::vector<std::pair<std::string, std::string>>;

inline Schema InferSchema(const PairList& pairs) {
  SchemaBuilder builder;
  base::StringTable mrs;
  base::StringTable texts;
  for (const auto& [mr, text] : pairs) {
    builder.Add(ParseMr(mr));
    mrs.Add(mr);
    texts.Add(text);
  }
  return builder.Build(mrs, texts);
}

struct TestDomain {
  Schema schema;
  PairList pairs;

  AlignedExample MakeExample(std::string_view mr, std::string_view text = "") const {
    return BuildAlignedExample(schema, ParseMr(mr), text);
  }
  std::vector<AlignedExample> MakeExamples() const {
    std::vector<AlignedExample> examples;
    examples.reserve(pairs.size());
    for (const auto& [mr, text] : pairs) examples.push_back(MakeExample(mr, text));
    return examples;
  }
};

// One open slot, one copy slot, and one with non-lexical values.
inline TestDomain MakeSlotListDomain() {
  return {
      Schema({{.name = "name",
               .values = {"Alder Way", "Café Ridge", "Fox"},
               .is_open_vocabulary = true,
               .is_copy_slot = true,
               .parents = {-1}},
              {.name = "level", .values = {"easy", "hard"}, .is_copy_slot = true, .parents = {-1}},
              {.name = "dogs",
               .values = {"no", "yes"},
               .non_lexical_values = {"no", "yes"},
               .parents = {-1}}},
             {}),
      {{"name[Alder Way], level[easy]", "Alder Way is easy."},
       {"name[Fox], level[hard], dogs[no]", "Fox is a hard walk, and dogs may not come."},
       {"dogs[yes]", "Dogs may come."},
       {"name[Café Ridge]", "Try (Café Ridge)!"},
       {"name[Fox], dogs[yes]", "Take dogs."},
       {"name[New Hill], level[hard]", "New Hill is hard, as New Hill is steep."},
       {"level[easy]", "Easy"}}};
}

// Trees, with brackets, a placeholder for the port, and a node that texts never mark.
inline TestDomain MakeTreeDomain() {
  const PairList pairs{
      {"[tell [why asked ] [tide high ] [__port__ Oban ] ]",
       "[tell It is [tide high ] at [__port__ __port__ ] ] ."},
      {"[tell [why asked ] [__port__ Wick ] [tide low ] ]",
       "[tell [__port__ __port__ ] has a [tide low ] tide ] ."},
      {"[yes ] [tell [why alert ] [tide high ] ]", "[yes Yes ] , [tell it is [tide high ] ] ."},
      {"[but [tell [tide low ] [__port__ Oban ] ] [tell [tide high ] [__port__ Oban ] ] ]",
       "[but [tell At [__port__ __port__ ] it is [tide low ] ] , but [tell soon [tide high ] ] ]"},
      {"[but [tell [tide low ] [__port__ Port Ellen ] ] [tell [tide high ] [__port__ Wick ] ] ]",
       "[but [tell [tide High ] at [__port__ __port__ ] ] , [tell [tide low ] at [__port__ "
       "__port__ ] ] ]"},
      {"[yes ]", "[yes Sure ] !"},
      {"[tell [why alert ] [tide low ] ]", "[tell It is [tide low ] ]"}};
  return {InferSchema(pairs), pairs};
}

}  // namespace wsdist::data
