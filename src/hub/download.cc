#include "hub/download.h"

#include <openssl/sha.h>

#include <array>
#include <format>
#include <optional>
#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/progress.h"
#include "hub/retry_policy.h"

namespace wsdist::hub {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMegabyte = 1'000'000;
constexpr int kRangeNotSatisfiable = 416;

// Sleeps until the next attempt is due. Returns false immediately if `response` is final.
bool WaitForRetry(const HttpRequest& request, const HttpResponse& response, RetryPolicy& policy) {
  const auto delay = policy.ScheduleRetry(response);
  if (!delay) return false;
  base::LogWarning(
      std::format("{}: {}; retrying in {} s", request.url, response.FormatError(), delay->count()));
  std::this_thread::sleep_for(*delay);
  return true;
}

std::string ComputeGitBlobId(const fs::path& file) {
  const std::string blob =
      std::format("blob {}{}", fs::file_size(file), '\0') + base::ReadFile(file);
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(blob.data()), blob.size(), digest.data());
  std::string id;
  for (const unsigned char byte : digest) id += std::format("{:02x}", byte);
  return id;
}

}  // namespace

HttpResponse SendHeadRequest(const HttpRequest& request) {
  RetryPolicy policy;
  HttpResponse response = SendHttpRequest(request);
  while (WaitForRetry(request, response, policy)) response = SendHttpRequest(request);
  if (response.transport_status != TransportStatus::kOk) {
    throw base::InputError(FormatDownloadError(request, response));
  }
  return response;
}

std::string FormatDownloadError(const HttpRequest& request, const HttpResponse& response) {
  std::string message = std::format("cannot download {}: {}", request.url, response.FormatError());
  if (const auto delay = GetRequestedDelay(response); delay && delay->count() > 0) {
    message += std::format("; the server requests a retry after {} s", delay->count());
  }
  return message;
}

bool MatchesChecksum(const fs::path& file, const std::string& checksum) {
  const bool is_git_blob_id = checksum.size() == 2 * SHA_DIGEST_LENGTH;
  return checksum == (is_git_blob_id ? ComputeGitBlobId(file) : base::ComputeFileSha256(file));
}

void DownloadFile(const HttpRequest& request, const std::string& checksum, const fs::path& target) {
  base::RemoveStaleTemporaryFiles(target.parent_path());
  base::AtomicFileWriter writer(target);
  std::optional<base::ProgressReporter> progress;
  RetryPolicy policy;
  int64_t received_size = 0;
  const BodySink append_chunk = [&](const BodyChunk& chunk) {
    if (!progress && chunk.total_size >= kMegabyte) {
      progress.emplace(fs::path(request.url).filename(), "MB", chunk.total_size / kMegabyte);
    }
    // A server that ignores Range resends bytes that the file already has.
    const int64_t duplicate_size = received_size - chunk.offset;
    if (duplicate_size >= std::ssize(chunk.bytes)) return;
    writer.Append(chunk.bytes.substr(duplicate_size));
    received_size = chunk.offset + std::ssize(chunk.bytes);
    policy.ResetLimits();
    if (progress) progress->Update(received_size / kMegabyte);
  };
  HttpResponse response = SendHttpRequest(request, append_chunk);
  while (WaitForRetry(request, response, policy)) {
    response = SendHttpRequest(request, append_chunk, received_size);
  }
  // Status 416 answers a retry after an interruption that followed the last byte.
  const bool is_complete =
      response.transport_status == TransportStatus::kOk &&
      (response.status_code / 100 == 2 || response.status_code == kRangeNotSatisfiable);
  if (!is_complete) throw base::InputError(FormatDownloadError(request, response));
  if (!MatchesChecksum(writer.path(), checksum)) {
    throw base::InputError(
        std::format("the download of {} does not match the checksum {}, so it was discarded",
                    request.url, checksum));
  }
  writer.Commit();
}

}  // namespace wsdist::hub
