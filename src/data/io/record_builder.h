#pragma once

#include <span>

#include "data/io/column_mapping.h"
#include "data/io/record.h"

namespace wsdist::data {

// Builds the record of one row, and consumes `cells`, which has an entry for every column of
// `mapping`. A slot's label is that of its cell's nodes. Throws InputError for a bad row.
Record BuildRecord(std::span<Cell> cells, const ColumnMapping& mapping, RecordContainer container,
                   RequiredFields required_fields);

}  // namespace wsdist::data
