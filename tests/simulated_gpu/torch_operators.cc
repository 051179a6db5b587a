#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <cstring>
#include <optional>
#include <vector>

#include "simulated_gpu/cuda_runtime_state.h"
#include "simulated_gpu/device_memory.h"

// LibTorch's operators for at::kCUDA. Each runs its CPU kernel on views of the backing store.
namespace wsdist::simulated_gpu {
namespace {

constexpr c10::DispatchKeySet kDeviceKeys(c10::DispatchKey::CUDA);
constexpr c10::DispatchKeySet kHostKeys(c10::DispatchKey::CPU);

at::Tensor CreateEmpty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                       std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                       std::optional<bool> /*pin_memory*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, c10::GetAllocator(at::kCUDA), kDeviceKeys,
                                   c10::dtype_or_default(type), format);
}

at::Tensor CreateEmptyStrided(at::IntArrayRef sizes, at::IntArrayRef strides,
                              std::optional<at::ScalarType> type,
                              std::optional<at::Layout> /*layout*/,
                              std::optional<at::Device> device,
                              std::optional<bool> /*pin_memory*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, c10::GetAllocator(at::kCUDA),
                                           kDeviceKeys, c10::dtype_or_default(type));
}

void CopyGeometry(const at::Tensor& source, const at::Tensor& destination) {
  destination.unsafeGetTensorImpl()->set_sizes_and_strides(source.sizes(), source.strides(),
                                                           source.storage_offset());
}

at::Tensor CreateView(c10::Storage storage, c10::DispatchKeySet keys, const at::Tensor& like) {
  auto view = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, like.dtype());
  CopyGeometry(like, view);
  return view;
}

// Converts one call's tensors between the device and the host.
class OperatorCall {
 public:
  explicit OperatorCall(const c10::OperatorHandle& handle) : name_(handle.schema().name()) {}

  c10::IValue ToHost(const c10::IValue& value, bool is_written) {
    if (value.isDevice()) {
      device_ = value.toDevice();
      return at::Device(at::kCPU);
    }
    return MapTensors(value, [&](const at::Tensor& tensor) {
      if (!tensor.is_cuda()) {
        // LibTorch accepts a host tensor with no dimensions as a scalar.
        has_mixed_devices_ |= tensor.dim() > 0 || is_written;
        return tensor;
      }
      has_mixed_devices_ |= device_ && device_ != tensor.device();
      device_ = tensor.device();
      return tensors_.emplace_back(tensor, CreateView(GetHostStorage(tensor), kHostKeys, tensor))
          .host;
    });
  }

  void CheckDevices() const {
    TORCH_CHECK(!has_mixed_devices_ || name_ == "aten::copy_", name_,
                ": expected all tensors to be on the same device");
  }

  // Applies to the device's tensors any resizing that the CPU kernel did.
  void PropagateResizing() const {
    for (const auto& [device, host] : storages_) {
      if (host.data() == DeviceMemory::GetInstance().Translate(device.data())) continue;
      device.set_data_ptr_noswap(CopyToDevice(host));
      device.set_nbytes(host.nbytes());
    }
    for (const auto& [device, host] : tensors_) {
      if (host.sizes() != device.sizes() || host.strides() != device.strides()) {
        CopyGeometry(host, device);
      }
    }
  }

  c10::IValue ToDevice(const c10::IValue& value, bool is_input) const {
    return MapTensors(value, [&](const at::Tensor& tensor) {
      for (const auto& [device, host] : tensors_) {
        if (host.is_same(tensor)) return device;
      }
      if (is_input) return tensor;  // The destination of a copy to the host.
      for (const auto& [device, host] : storages_) {
        if (host.is_alias_of(tensor.storage())) return CreateView(device, kDeviceKeys, tensor);
      }
      return CreateView({c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                         CopyToDevice(tensor.storage()), c10::GetAllocator(at::kCUDA),
                         /*resizable=*/true},
                        kDeviceKeys, tensor);
    });
  }

 private:
  template <typename T>
  struct Counterparts {
    T device;
    T host;
  };

  // Applies `convert` to a tensor, or to each tensor of a list.
  static c10::IValue MapTensors(const c10::IValue& value,
                                c10::function_ref<at::Tensor(const at::Tensor&)> convert) {
    if (value.isTensor()) return value.toTensor().defined() ? convert(value.toTensor()) : value;
    if (!value.isList()) return value;
    c10::impl::GenericList list(value.toList().elementType());
    for (const c10::IValue& item : value.toListRef()) list.push_back(MapTensors(item, convert));
    return list;
  }

  // Tensors that share a storage still do on the host, so that overlap checks apply.
  c10::Storage GetHostStorage(const at::Tensor& tensor) {
    const c10::Storage& storage = tensor.storage();
    for (const auto& [device, host] : storages_) {
      if (device.is_alias_of(storage)) return host;
    }
    c10::DataPtr data(DeviceMemory::GetInstance().Translate(storage.data()), at::kCPU);
    return storages_
        .emplace_back(storage, c10::Storage(c10::Storage::use_byte_size_t(), storage.nbytes(),
                                            std::move(data), c10::GetCPUAllocator(),
                                            /*resizable=*/true))
        .host;
  }

  c10::DataPtr CopyToDevice(const c10::Storage& host) const {
    const c10::OptionalDeviceGuard guard(device_);
    c10::DataPtr data = c10::GetAllocator(at::kCUDA)->allocate(host.nbytes());
    if (host.nbytes() > 0) {
      std::memcpy(DeviceMemory::GetInstance().Translate(data.get()), host.data(), host.nbytes());
    }
    return data;
  }

  std::string_view name_;
  std::optional<at::Device> device_;
  bool has_mixed_devices_ = false;
  std::vector<Counterparts<at::Tensor>> tensors_;
  std::vector<Counterparts<c10::Storage>> storages_;
};

bool IsWritten(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

void RunOnHost(const c10::OperatorHandle& handle, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = handle.schema();
  const size_t first = stack->size() - schema.arguments().size();
  OperatorCall call(handle);
  for (size_t i = first; i < stack->size(); ++i) {
    (*stack)[i] = call.ToHost((*stack)[i], IsWritten(schema.arguments()[i - first]));
  }
  call.CheckDevices();
  SynchronizeStream();
  handle.redispatchBoxed(kHostKeys, stack);
  call.PropagateResizing();
  for (size_t i = first; i < stack->size(); ++i) {
    (*stack)[i] = call.ToDevice((*stack)[i], IsWritten(schema.returns()[i - first]));
  }
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", CreateEmpty);
  library.impl("empty_strided", CreateEmptyStrided);
  // Its generic kernel would take precedence over the fallback.
  library.impl("copy_", torch::CppFunction::makeFromBoxedFunction<RunOnHost>());
}

TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<RunOnHost>());
}

}  // namespace
}  // namespace wsdist::simulated_gpu
