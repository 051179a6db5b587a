#include "dist/chunk_scheduler.h"

#include <algorithm>
#include <deque>
#include <format>
#include <optional>
#include <stdexcept>

#include "base/error.h"
#include "base/process.h"
#include "base/progress.h"
#include "dist/control_channel.h"

namespace wsdist::dist {
namespace {

constexpr int64_t kNoChunk = -1;

Chunk GetChunk(const ChunkedWork& work, int64_t index) {
  return {index, index * work.chunk_size, std::min((index + 1) * work.chunk_size, work.item_count)};
}

// A rank's report to the scheduler, which is encoded as one integer.
struct WorkerProgress {
  static WorkerProgress Decode(int64_t encoded) { return {encoded / 2, encoded % 2 != 0}; }
  int64_t Encode() const { return completed_item_count * 2 + (should_stop ? 1 : 0); }

  int64_t completed_item_count = 0;  // Since the rank's previous report.
  bool should_stop = false;
};

// Runs on the root rank, whose responder thread assigns chunks while its main thread processes one.
class ChunkScheduler {
 public:
  ChunkScheduler(ControlChannel& control_channel, const ChunkedWork& work)
      : control_channel_(control_channel), completed_count_(work.item_count) {
    for (int64_t index = 0; index * work.chunk_size < work.item_count; ++index) {
      const Chunk chunk = GetChunk(work, index);
      if (work.is_finished(chunk)) continue;
      pending_chunks_.push_back(index);
      completed_count_ -= chunk.end - chunk.begin;
    }
    if (!pending_chunks_.empty())
      progress_.emplace(work.stage, work.unit, work.item_count, completed_count_);
    control_channel_.SetServiceHandler(
        [this](int64_t report) { return AssignChunk(WorkerProgress::Decode(report)); });
  }
  ChunkScheduler(const ChunkScheduler&) = delete;
  ChunkScheduler& operator=(const ChunkScheduler&) = delete;
  ~ChunkScheduler() { control_channel_.SetServiceHandler(nullptr); }

  // Returns the number of completed items. Call it after every rank's last report.
  int64_t Close() {
    control_channel_.SetServiceHandler(nullptr);
    progress_.reset();
    return completed_count_;
  }

 private:
  int64_t AssignChunk(WorkerProgress report) {
    if (report.completed_item_count > 0)
      progress_->Update(completed_count_ += report.completed_item_count);
    if (report.should_stop || base::IsStopRequested()) pending_chunks_.clear();
    if (pending_chunks_.empty()) return kNoChunk;
    const int64_t index = pending_chunks_.front();
    pending_chunks_.pop_front();
    return index;
  }

  ControlChannel& control_channel_;
  std::deque<int64_t> pending_chunks_;
  int64_t completed_count_;
  std::optional<base::ProgressReporter> progress_;
};

}  // namespace

void DistributeChunks(World& world, const ChunkedWork& work) {
  if (work.chunk_size <= 0)
    throw std::invalid_argument(
        std::format("chunk_size must be positive, but is {}", work.chunk_size));
  std::optional<ChunkScheduler> scheduler;
  world.RunOnRootAndBroadcast([&] {
    scheduler.emplace(world.control_channel(), work);
    return "";
  });

  for (int64_t completed_item_count = 0;;) {
    const WorkerProgress report{completed_item_count, base::IsStopRequested()};
    const int64_t index =
        world.control_channel().CallRootService("a chunk assignment", report.Encode());
    if (index == kNoChunk) break;
    const Chunk chunk = GetChunk(work, index);
    work.process_chunk(chunk);
    completed_item_count = chunk.end - chunk.begin;
  }

  world.AllReduceControlFlags();  // Every rank has made its last report.
  world.RunOnRootAndBroadcast([&] {
    if (const int64_t completed_count = scheduler->Close(); completed_count < work.item_count) {
      throw base::StopRequested(
          std::format("{}: stopped with {} of {} {} saved; the same command continues", work.stage,
                      completed_count, work.item_count, work.unit));
    }
    return "";
  });
}

}  // namespace wsdist::dist
