#pragma once

#include <cstddef>
#include <span>

// Cooperative threads for x86-64. swapcontext would make a system call at each of the millions of
// switches in a launch.
namespace wsdist::simulated_gpu {

using FiberContext = void*;  // The stack pointer of a suspended fiber.

// Returns a context that starts `entry` on `stack`, which must end on a 16-byte boundary. `entry`
// must not return.
FiberContext CreateFiber(std::span<std::byte> stack, void (*entry)());

// Suspends the caller into `from`, and resumes `to`.
extern "C" void SwitchFiber(FiberContext* from, FiberContext to);

}  // namespace wsdist::simulated_gpu
