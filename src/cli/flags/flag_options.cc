#include "cli/flags/flag_options.h"

#include "cli/flags/flags.h"

namespace wsdist::cli {

data::ReadOptions GetReadOptions() {
  return {FLAGS_mr_column, FLAGS_text_column, FLAGS_slot_columns, FLAGS_skip_bad_rows,
          FLAGS_input_format};
}

nn::ComputeOptions GetComputeOptions() { return {FLAGS_device, FLAGS_precision, FLAGS_threads}; }

eval::TestSet LoadTestSetFromFlags(const data::ReadOptions& options) {
  eval::TestSet test = eval::ReadTestSet(FLAGS_test, options, FLAGS_paraphrases);
  test.pool_by = FLAGS_pool_by;
  return test;
}

}  // namespace wsdist::cli
