#include "base/log.h"

#include <glog/logging.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <mutex>
#include <system_error>

namespace wsdist::base {
namespace {

// Appends each message to the log file, after the local time.
class FileSink : public google::LogSink {
 public:
  void Open(const std::filesystem::path& file) {
    const std::scoped_lock lock(mutex_);
    stream_ = std::ofstream(file, std::ios::app);
    if (!stream_) {
      const int error_number = errno;
      throw std::system_error(error_number, std::generic_category(),
                              "cannot write " + file.string());
    }
  }

  void send(google::LogSeverity /*severity*/, const char* /*path*/, const char* /*source*/,
            int /*line*/, const google::LogMessageTime& time, const char* message,
            size_t length) override {
    const std::scoped_lock lock(mutex_);
    stream_.clear();  // A full disk may have free space again.
    stream_ << std::put_time(&time.tm(), "%F %T ") << std::string_view(message, length) << '\n'
            << std::flush;
  }

 private:
  std::mutex mutex_;
  std::ofstream stream_;
};

std::atomic<bool> is_root_process{true};

// Starts glog on first use. The sink is never destroyed, since other threads may log during exit.
FileSink& GetFileSink() {
  static FileSink* const sink = [] {
    FLAGS_logtostderr = true;  // Disables log files in the temporary directory.
    FLAGS_logtostdout = false;
    FLAGS_log_prefix = false;
    FLAGS_minloglevel = google::GLOG_INFO;
    if (!google::IsGoogleLoggingInitialized()) google::InitGoogleLogging("wsdist");
    return new FileSink;
  }();
  return *sink;
}

void WriteMessage(google::LogSeverity severity, std::string_view label, std::string_view message) {
  if (!is_root_process && severity < google::GLOG_ERROR) return;
  if (ShouldShowProgressBar()) std::fputs("\r\033[K", stderr);  // The bar's next update redraws it.
  google::LogMessage(__FILE__, __LINE__, severity, &GetFileSink(), /*also_send_to_log=*/true)
          .stream()
      << label << message;
}

}  // namespace

void InitializeLogging(bool is_root_rank) { is_root_process = is_root_rank; }

void SetLogFile(const std::filesystem::path& file) { GetFileSink().Open(file); }

void LogInfo(std::string_view message) { WriteMessage(google::GLOG_INFO, "", message); }
void LogWarning(std::string_view message) {
  WriteMessage(google::GLOG_WARNING, "warning: ", message);
}
void LogError(std::string_view message) { WriteMessage(google::GLOG_ERROR, "error: ", message); }

bool ShouldShowProgressBar() {
  const char* terminal = std::getenv("TERM");
  return is_root_process && isatty(STDERR_FILENO) == 1 && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

void LogInfoToFileOnly(std::string_view message) {
  FileSink& sink = GetFileSink();
  if (is_root_process) LOG_TO_SINK_BUT_NOT_TO_LOGFILE(&sink, INFO) << message;
}

}  // namespace wsdist::base
