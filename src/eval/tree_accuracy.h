#pragma once

#include <string>
#include <vector>

// TreeAccuracy is declared in scores.h.
namespace wsdist::eval {

// The share in % of the texts' spans that hold no word. 0 if they have no spans.
double ComputeEmptySpanRate(const std::vector<std::string>& texts);

}  // namespace wsdist::eval
