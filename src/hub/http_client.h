#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace wsdist::hub {

struct HttpRequest {
  std::string url;
  std::string token = {};  // Never follows a redirect to another host.
};

enum class TransportStatus {
  kOk,           // A response arrived, with any status code.
  kUnreachable,  // Name resolution or the connection failed.
  kInterrupted,  // An established connection was reset, was closed early or stalled.
  kFatal,        // A retry cannot help, as with an untrusted certificate.
};

struct HttpResponse {
  int status_code = 0;
  // By lowercase name. Headers of redirects are included, and the last value of a name wins.
  std::map<std::string, std::string> headers = {};
  std::optional<std::chrono::seconds> retry_after = {};  // The parsed Retry-After header.
  TransportStatus transport_status = TransportStatus::kOk;
  std::string transport_error = {};

  // Returns "" if the header is absent. `name` is lowercase.
  std::string GetHeader(const std::string& name) const;
  // Returns `transport_error`, or the status code with the X-Error-Message header.
  std::string FormatError() const;
};

struct BodyChunk {
  std::string_view bytes;
  int64_t offset;      // Of `bytes` in the resource.
  int64_t total_size;  // Of the resource; negative if unknown.
};
using BodySink = std::function<void(const BodyChunk&)>;

// Sends one request and follows its redirects, with no retry: HEAD without `sink`, otherwise GET.
// A positive `start_offset` adds a Range header. If the server ignores it, chunks start at offset
// 0. The body of an error response does not reach `sink`. Throws only what `sink` throws.
HttpResponse SendHttpRequest(const HttpRequest& request, const BodySink& sink = {},
                             int64_t start_offset = 0);

}  // namespace wsdist::hub
