#include "hub/hub_settings.h"

#include <algorithm>
#include <format>
#include <stdexcept>

#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "data/text/unicode.h"

namespace wsdist::hub {
namespace {

namespace fs = std::filesystem;

fs::path GetPathVariable(std::initializer_list<const char*> names, const fs::path& default_path) {
  const std::string value = base::GetEnvironmentVariable(names, default_path);
  return value.starts_with("~/") ? base::GetEnvironmentVariable({"HOME"}) + value.substr(1) : value;
}

bool GetBooleanVariable(std::initializer_list<const char*> names) {
  const std::string value = data::ToLowercase(base::GetEnvironmentVariable(names));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path GetHomeDirectory() {
  return GetPathVariable({"HF_HOME"},
                         GetPathVariable({"XDG_CACHE_HOME"}, "~/.cache") / "huggingface");
}

// Returns `text` trimmed. Throws InputError, naming `origin`, if no HTTP header can carry it.
std::string ValidateToken(std::string_view text, const std::string& origin) {
  text = data::TrimWhitespace(text);
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte > '~'; })) {
    throw base::InputError(origin + " contains whitespace or a non-ASCII character");
  }
  return std::string(text);
}

}  // namespace

fs::path GetCacheDirectory() {
  return GetPathVariable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, GetHomeDirectory() / "hub");
}

std::string GetHubEndpoint() {
  std::string endpoint = base::GetEnvironmentVariable({"HF_ENDPOINT"}, "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  return endpoint;
}

bool IsOfflineMode() { return GetBooleanVariable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}); }

std::string ReadAccessToken() {
  if (GetBooleanVariable({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return "";
  try {
    std::string token = ValidateToken(
        base::GetEnvironmentVariable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}), "HF_TOKEN");
    if (!token.empty()) return token;
    const fs::path file = GetPathVariable({"HF_TOKEN_PATH"}, GetHomeDirectory() / "token");
    return fs::exists(file) ? ValidateToken(base::ReadFile(file), file) : "";
  } catch (const std::runtime_error& error) {  // InputError or filesystem_error.
    base::LogWarning(std::format("continuing without a Hugging Face token: {}", error.what()));
    return "";
  }
}

}  // namespace wsdist::hub
