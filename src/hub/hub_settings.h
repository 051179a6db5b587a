#pragma once

#include <filesystem>
#include <string>

// The environment variables of huggingface_hub, with its order of precedence.
namespace wsdist::hub {

std::filesystem::path GetCacheDirectory();
// Has no trailing slash.
std::string GetHubEndpoint();
bool IsOfflineMode();
// Returns "" if there is no token. An unreadable or malformed one gives "" and a warning, since
// public models need no token.
std::string ReadAccessToken();

}  // namespace wsdist::hub
