#pragma once

#include <filesystem>
#include <string>

#include "hub/http_client.h"

// Requests that are retried according to RetryPolicy.
namespace wsdist::hub {

// Returns the last response, with any status code. Throws InputError for a transport error.
HttpResponse SendHeadRequest(const HttpRequest& request);

// Formats an unsuccessful `response` to `request`, with the delay that the server requests.
std::string FormatDownloadError(const HttpRequest& request, const HttpResponse& response);

// `checksum` is a SHA-256 or a git blob ID, in hexadecimal: the two types that the hub reports.
bool MatchesChecksum(const std::filesystem::path& file, const std::string& checksum);

// Creates `target` atomically, after verifying `checksum`. A retry resumes at the last byte
// received. Throws InputError if the download fails.
void DownloadFile(const HttpRequest& request, const std::string& checksum,
                  const std::filesystem::path& target);

}  // namespace wsdist::hub
