#pragma once

#include <span>
#include <string>

#include "data/io/dataset_layout.h"

namespace wsdist::weak {

struct ReviewRow {
  data::Mr mr;
  std::string draft;
  std::string reason;
};

// Returns CSV with `columns`, a column for each further slot, and the three review columns. It has
// the columns "mr" and "text" instead if `columns` is empty or cannot hold one of the MRs.
std::string FormatReviewSheet(const data::DatasetColumns& columns, std::span<const ReviewRow> rows);

}  // namespace wsdist::weak
