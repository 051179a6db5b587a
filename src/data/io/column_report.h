#pragma once

#include <vector>

#include "data/io/column_mapping.h"
#include "data/io/input_format.h"

namespace wsdist::data {

// Adds the columns that `mapping` uses to context.layout, and a note for each of the others.
void ReportColumns(const std::vector<ColumnHeader>& headers, const ColumnMapping& mapping,
                   const ReadContext& context);

}  // namespace wsdist::data
