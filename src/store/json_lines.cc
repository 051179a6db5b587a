#include "store/json_lines.h"

#include <format>
#include <sstream>
#include <string>

#include "base/error.h"
#include "base/files.h"

namespace wsdist::store {

void ReadJsonLines(const std::filesystem::path& file,
                   const std::function<void(const nlohmann::json&)>& on_line) {
  std::istringstream lines(base::ReadFile(file));
  int64_t line_number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (lines.eof() && !nlohmann::json::accept(line)) return;
    try {
      on_line(nlohmann::json::parse(line));
    } catch (const std::exception& error) {
      throw base::InputError(std::format("{}:{}: {}", file.string(), line_number, error.what()));
    }
  }
}

}  // namespace wsdist::store
