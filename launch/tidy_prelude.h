// The library headers that most files include. launch/tidy.py precompiles them, which halves the
// time of clang-tidy. The build does not use this file.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <future>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>
#include <set>
#include <thread>
#include <unordered_set>

// Instantiates the costliest templates once.
inline std::string InstantiateTemplates(const std::string& text) {
  return std::format("{}", nlohmann::json::parse(text).dump());
}
