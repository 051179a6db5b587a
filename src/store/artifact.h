#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/string_table.h"

// HDF5 files with a kind, a format version and checksums. Arrays hold float, int32_t, int64_t or
// uint8_t. A '/' in a name makes groups.
namespace wsdist::store {

// The file is truncated or fails its checksum.
class CorruptArtifactError : public base::InputError {
 public:
  using base::InputError::InputError;
};

// Nothing appears at `file` until Commit, and then all of it does, durably. Equal contents give
// equal bytes. A full disk throws std::system_error.
class ArtifactWriter {
 public:
  ArtifactWriter(const std::filesystem::path& file, const std::string& kind);
  ~ArtifactWriter();

  // JSON has no infinity or NaN: they read back as null.
  void WriteJson(const std::string& name, const nlohmann::json& value);
  void WriteStrings(const std::string& name, const base::StringTable& strings);
  // An empty shape means one dimension.
  template <typename T>
  void Write(const std::string& name, std::span<const T> values,
             std::span<const int64_t> shape = {});
  void Commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Checks the structure on opening and the values as they are read, so any read may throw
// CorruptArtifactError. Threads may share one, and it stays valid after its file is removed.
class ArtifactReader {
 public:
  // Throws CorruptArtifactError, or InputError for a missing file, another kind or a newer format.
  ArtifactReader(const std::filesystem::path& file, const std::string& kind);
  ~ArtifactReader();

  // Whether `name` is an array, a table of strings, JSON or a group.
  bool Contains(const std::string& name) const;
  std::vector<int64_t> GetShape(const std::string& name) const;
  nlohmann::json ReadJson(const std::string& name) const;
  base::StringTable ReadStrings(const std::string& name) const;
  int64_t CountStrings(const std::string& name) const;
  // Rows [begin, end) only.
  base::StringTable ReadStrings(const std::string& name, int64_t begin, int64_t end) const;
  template <typename T>
  std::vector<T> Read(const std::string& name) const;
  // Elements [begin, end) only, in row-major order.
  template <typename T>
  std::vector<T> Read(const std::string& name, int64_t begin, int64_t end) const;
  // `values` must have the array's size.
  template <typename T>
  void ReadInto(const std::string& name, std::span<T> values) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Checks every byte of an artifact of any kind. Throws as ArtifactReader does.
void VerifyArtifact(const std::filesystem::path& file);

// Returns a digest of the stored checksums, without reading the arrays.
std::string ComputeArtifactFingerprint(const std::filesystem::path& file);

std::string GetHdf5Version();

}  // namespace wsdist::store
