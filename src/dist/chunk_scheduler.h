#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "dist/world.h"

namespace wsdist::dist {

// Items [begin, end) of a stage's input.
struct Chunk {
  int64_t index = 0;
  int64_t begin = 0;
  int64_t end = 0;
};

struct ChunkedWork {
  std::string stage;  // For progress reports, as is `unit`.
  std::string unit;
  int64_t item_count = 0;
  int64_t chunk_size = 0;
  std::function<bool(const Chunk&)> is_finished;    // Called on the root rank.
  std::function<void(const Chunk&)> process_chunk;  // Must persist the chunk before returning.
};

// Collective. Schedules the unfinished chunks on the ranks, and returns when all are finished.
// After SIGUSR1, each rank completes its current chunk, and StopRequested is thrown if chunks
// remain.
void DistributeChunks(World& world, const ChunkedWork& work);

}  // namespace wsdist::dist
