#pragma once

#include "data/schema/schema.h"

namespace wsdist::infer {

// Throws InputError, without a location, if `mr` exceeds the token limit or is contradictory. It is
// contradictory if a slot has two values although no MR of `schema` nests or repeats a slot, or if
// a top-level slot has both boolean values. Inside an act those may be alternatives to choose from.
void ValidateMrForGeneration(const data::Schema& schema, const data::Mr& mr);

}  // namespace wsdist::infer
