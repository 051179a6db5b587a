#pragma once

#include <chrono>
#include <optional>

#include "hub/http_client.h"

namespace wsdist::hub {

// Returns the delay that the server requests, in the hub's RateLimit header or in Retry-After.
std::optional<std::chrono::seconds> GetRequestedDelay(const HttpResponse& response);

// Decides when one request is retried. The retry count and backoff are those of huggingface_hub.
class RetryPolicy {
 public:
  static constexpr int kMaxRetryCount = 5;
  // Covers one five-minute window of the hub's rate limit.
  static constexpr std::chrono::seconds kMaxTotalDelay{330};

  // Returns the delay before the next attempt, or std::nullopt if `response` is final. An
  // unreachable server is final on the first attempt, so that an offline node fails immediately.
  std::optional<std::chrono::seconds> ScheduleRetry(const HttpResponse& response);
  // Restores both limits, after an attempt that advanced the download.
  void ResetLimits();

 private:
  bool IsTransientError(const HttpResponse& response) const;

  bool has_retried_ = false;
  int retry_count_ = 0;
  std::chrono::seconds total_delay_{0};
};

}  // namespace wsdist::hub
