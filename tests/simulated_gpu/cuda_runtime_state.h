#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>

// What the other test doubles need from the CUDA runtime. There is one stream. Only collectives run
// asynchronously on it: any other operation waits for them, and then runs on the calling thread.
namespace wsdist::simulated_gpu {

// Of the calling thread. A new thread starts on device 0.
int GetCurrentDevice();

// Sets the calling thread's last error, and the text that cudaGetErrorString returns for it.
cudaError_t RecordError(cudaError_t error, std::string message);

// Runs `operation` on another thread, after the operations that were enqueued before it.
void EnqueueOnStream(std::function<void()> operation);
void SynchronizeStream();

}  // namespace wsdist::simulated_gpu
