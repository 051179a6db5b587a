#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "kernels/common/launch.h"
#include "nn/runtime/device_context.h"

namespace wsdist::nn {

// Allocates the arguments of one test case, with the same pseudorandom contents on any device.
class TestBuffers {
 public:
  // More rows than one block of a reducing kernel has, and a row longer than any block.
  static constexpr int64_t kRowCount = 6;
  static constexpr int64_t kWidth = 300;
  // Elements of each buffer, which suffice for every case.
  static constexpr int64_t kCapacity = 20'480;

  explicit TestBuffers(at::Device device) : device_(device) {}

  // Uniform in [-1, 1), or in [-100, 100) for an integer type.
  template <typename T>
  T* AddValues() {
    if constexpr (std::is_same_v<T, kernels::Bfloat16>) {
      return static_cast<T*>(Add(SampleValues().to(at::kBFloat16)));
    } else {
      return static_cast<T*>(Add(SampleValues()
                                     .mul(std::is_integral_v<T> ? 100 : 1)
                                     .to(c10::CppTypeToScalarType<T>::value)));
    }
  }
  float* AddPositiveValues() { return static_cast<float*>(Add(SampleValues().add(2))); }
  const int64_t* AddIndices(std::initializer_list<int64_t> indices);
  // Returns the address of a copy of `host` on the device.
  void* Add(const Tensor& host);

  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  Tensor SampleValues() const;

  at::Device device_;
  std::vector<Tensor> tensors_;
};

// Returns alternative `index` of kernels::Kernel, with valid arguments for kRowCount rows.
kernels::Kernel MakeTestKernel(size_t index, TestBuffers& buffers);

}  // namespace wsdist::nn
