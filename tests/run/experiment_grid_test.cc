#include "run/experiment_grid.h"

#include <gtest/gtest.h>

namespace wsdist::run {
namespace {

TEST(ResultsTableTest, HasMeanAndStddevOfEachAvailableScore) {
  EXPECT_EQ(FormatResultsTable({{"full", 10, 1, {{"bleu", 40}, {"nist", 7}}},
                                {"joint", 10, 1, {{"bleu", 30}}},
                                {"full", 10, 2, {{"bleu", 42}}},
                                {"full", 10, 3, {{"bleu", 44}}},
                                {"full", 0, 1, {{"bleu", 60.04}, {"slot_f1", 99}}}}),
            "| Pairs | System | Runs | BLEU | Slot F1 % |\n"
            "|---|---|---|---|---|\n"
            "| 10 | `full` | 3 | 42.0 ± 2.0 |  |\n"
            "| 10 | `joint` | 1 | 30.0 |  |\n"
            "| all | `full` | 1 | 60.0 | 99.0 |\n");
}

}  // namespace
}  // namespace wsdist::run
