#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/dataset_reader.h"
#include "data/text/string_map.h"

namespace wsdist::data {

// Finds what will hurt a run: slots that no labeled text covers, and pairs for scoring that are
// also trained on. Add every labeled pair before the other files' rows.
class DatasetValidator {
 public:
  void AddLabeled(const Mr& mr, std::string_view text);
  // `file` names the source in warnings.
  void AddUnlabeled(const std::string& file, const Mr& mr);
  void AddHeldOut(const std::string& file, const Mr& mr, std::string_view text);

  // One sentence each.
  std::vector<std::string> GetWarnings() const;

 private:
  struct FileStatistics {
    std::map<std::string, int64_t> uncovered_label_counts;
    int64_t pair_count = 0;
    int64_t leaked_pair_count = 0;
    std::string first_leaked_pair;
  };

  StringMap<bool> labels_;  // As written, and in lower case.
  StringMap<bool> pairs_;
  std::map<std::string, FileStatistics> files_;
};

}  // namespace wsdist::data
