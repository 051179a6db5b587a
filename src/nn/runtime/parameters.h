#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kernels/common/matmul.h"
#include "nn/runtime/device_context.h"

namespace wsdist::kernels {
class Int8Matrix;
}  // namespace wsdist::kernels

namespace wsdist::store {
class ArtifactReader;
class ArtifactWriter;
}  // namespace wsdist::store

namespace wsdist::nn {

// Views into the flat buffers of a Parameters. A matrix is [inputs, outputs].
struct Parameter {
  std::string name;
  std::vector<int64_t> shape;
  float initial_range = 0;  // Initial values are uniform within +/- this value.
  int64_t offset = 0;
  Tensor master;             // float32
  Tensor working;            // In the compute type.
  Tensor gradient;           // float32. Undefined in a model that is not being trained.
  bool allows_int8 = false;  // Whether its matmuls may use int8. See linear_ops.h.
  // Computed from the weights on first use in inference, on any thread.
  mutable std::mutex cache_mutex;
  mutable std::optional<kernels::PackedMatrix> packed;
  mutable std::shared_ptr<const kernels::Int8Matrix> quantized;
  mutable Tensor fused_embedding_table;
  // Lets a step's first matmul overwrite the gradient, which is faster than accumulating.
  mutable bool gradient_is_zero = false;

  bool trainable() const { return gradient.defined(); }
  // Returns `master` for LibTorch operations, whose gradient is accumulated into the flat buffer.
  Tensor GetAutogradView() const;
  // Code that accumulates into the gradient must use this accessor, which clears
  // `gradient_is_zero`.
  const Tensor& GetMutableGradient() const;
};

enum class ExecutionMode { kTraining, kInference };

// A model's weights in one flat buffer, so that reducing and updating are one call each.
class Parameters {
 public:
  Parameters() = default;
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  // Each layer declares its parameters, and then the model calls Allocate once.
  const Parameter* Declare(std::string name, std::vector<int64_t> shape, float initial_range = 0);
  void Allocate(const DeviceContext& device_context, ExecutionMode mode);

  void InitializeRandomly(uint64_t seed);
  void Assign(const std::function<Tensor(const Parameter&)>& get_value);

  // `flat` has the layout of `master`, and is stored as one array per parameter under `group`.
  void Write(store::ArtifactWriter& file, const std::string& group, const Tensor& flat) const;
  void Read(const store::ArtifactReader& file, const std::string& group, const Tensor& flat) const;
  // Write and read `master` under kWeightsGroup.
  void Save(store::ArtifactWriter& file) const;
  void Load(const store::ArtifactReader& file);

  int64_t element_count() const;
  const Tensor& master() const { return master_; }
  const Tensor& working() const { return working_; }
  // One block longer than `master`. The trainer stores its losses there, so that one all-reduce
  // sums both.
  const Tensor& gradient() const { return gradient_; }
  void MarkGradientsZero();

 private:
  void RefreshWorkingWeights();

  std::deque<Parameter> parameters_;
  Tensor master_;
  Tensor working_;
  Tensor gradient_;
};

inline constexpr const char* kWeightsGroup = "weights";

// Write a tensor from any device as a float32 array, and read one to the CPU.
void WriteTensor(store::ArtifactWriter& file, const std::string& name, const Tensor& tensor);
Tensor ReadTensor(const store::ArtifactReader& file, const std::string& name);

}  // namespace wsdist::nn
