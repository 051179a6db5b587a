#include "hub/retry_policy.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

namespace wsdist::hub {
namespace {

constexpr std::chrono::seconds kMaxBackoff{8};
constexpr int kRequestTimeout = 408;
constexpr int kTooManyRequests = 429;

// Parses a header such as `"resolvers";r=0;t=55`: `r` requests remain for the next `t` seconds.
std::optional<std::chrono::seconds> ParseRateLimitReset(std::string header) {
  constexpr std::string_view kExhaustedPrefix = ";r=0;t=";
  std::erase(header, ' ');
  const size_t offset = header.find(kExhaustedPrefix);
  if (offset == std::string::npos) return std::nullopt;
  const std::string_view value = std::string_view(header).substr(offset + kExhaustedPrefix.size());
  uint32_t seconds = 0;
  if (std::from_chars(value.begin(), value.end(), seconds).ec != std::errc()) return std::nullopt;
  return std::chrono::seconds(seconds) + std::chrono::seconds(1);  // `t` may be rounded down.
}

}  // namespace

std::optional<std::chrono::seconds> GetRequestedDelay(const HttpResponse& response) {
  if (response.status_code == kTooManyRequests) {
    if (const auto delay = ParseRateLimitReset(response.GetHeader("ratelimit"))) return delay;
  }
  return response.retry_after;
}

std::optional<std::chrono::seconds> RetryPolicy::ScheduleRetry(const HttpResponse& response) {
  if (!IsTransientError(response) || retry_count_ == kMaxRetryCount) return std::nullopt;
  const std::chrono::seconds backoff =
      std::min(std::chrono::seconds(1U << retry_count_), kMaxBackoff);
  const std::chrono::seconds delay = GetRequestedDelay(response).value_or(backoff);
  if (delay > kMaxTotalDelay - total_delay_) return std::nullopt;
  has_retried_ = true;
  ++retry_count_;
  total_delay_ += delay;
  return delay;
}

void RetryPolicy::ResetLimits() {
  retry_count_ = 0;
  total_delay_ = {};
}

bool RetryPolicy::IsTransientError(const HttpResponse& response) const {
  if (response.transport_status == TransportStatus::kUnreachable) return has_retried_;
  if (response.transport_status != TransportStatus::kOk) {
    return response.transport_status == TransportStatus::kInterrupted;
  }
  return response.status_code == kRequestTimeout || response.status_code == kTooManyRequests ||
         response.status_code / 100 == 5;
}

}  // namespace wsdist::hub
