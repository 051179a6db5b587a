#include "hub/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <format>
#include <memory>

#include "base/environment.h"
#include "data/text/unicode.h"

namespace wsdist::hub {
namespace {

// A compute node's firewall may drop packets without a response.
constexpr long kConnectTimeoutSeconds = 8;
constexpr long kStallTimeoutSeconds = 30;
constexpr long kPartialContent = 206;
constexpr size_t kMaxServerMessageBytes = 400;

// One request and its redirects.
class HttpTransfer {
 public:
  HttpTransfer(const HttpRequest& request, const BodySink& sink, int64_t start_offset)
      : sink_(sink), start_offset_(start_offset) {
    SetOption(CURLOPT_URL, request.url.c_str());
    SetOption(CURLOPT_NOBODY, sink ? 0L : 1L);
    if (start_offset > 0) SetOption(CURLOPT_RANGE, std::format("{}-", start_offset).c_str());
    SetOption(CURLOPT_USERAGENT, "wsdist");
    SetOption(CURLOPT_ERRORBUFFER, error_buffer_.data());
    SetOption(CURLOPT_FOLLOWLOCATION, 1L);
    SetOption(CURLOPT_MAXREDIRS, 10L);
    SetOption(CURLOPT_NOSIGNAL, 1L);
    SetOption(CURLOPT_FAILONERROR, 1L);
    SetOption(CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
    SetOption(CURLOPT_LOW_SPEED_LIMIT, 1L);
    SetOption(
        CURLOPT_LOW_SPEED_TIME,
        base::GetEnvironmentInteger({"HF_HUB_DOWNLOAD_TIMEOUT"}).value_or(kStallTimeoutSeconds));
    SetOption(CURLOPT_HEADERFUNCTION, &InvokeHandler<&HttpTransfer::HandleHeader>);
    SetOption(CURLOPT_HEADERDATA, this);
    SetOption(CURLOPT_WRITEFUNCTION, &InvokeHandler<&HttpTransfer::HandleBody>);
    SetOption(CURLOPT_WRITEDATA, this);
    // Sites that inspect TLS name their CA bundle in these variables, which libcurl does not read.
    const std::string ca_bundle = base::GetEnvironmentVariable({"SSL_CERT_FILE", "CURL_CA_BUNDLE"});
    if (!ca_bundle.empty()) SetOption(CURLOPT_CAINFO, ca_bundle.c_str());
    if (!request.token.empty()) {
      SetOption(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      SetOption(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
  }

  HttpResponse Perform() {
    const CURLcode result = curl_easy_perform(handle_.get());
    if (handler_exception_) std::rethrow_exception(handler_exception_);
    response_.status_code = static_cast<int>(GetInfo<long>(CURLINFO_RESPONSE_CODE));
    // libcurl also reports 0 for a header that is absent or invalid.
    if (const auto seconds = GetInfo<curl_off_t>(CURLINFO_RETRY_AFTER);
        seconds > 0 || response_.GetHeader("retry-after") == "0") {
      response_.retry_after = std::chrono::seconds(seconds);
    }
    response_.transport_status = ClassifyResult(result);
    if (response_.transport_status != TransportStatus::kOk) {
      response_.transport_error =
          error_buffer_[0] != '\0' ? error_buffer_.data() : curl_easy_strerror(result);
    }
    if (result == CURLE_PEER_FAILED_VERIFICATION) {
      response_.transport_error +=
          ". If your site inspects TLS, set SSL_CERT_FILE to its CA bundle";
    }
    return response_;
  }

 private:
  template <typename Value>
  void SetOption(CURLoption option, Value value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  template <typename Value>
  Value GetInfo(CURLINFO info) const {
    Value value = 0;
    curl_easy_getinfo(handle_.get(), info, &value);
    return value;
  }

  TransportStatus ClassifyResult(CURLcode result) const {
    switch (result) {
      case CURLE_OK:
      case CURLE_HTTP_RETURNED_ERROR:
        return TransportStatus::kOk;
      case CURLE_COULDNT_RESOLVE_PROXY:
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_CONNECT:
        return TransportStatus::kUnreachable;
      case CURLE_OPERATION_TIMEDOUT:
        return GetInfo<long>(CURLINFO_REQUEST_SIZE) > 0 ? TransportStatus::kInterrupted
                                                        : TransportStatus::kUnreachable;
      case CURLE_GOT_NOTHING:
      case CURLE_HTTP2:
      case CURLE_HTTP2_STREAM:
      case CURLE_PARTIAL_FILE:
      case CURLE_RECV_ERROR:
      case CURLE_SEND_ERROR:
      case CURLE_SSL_CONNECT_ERROR:
        return TransportStatus::kInterrupted;
      default:
        return TransportStatus::kFatal;
    }
  }

  // Exceptions must not propagate through libcurl.
  template <void (HttpTransfer::*Handler)(std::string_view)>
  static size_t InvokeHandler(const char* bytes, size_t /*item_size*/, size_t byte_count,
                              HttpTransfer* transfer) {
    try {
      (transfer->*Handler)({bytes, byte_count});
      return byte_count;
    } catch (...) {
      transfer->handler_exception_ = std::current_exception();
      return 0;
    }
  }

  void HandleHeader(std::string_view line) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    response_.headers[data::ToLowercase(line.substr(0, colon))] =
        data::TrimWhitespace(line.substr(colon + 1));
  }

  void HandleBody(std::string_view bytes) {
    const int64_t body_offset =
        GetInfo<long>(CURLINFO_RESPONSE_CODE) == kPartialContent ? start_offset_ : 0;
    const auto body_size = GetInfo<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    sink_({bytes, body_offset + received_size_, body_size < 0 ? -1 : body_offset + body_size});
    received_size_ += std::ssize(bytes);
  }

  const BodySink& sink_;
  int64_t start_offset_;
  int64_t received_size_ = 0;
  std::array<char, CURL_ERROR_SIZE> error_buffer_{};
  HttpResponse response_;
  std::exception_ptr handler_exception_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

std::string HttpResponse::GetHeader(const std::string& name) const {
  const auto header = headers.find(name);
  return header == headers.end() ? "" : header->second;
}

std::string HttpResponse::FormatError() const {
  if (transport_status != TransportStatus::kOk) return transport_error;
  std::string message = GetHeader("x-error-message").substr(0, kMaxServerMessageBytes);
  // A server must not send control sequences to the terminal.
  std::ranges::replace_if(
      message, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return std::format("HTTP status {}{}", status_code, message.empty() ? "" : " (" + message + ")");
}

HttpResponse SendHttpRequest(const HttpRequest& request, const BodySink& sink,
                             int64_t start_offset) {
  return HttpTransfer(request, sink, start_offset).Perform();
}

}  // namespace wsdist::hub
