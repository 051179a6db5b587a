#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace wsdist::base {

// SHA-256 in lower-case hexadecimal.
std::string ComputeSha256(std::string_view bytes);
std::string ComputeFileSha256(const std::filesystem::path& file);

}  // namespace wsdist::base
