#pragma once

#include <string>
#include <string_view>

#include "data/mr/mr.h"

// The parser and printer of each syntax, between which ParseMr and FormatMr choose.
namespace wsdist::data {

Mr ParseSlots(std::string_view text);
std::string FormatSlots(const Mr& mr);  // Of depth one.

Mr ParseTree(std::string_view text);
std::string FormatTree(const Mr& mr);

Mr ParseActs(std::string_view text);
std::string FormatActs(const Mr& mr);  // Of depth two, with no values in the roots.

// Parses any JSON value as a node without a label. An array repeats its key, which at the top is
// "". An array inside an array is a node whose children have no labels. Scalars keep their
// spelling, and null is omitted. The key "" holds an inner node's value. Strings go through
// CleanText.
MrNode ParseJson(std::string_view text);
// As ParseJson, but only keys go through CleanText.
MrNode ParseJsonVerbatim(std::string_view text);
// Collapses whitespace and normalizes to NFC.
std::string CleanText(std::string_view text);
// Both throw InputError if the MR exceeds a limit or has an empty label.
void CheckMrLimits(const Mr& mr);
Mr ConvertJsonToMr(MrNode object);
std::string FormatJson(const Mr& mr);

bool IsActSyntax(MrSyntax syntax);
// For messages, such as "slot lists".
std::string_view GetSyntaxName(MrSyntax syntax);

}  // namespace wsdist::data
