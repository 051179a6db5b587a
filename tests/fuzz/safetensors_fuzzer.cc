// The input is tried as a whole file, and as the header of a file whose framing is right.

#include <algorithm>
#include <string>

#include "fuzz/harness.h"
#include "hub/safetensors.h"

namespace wsdist::fuzz {

void FuzzOneInput(std::string_view input) {
  constexpr size_t kDataBytes = 64;
  RunsWithoutInputError([&] { hub::SafetensorsFile(WriteTemporaryFile(input)).tensors(); });
  const uint64_t length = input.size();
  std::string framed(reinterpret_cast<const char*>(&length), sizeof length);
  framed.append(input).append(kDataBytes, 'x');
  RunsWithoutInputError([&] {
    const hub::SafetensorsFile file(WriteTemporaryFile(framed));
    for (const auto& [name, tensor] : file.tensors()) {
      AbortUnless(tensor.bytes.size() <= kDataBytes);
      AbortUnless(std::ranges::count(tensor.bytes, std::byte{'x'}) == std::ssize(tensor.bytes));
      AbortUnless(tensor.bytes.empty() == (std::ranges::contains(tensor.shape, 0)));
    }
  });
}

}  // namespace wsdist::fuzz
