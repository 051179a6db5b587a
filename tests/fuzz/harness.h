#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>
#include <string_view>

#include "base/error.h"

// Each fuzzer is one file that defines FuzzOneInput. Any exception that escapes it is a finding.
namespace wsdist::fuzz {

void FuzzOneInput(std::string_view input);

inline void AbortUnless(bool condition) {
  if (!condition) std::abort();
}

// Whether `work` ends without an InputError.
template <typename Work>
bool RunsWithoutInputError(const Work& work) {
  try {
    work();
    return true;
  } catch (const base::InputError&) {
    return false;
  }
}

// The process's one temporary file, which is removed at exit.
inline const std::filesystem::path& GetTemporaryFilePath() {
  struct Holder {
    ~Holder() { std::filesystem::remove(path); }
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / std::format("wsdist-fuzz-{}", getpid());
  };
  static const Holder holder;
  return holder.path;
}

inline const std::filesystem::path& WriteTemporaryFile(std::string_view bytes) {
  std::filesystem::remove(GetTemporaryFilePath());  // Writing over a file makes ext4 flush it.
  std::ofstream(GetTemporaryFilePath(), std::ios::binary) << bytes;
  return GetTemporaryFilePath();
}

}  // namespace wsdist::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wsdist::fuzz::FuzzOneInput({reinterpret_cast<const char*>(data), size});
  return 0;
}
