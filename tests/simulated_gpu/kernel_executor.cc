#include "simulated_gpu/kernel_executor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <format>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "simulated_gpu/cuda_runtime_state.h"
#include "simulated_gpu/device_memory.h"
#include "simulated_gpu/fiber.h"
#include "simulated_gpu/options.h"

namespace wsdist::simulated_gpu {

thread_local constinit ThreadCoordinates thread_coordinates;
thread_local constinit Dimensions blockDim;
thread_local constinit Dimensions gridDim;

namespace {

constexpr unsigned kWarpSize = 32;
constexpr size_t kMaxArgumentBytes = 4096;

uint64_t GetVolume(const Dimensions& extent) { return uint64_t{extent.x} * extent.y * extent.z; }

Dimensions ToCoordinates(uint64_t index, const Dimensions& extent) {
  return {static_cast<unsigned>(index % extent.x),
          static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

bool IsWithinLimits(const KernelLaunch& launch) {
  const auto& [grid, block] = std::pair(launch.grid, launch.block);
  return GetVolume(grid) > 0 && grid.x <= 0x7FFFFFFF && grid.y <= 65535 && grid.z <= 65535 &&
         GetVolume(block) > 0 && GetVolume(block) <= 1024 && block.z <= 64 &&
         launch.arguments.size() <= kMaxArgumentBytes;
}

// Each lane is a fiber. The lanes take turns, and a turn ends at a shuffle or at the kernel's end.
class WarpExecutor {
 public:
  // Returns the description of the first illegal operation, or an empty string.
  std::string Execute(const KernelLaunch& launch) {
    CopyArguments(launch.arguments);
    run_thread_ = launch.run_thread;
    device_ = GetCurrentDevice();
    blockDim = launch.block;
    gridDim = launch.grid;
    error_.clear();
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      lanes_[lane].context = CreateFiber(local_.stacks[lane], RunLane);
    }
    std::vector<Dimensions> thread_indices(GetVolume(launch.block));
    for (size_t i = 0; i < thread_indices.size(); ++i) {
      thread_indices[i] = ToCoordinates(i, launch.block);
    }
    for (uint64_t block = 0; block < GetVolume(launch.grid) && error_.empty(); ++block) {
      thread_coordinates.block_index = ToCoordinates(block, launch.grid);
      for (size_t first = 0; first < thread_indices.size() && error_.empty(); first += kWarpSize) {
        RunWarp(std::span(thread_indices)
                    .subspan(first, std::min<size_t>(kWarpSize, thread_indices.size() - first)));
      }
    }
    return error_;
  }

  void CheckAccess(uintptr_t address, size_t size, size_t alignment, const char* kind) {
    if (address - reinterpret_cast<uintptr_t>(&local_) < sizeof local_) return;
    if (!memory_->IsAllocated(address, size, device_)) [[unlikely]] {
      Fail(kind, "outside the allocations of the current device");
    }
    if (address % alignment != 0) [[unlikely]]
      Fail(kind, "at a misaligned address");
  }

  float Shuffle(unsigned mask, float value, int lane_mask, uint32_t line) {
    Lane& lane = lanes_[lane_];
    const unsigned source_lane = (lane_ ^ static_cast<unsigned>(lane_mask)) % kWarpSize;
    const uint64_t turn = turn_;
    // A lane that precedes this one may reach its next shuffle before this one reads its value.
    lane.shuffles[turn % 2] = {turn, line, value};
    SwitchFiber(&lane.context, scheduler_);
    const ShuffleOperand& source = lanes_[source_lane].shuffles[turn % 2];
    if (source.turn != turn || source.line != line || (mask >> source_lane & 1U) == 0) {
      Fail("shuffle", "from a lane that does not execute it");
    }
    return source.value;
  }

  // Not null while a kernel's code runs on this host thread.
  static inline thread_local WarpExecutor* active = nullptr;

 private:
  struct ShuffleOperand {
    uint64_t turn = 0;
    uint32_t line = 0;
    float value = 0;
  };
  struct Lane {
    FiberContext context = nullptr;
    std::array<ShuffleOperand, 2> shuffles;
  };
  // What a kernel may access besides device memory.
  struct alignas(64) LocalMemory {
    std::array<const void*, kMaxArgumentBytes / sizeof(void*)> arguments;
    // The odd size spreads the stacks' tops over the cache's sets.
    std::array<std::array<std::byte, (64 << 10) + 320>, kWarpSize> stacks;
  };

  // Any aligned word that lies in the device's address range is taken for a pointer.
  void CopyArguments(std::span<const std::byte> arguments) {
    std::memcpy(static_cast<void*>(local_.arguments.data()), arguments.data(), arguments.size());
    for (const void*& word : std::span(local_.arguments).first(arguments.size() / sizeof(void*))) {
      word = memory_->Translate(word);
    }
  }

  void RunWarp(std::span<const Dimensions> thread_indices) {
    active = this;
    running_lanes_ = ~0U >> (kWarpSize - thread_indices.size());
    while (running_lanes_ != 0) {
      ++turn_;
      for (uint32_t pending = running_lanes_; pending != 0 && error_.empty();
           pending &= pending - 1) {
        lane_ = std::countr_zero(pending);
        thread_coordinates.thread_index = thread_indices[lane_];
        SwitchFiber(&scheduler_, lanes_[lane_].context);
      }
    }
    active = nullptr;
  }

  [[noreturn]] static void RunLane() {
    WarpExecutor& self = *active;
    while (true) {
      self.run_thread_(static_cast<const void*>(self.local_.arguments.data()));
      self.running_lanes_ &= ~(1U << self.lane_);
      SwitchFiber(&self.lanes_[self.lane_].context, self.scheduler_);
    }
  }

  // Abandons the fibers.
  [[gnu::noinline]] void Fail(const char* operation, const char* cause) {
    active = nullptr;  // The linker may have chosen instrumented copies of library templates.
    const auto& [thread, block] = thread_coordinates;
    error_ = std::format("{} {}, in thread ({}, {}) of block ({}, {})", operation, cause, thread.x,
                         thread.y, block.x, block.y);
    running_lanes_ = 0;
    SwitchFiber(&lanes_[lane_].context, scheduler_);
  }

  LocalMemory local_{};
  const DeviceMemory* memory_ = &DeviceMemory::GetInstance();
  int device_ = 0;
  void (*run_thread_)(const void*) = nullptr;
  FiberContext scheduler_ = nullptr;
  std::array<Lane, kWarpSize> lanes_;
  uint32_t running_lanes_ = 0;
  unsigned lane_ = 0;
  uint64_t turn_ = 0;
  std::string error_;
};

[[gnu::always_inline]] inline void CheckAccess(uintptr_t address, size_t size, size_t alignment,
                                               const char* kind) {
  if (WarpExecutor* executor = WarpExecutor::active) {
    executor->CheckAccess(address, size, alignment, kind);
  }
}

}  // namespace

cudaError_t ExecuteKernel(const KernelLaunch& launch) {
  if (!IsWithinLimits(launch)) {
    return RecordError(cudaErrorInvalidConfiguration, "invalid configuration argument");
  }
  if (IsFaultActive("skip_kernel") && launch.name.contains(GetOptions().fault_kernel)) {
    return cudaSuccess;
  }
  SynchronizeStream();
  static thread_local const auto executor = std::make_unique<WarpExecutor>();
  const std::string error = executor->Execute(launch);
  if (error.empty()) return cudaSuccess;
  return RecordError(cudaErrorIllegalAddress, std::format("{} of {}", error, launch.name));
}

float ShuffleXor(unsigned mask, float value, int lane_mask, uint32_t line) {
  return WarpExecutor::active->Shuffle(mask, value, lane_mask, line);
}

// The callbacks of -fsanitize=kernel-address. A fixed size is that of an aligned type.
#define WSDIST_DEFINE_ACCESS_CALLBACKS(kind)                                                 \
  extern "C" {                                                                               \
  void __asan_##kind##1_noabort(uintptr_t address) { CheckAccess(address, 1, 1, #kind); }    \
  void __asan_##kind##2_noabort(uintptr_t address) { CheckAccess(address, 2, 2, #kind); }    \
  void __asan_##kind##4_noabort(uintptr_t address) { CheckAccess(address, 4, 4, #kind); }    \
  void __asan_##kind##8_noabort(uintptr_t address) { CheckAccess(address, 8, 8, #kind); }    \
  void __asan_##kind##16_noabort(uintptr_t address) { CheckAccess(address, 16, 16, #kind); } \
  void __asan_##kind##N_noabort(uintptr_t address, size_t size) {                            \
    CheckAccess(address, size, 1, #kind);                                                    \
  }                                                                                          \
  }
WSDIST_DEFINE_ACCESS_CALLBACKS(load)
WSDIST_DEFINE_ACCESS_CALLBACKS(store)
extern "C" void __asan_handle_no_return() {}

}  // namespace wsdist::simulated_gpu
