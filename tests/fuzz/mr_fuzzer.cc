// Any bytes are rejected or parsed, and whatever is parsed prints and parses back in every syntax.

#include "data/io/line_reader.h"
#include "data/mr/mr.h"
#include "fuzz/harness.h"

namespace wsdist::fuzz {

void FuzzOneInput(std::string_view input) {
  data::Mr mr;
  if (!RunsWithoutInputError([&] { mr = data::ParseMr(input); })) return;
  // Files are read as composed UTF-8 without NUL, and JSON can hold nothing else.
  if (data::NormalizeLine(input) != input) return;
  for (const data::MrSyntax syntax :
       {data::MrSyntax::kSlots, data::MrSyntax::kTree, data::MrSyntax::kSpacedActs,
        data::MrSyntax::kQuotedActs, data::MrSyntax::kBracketActs, data::MrSyntax::kJson}) {
    AbortUnless(data::ParseMr(data::FormatMr({mr.roots, syntax})) == mr);
  }
}

}  // namespace wsdist::fuzz
