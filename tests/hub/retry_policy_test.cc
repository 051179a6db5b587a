#include "hub/retry_policy.h"

#include <gmock/gmock.h>

#include <vector>

namespace wsdist::hub {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;

// Returns the delays, in seconds, if every attempt gets `response`.
std::vector<int64_t> CollectDelays(const HttpResponse& response, RetryPolicy policy = {}) {
  std::vector<int64_t> delays;
  while (const auto delay = policy.ScheduleRetry(response)) delays.push_back(delay->count());
  return delays;
}

TEST(RetryPolicyTest, BacksOffOnTransientErrors) {
  for (const int status_code : {408, 429, 500, 502, 503, 504}) {
    EXPECT_THAT(CollectDelays({.status_code = status_code}), ElementsAre(1, 2, 4, 8, 8));
  }
  EXPECT_THAT(
      CollectDelays({.status_code = 200, .transport_status = TransportStatus::kInterrupted}),
      ElementsAre(1, 2, 4, 8, 8));
}

TEST(RetryPolicyTest, DoesNotRetrySuccessOrPermanentErrors) {
  for (const int status_code : {200, 206, 400, 401, 403, 404, 416}) {
    EXPECT_THAT(CollectDelays({.status_code = status_code}), IsEmpty());
  }
  EXPECT_THAT(CollectDelays({.transport_status = TransportStatus::kFatal}), IsEmpty());
}

TEST(RetryPolicyTest, RetriesUnreachableServerOnlyAfterReachingIt) {
  const HttpResponse unreachable = {.transport_status = TransportStatus::kUnreachable};
  EXPECT_THAT(CollectDelays(unreachable), IsEmpty());
  RetryPolicy policy;
  policy.ScheduleRetry({.transport_status = TransportStatus::kInterrupted});
  EXPECT_THAT(CollectDelays(unreachable, policy), ElementsAre(2, 4, 8, 8));
}

TEST(RetryPolicyTest, UsesRequestedDelayUpToTotalLimit) {
  EXPECT_THAT(CollectDelays({.status_code = 503, .retry_after = seconds(100)}),
              ElementsAre(100, 100, 100));
  EXPECT_THAT(CollectDelays({.status_code = 429, .retry_after = seconds(3600)}), IsEmpty());
}

TEST(RetryPolicyTest, UsesRateLimitHeaderOnlyIfQuotaIsExhausted) {
  const auto collect_delays = [](const char* header) {
    return CollectDelays({.status_code = 429, .headers = {{"ratelimit", header}}});
  };
  EXPECT_THAT(collect_delays(R"("resolvers"; r=0; t=300)"), ElementsAre(301));
  EXPECT_THAT(collect_delays(R"("resolvers";r=10;t=300)"), ElementsAre(1, 2, 4, 8, 8));
  EXPECT_THAT(collect_delays(R"("resolvers";r=0;t=-1)"), ElementsAre(1, 2, 4, 8, 8));
}

TEST(RetryPolicyTest, ProgressRestoresLimits) {
  RetryPolicy policy;
  for (int attempt = 0; attempt < 20; ++attempt) {
    EXPECT_EQ(policy.ScheduleRetry({.status_code = 503, .retry_after = seconds(100)}),
              seconds(100));
    policy.ResetLimits();
  }
}

}  // namespace
}  // namespace wsdist::hub
