#pragma once

#include <string>

#include "data/mr/mr.h"

// For comparing MRs from different files, which may differ in syntax and in their headers' case.
namespace wsdist::data {

// Returns `mr` with lowercase labels, and with booleans spelled yes and no.
Mr NormalizeSpelling(Mr mr);

// Returns equal keys for two MRs if and only if they are equal after NormalizeSpelling.
std::string MakeOrderedKey(const Mr& mr);

}  // namespace wsdist::data
