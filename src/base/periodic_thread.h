#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace wsdist::base {

// A thread that calls `task` after every `interval`, and ends promptly when it is destroyed.
inline std::jthread StartPeriodicThread(std::chrono::milliseconds interval,
                                        std::function<void()> task) {
  return std::jthread([interval, task = std::move(task)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any condition;
    while (!condition.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) task();
  });
}

}  // namespace wsdist::base
