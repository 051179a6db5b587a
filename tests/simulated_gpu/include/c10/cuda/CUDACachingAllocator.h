#pragma once

// Replaces LibTorch's header of this name. torch_backend.cc implements it.
namespace c10::cuda::CUDACachingAllocator {

void emptyCache();

}  // namespace c10::cuda::CUDACachingAllocator
