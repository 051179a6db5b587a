#pragma once

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <string>
#include <string_view>

namespace wsdist::data {

struct StringHash : boost::hash<std::string_view> {
  using is_transparent = void;
};

// A flat hash map that looks up a string_view without copying it. Its order is unspecified.
template <typename Value>
using StringMap = boost::unordered_flat_map<std::string, Value, StringHash, std::equal_to<>>;

}  // namespace wsdist::data
