#include "simulated_gpu/device_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#include "simulated_gpu/options.h"

namespace wsdist::simulated_gpu {
namespace {

uintptr_t MapRange(size_t size, int protection) {
  void* range = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return reinterpret_cast<uintptr_t>(range);
}

// The faulting instruction runs again afterwards, with the signal's default action.
void ReportHostAccess(int /*signal*/, siginfo_t* info, void* /*context*/) {
  constexpr std::string_view kMessage = "simulated GPU: host code accessed device memory\n";
  if (DeviceMemory::GetInstance().IsDeviceAddress(info->si_addr)) {
    std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  }
}

}  // namespace

DeviceMemory& DeviceMemory::GetInstance() {
  static DeviceMemory& instance = *new DeviceMemory;  // Static tensors are freed at exit.
  return instance;
}

DeviceMemory::DeviceMemory()
    : device_base_(MapRange(kRangeSize, PROT_NONE)),
      backing_base_(MapRange(kRangeSize, PROT_READ | PROT_WRITE)),
      granules_(reinterpret_cast<Granule*>(
          MapRange(kRangeSize / kGranuleSize * sizeof(Granule), PROT_READ | PROT_WRITE))) {
  struct sigaction action{};
  action.sa_sigaction = ReportHostAccess;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

// Four block sizes for each power of two, so that a freed block is soon reused.
size_t DeviceMemory::ComputeBlockSize(size_t size) {
  const size_t step = std::max(kGranuleSize, std::bit_floor(size) / 4);
  return (size + kGranuleSize + step - 1) / step * step;
}

void* DeviceMemory::Allocate(size_t size, int device) {
  const size_t block_size = ComputeBlockSize(size);
  std::unique_lock lock(mutex_);
  if (std::cmp_greater(allocated_bytes_ + size, GetOptions().memory_bytes) ||
      next_offset_ + block_size > kRangeSize || IsFaultActive("out_of_memory")) {
    return nullptr;
  }
  std::vector<size_t>& free_offsets = free_offsets_by_block_size_[block_size];
  if (free_offsets.empty()) {
    free_offsets.push_back(next_offset_);
    next_offset_ += block_size;
  }
  const size_t offset = free_offsets.back();
  free_offsets.pop_back();
  sizes_by_offset_[offset] = size;
  allocated_bytes_ += size;
  lock.unlock();

  for (size_t start = 0; start < size; start += kGranuleSize) {
    granules_[(offset + start) / kGranuleSize] = {
        static_cast<uint16_t>(std::min(kGranuleSize, size - start)), static_cast<int16_t>(device)};
  }
  std::memset(reinterpret_cast<void*>(backing_base_ + offset), 0xFF, size);
  return reinterpret_cast<void*>(device_base_ + offset);
}

void DeviceMemory::Free(void* address) {
  const size_t offset = reinterpret_cast<uintptr_t>(address) - device_base_;
  const std::scoped_lock lock(mutex_);
  const size_t size = sizes_by_offset_.extract(offset).mapped();
  std::fill_n(granules_ + offset / kGranuleSize, size / kGranuleSize + 1, Granule{});
  free_offsets_by_block_size_[ComputeBlockSize(size)].push_back(offset);
  allocated_bytes_ -= size;
}

void DeviceMemory::ReleaseFreeBlocks() {
  const auto page_size = static_cast<size_t>(getpagesize());
  const std::scoped_lock lock(mutex_);
  for (const auto& [block_size, offsets] : free_offsets_by_block_size_) {
    if (block_size < 2 * page_size) continue;
    for (const size_t offset : offsets) {
      const size_t begin = (offset + page_size - 1) / page_size * page_size;
      const size_t end = (offset + block_size) / page_size * page_size;
      madvise(reinterpret_cast<void*>(backing_base_ + begin), end - begin, MADV_DONTNEED);
    }
  }
}

}  // namespace wsdist::simulated_gpu
