#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace wsdist::base {

// Shows a stage's progress, its rate and the time left: a bar on a terminal, lines in a log.
class ProgressReporter {
 public:
  // `initial_count` is work from before a resume, which does not count towards the rate.
  ProgressReporter(std::string stage, std::string unit, int64_t total_count,
                   int64_t initial_count = 0);
  ~ProgressReporter();

  // Whether Update would show anything now, for callers whose detail is costly to compute.
  bool IsUpdateDue() const;
  void Update(int64_t completed_count, std::string_view detail = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wsdist::base
