#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

// All use of the HDF5 library, one thread at a time. Arrays are contiguous and unfiltered, so their
// values are plain bytes at an offset in the file.
namespace wsdist::store {

enum class ElementType { kFloat, kInt32, kInt64, kByte };

template <typename T>
constexpr ElementType GetElementType() {
  if (std::is_same_v<T, float>) return ElementType::kFloat;
  if (std::is_same_v<T, int32_t>) return ElementType::kInt32;
  return std::is_same_v<T, int64_t> ? ElementType::kInt64 : ElementType::kByte;
}

// A failed write throws std::system_error, which names `display_path`.
class Hdf5Writer {
 public:
  Hdf5Writer(const std::filesystem::path& file, const std::filesystem::path& display_path,
             const std::string& kind);
  ~Hdf5Writer();

  // Returns the values' offset in the file.
  uint64_t Write(const std::string& name, ElementType element_type, std::span<const int64_t> shape,
                 const void* values);
  void Close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct StoredArray {
  ElementType element_type = ElementType::kByte;
  std::vector<int64_t> shape;
  int64_t size = 0;
  uint64_t offset = 0;
};

struct Hdf5Contents {
  std::string kind;
  std::map<std::string, StoredArray> arrays;
};

// The structure of `file` must be verified. Throws InputError for another format version.
Hdf5Contents ListHdf5Contents(const std::filesystem::path& file);

}  // namespace wsdist::store
