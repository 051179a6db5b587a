#include "store/metrics_log.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <system_error>

#include "base/error.h"
#include "store/format.h"
#include "store/json_lines.h"
#include "store/tensorboard_events.h"

namespace wsdist::store {
namespace {

using nlohmann::json;

constexpr const char* kLinesFile = "metrics.jsonl";
constexpr const char* kEventFile = "events.out.tfevents.wsdist";

double GetUnixSeconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void WriteAndFlush(std::ofstream& stream, const std::filesystem::path& file,
                   const std::string& bytes) {
  if (stream << bytes << std::flush) return;
  const int error_number = errno;
  throw std::system_error(error_number, std::generic_category(), "cannot write " + file.string());
}

}  // namespace

// The files are truncated in place, so that a running TensorBoard continues to follow them.
MetricsLog::MetricsLog(const StageDirectory& directory, const json& saved_state)
    : directory_(directory.path()),
      lines_file_(directory_ / kLinesFile),
      event_file_(directory_ / kEventFile, std::ios::binary) {
  WriteAndFlush(event_file_, directory_ / kEventFile, EncodeVersionRecord(GetUnixSeconds()));
  if (saved_state.is_null()) return;
  for (const json& line : saved_state.at("lines")) Append(line);
  Add(saved_state.at("sums"), saved_state.at("steps"));
}

void MetricsLog::Add(const MetricValues& sums, int64_t steps) {
  for (const auto& [name, sum] : sums) sums_[name] += sum;
  step_count_ += steps;
}

void MetricsLog::WriteLine(int64_t step, const MetricValues& current) {
  json line = current;
  for (const auto& [name, sum] : sums_) line[name] = sum / static_cast<double>(step_count_);
  line.update({{"format", kFormatVersion}, {"step", step}, {"time", GetUnixSeconds()}});
  Append(line);
  sums_.clear();
  step_count_ = 0;
}

json MetricsLog::SerializeState() const {
  return {{"lines", lines_}, {"sums", sums_}, {"steps", step_count_}};
}

void MetricsLog::Append(const json& line) {
  std::vector<std::pair<std::string, float>> scalars;
  for (const auto& [name, value] : line.items()) {
    if (name != "format" && name != "step" && name != "time") scalars.emplace_back(name, value);
  }
  WriteAndFlush(lines_file_, directory_ / kLinesFile, line.dump() + '\n');
  WriteAndFlush(event_file_, directory_ / kEventFile,
                EncodeScalarsRecord(line.at("time"), line.at("step"), scalars));
  lines_.push_back(line);
}

std::vector<json> ReadMetrics(const StageDirectory& directory) {
  const std::filesystem::path file = directory.path() / kLinesFile;
  std::vector<json> lines;
  if (!std::filesystem::exists(file)) return lines;
  ReadJsonLines(file, [&](const json& line) {
    CheckFormatVersion(file, line.at("format"));
    if (!line.contains("step") || !line.contains("loss") ||
        !std::ranges::all_of(line, &json::is_number)) {
      throw base::InputError("expected numbers, with a step and a loss");
    }
    lines.push_back(line);
  });
  return lines;
}

}  // namespace wsdist::store
