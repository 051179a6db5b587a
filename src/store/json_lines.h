#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>

namespace wsdist::store {

// Reads JSON Lines that wsdist wrote, except for an incomplete last line. Throws InputError with
// the line number if a line is not JSON or `on_line` throws.
void ReadJsonLines(const std::filesystem::path& file,
                   const std::function<void(const nlohmann::json&)>& on_line);

}  // namespace wsdist::store
