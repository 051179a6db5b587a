#include "base/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <format>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <sstream>
#include <utility>

#include "base/log.h"

namespace wsdist::base {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kBarInterval{200};
constexpr std::chrono::seconds kLineInterval{10};
constexpr size_t kBarWidth = 16;

std::string FormatTimeLeft(double seconds) {
  if (seconds < 100) return std::format("{:.0f} s", seconds);
  if (seconds < 100 * 60) return std::format("{:.0f} min", seconds / 60);
  return std::format("{:.1f} h", seconds / 3600);
}

void DrawBar(int64_t completed_count, int64_t total_count, const std::string& text) {
  namespace option = indicators::option;
  std::ostringstream rendered;
  indicators::ProgressBar(
      option::BarWidth{kBarWidth}, option::Stream{rendered},
      option::MaxProgress{static_cast<size_t>(std::max<int64_t>(total_count, 1))})
      .set_progress(completed_count);
  // The library pads to the width of standard output, which may not be the terminal. A line that
  // wraps could not be drawn over.
  std::string line = rendered.str();
  line = line.substr(0, line.find(']') + 1) + ' ' + text;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  std::cerr << line.substr(0, window.ws_col > 0 ? window.ws_col - 1 : 79).append("\033[K\r");
}

}  // namespace

struct ProgressReporter::State {
  double GetElapsedSeconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }
  double ComputeRate() const {
    return static_cast<double>(completed_count - initial_count) / GetElapsedSeconds();
  }
  std::string FormatCount() const {
    return std::format("{}: {}/{} {}", stage, completed_count, total_count, unit);
  }
  std::string FormatRate() const {
    const double rate = ComputeRate();
    return std::format("{:.{}f} {}/s", rate, rate < 100 ? 2 : 0, unit);
  }

  std::string stage;
  std::string unit;
  int64_t total_count;
  int64_t initial_count;
  int64_t completed_count = initial_count;
  bool shows_bar = ShouldShowProgressBar();
  Clock::time_point start = Clock::now();
  Clock::time_point next_bar_time = start;
  Clock::time_point next_line_time = start + kLineInterval;
};

ProgressReporter::ProgressReporter(std::string stage, std::string unit, int64_t total_count,
                                   int64_t initial_count)
    : state_(
          std::make_unique<State>(std::move(stage), std::move(unit), total_count, initial_count)) {}

ProgressReporter::~ProgressReporter() {
  const State& state = *state_;
  if (state.completed_count == state.initial_count && std::uncaught_exceptions() > 0) return;
  const std::string resumed =
      state.initial_count > 0 ? std::format(" ({} before resuming)", state.initial_count) : "";
  LogInfo(std::format("{}{} in {:.1f} s, {}", state.FormatCount(), resumed,
                      state.GetElapsedSeconds(), state.FormatRate()));
}

bool ProgressReporter::IsUpdateDue() const {
  const auto now = Clock::now();
  return now >= state_->next_line_time || (state_->shows_bar && now >= state_->next_bar_time);
}

void ProgressReporter::Update(int64_t completed_count, std::string_view detail) {
  State& state = *state_;
  state.completed_count = completed_count;
  if (!IsUpdateDue()) return;

  std::string line = state.FormatCount();
  if (completed_count > state.initial_count) {
    const double seconds_left =
        static_cast<double>(state.total_count - completed_count) / state.ComputeRate();
    line += std::format(", {}, {} left", state.FormatRate(), FormatTimeLeft(seconds_left));
  }
  if (!detail.empty()) line += std::format(", {}", detail);

  const auto now = Clock::now();
  if (now >= state.next_line_time) {
    state.next_line_time = now + kLineInterval;
    (state.shows_bar ? LogInfoToFileOnly : LogInfo)(line);
  }
  if (state.shows_bar) {
    state.next_bar_time = now + kBarInterval;
    DrawBar(completed_count, state.total_count, line);
  }
}

}  // namespace wsdist::base
