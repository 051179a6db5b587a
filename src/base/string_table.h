#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wsdist::base {

// Many strings in one buffer, which is also how artifacts store them.
struct StringTable {
  std::string bytes;
  std::vector<int64_t> offsets{0};  // [size + 1]

  size_t size() const { return offsets.size() - 1; }
  std::string_view operator[](size_t index) const {
    return std::string_view(bytes).substr(offsets[index], offsets[index + 1] - offsets[index]);
  }
  void Add(std::string_view text) {
    bytes += text;
    offsets.push_back(static_cast<int64_t>(bytes.size()));
  }
  bool operator==(const StringTable&) const = default;
};

}  // namespace wsdist::base
