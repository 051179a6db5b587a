#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace wsdist::simulated_gpu {

// The memory of all simulated devices. A device address lies in a range that is mapped without
// access rights, so host code that dereferences one gets SIGSEGV. The contents are at the same
// offset in a second range, the backing store, which only the simulator uses.
class DeviceMemory {
 public:
  static DeviceMemory& GetInstance();

  // Returns a device address, or null if the device is out of memory. Every bit of the contents is
  // set, which makes floating-point values NaN.
  void* Allocate(size_t size, int device);
  void Free(void* address);
  // Returns the pages of freed blocks to the system.
  void ReleaseFreeBlocks();

  bool IsDeviceAddress(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - device_base_ < kRangeSize;
  }
  // Returns the backing address of a device address, and any other address unchanged.
  void* Translate(const void* address) const {
    const auto value = reinterpret_cast<uintptr_t>(address);
    return reinterpret_cast<void*>(IsDeviceAddress(address) ? value - device_base_ + backing_base_
                                                            : value);
  }

  // Returns whether `size` bytes at a backing address lie in one live allocation of `device`.
  bool IsAllocated(uintptr_t backing_address, size_t size, int device) const {
    const uintptr_t first = backing_address - backing_base_;
    const uintptr_t last = first + size - 1;
    if (first >= kRangeSize || last >= kRangeSize) return false;
    for (uintptr_t index = first / kGranuleSize; index < last / kGranuleSize; ++index) {
      if (granules_[index].used_bytes < kGranuleSize) return false;
    }
    const Granule granule = granules_[last / kGranuleSize];
    return last % kGranuleSize < granule.used_bytes && granule.device == device;
  }
  // The same for a device address.
  bool Contains(const void* address, size_t size, int device) const {
    return IsDeviceAddress(address) &&
           IsAllocated(reinterpret_cast<uintptr_t>(Translate(address)), size, device);
  }

 private:
  static constexpr uintptr_t kRangeSize = uintptr_t{1} << 36U;
  // The alignment of an allocation. At least one unused granule follows each.
  static constexpr size_t kGranuleSize = 256;

  struct Granule {
    uint16_t used_bytes;
    int16_t device;
  };

  DeviceMemory();
  static size_t ComputeBlockSize(size_t size);

  uintptr_t device_base_;
  uintptr_t backing_base_;
  Granule* granules_;

  std::mutex mutex_;  // Guards the following.
  size_t next_offset_ = kGranuleSize;
  size_t allocated_bytes_ = 0;
  std::map<size_t, size_t> sizes_by_offset_;
  std::map<size_t, std::vector<size_t>> free_offsets_by_block_size_;
};

}  // namespace wsdist::simulated_gpu
