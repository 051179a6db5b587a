#include "simulated_gpu/fiber.h"

// A suspended stack holds the six callee-saved registers, and above them the address to resume at.
asm(R"(
  .pushsection .text
  .globl SwitchFiber
  .type SwitchFiber, @function
SwitchFiber:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  pop %rax
  jmp *%rax
  .popsection
)");

namespace wsdist::simulated_gpu {

FiberContext CreateFiber(std::span<std::byte> stack, void (*entry)()) {
  constexpr int kSavedRegisterCount = 6;
  // The last word stands for the return address of `entry`, which gives it the ABI's alignment.
  void** resume_address = reinterpret_cast<void**>(stack.data() + stack.size()) - 2;
  *resume_address = reinterpret_cast<void*>(entry);
  return static_cast<FiberContext>(resume_address - kSavedRegisterCount);
}

}  // namespace wsdist::simulated_gpu
