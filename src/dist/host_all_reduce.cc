#include "dist/host_all_reduce.h"

#include <algorithm>
#include <cstddef>

namespace wsdist::dist {
namespace {

constexpr std::string_view kPurpose = "an all-reduce";
// Up to this total value count over all ranks, one exchange is faster than two smaller ones.
constexpr size_t kMaxAllGatherCount = 8192;
// The number of values that each rank sums per round: small enough for its cache, and large enough
// that a loaded machine rarely has to schedule all ranks simultaneously.
constexpr size_t kSliceSize = size_t{1} << 19U;

void AddValues(std::span<float> sum, const float* values) {
#pragma omp simd
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += values[i];
}

}  // namespace

void HostAllReduce::AllReduceSum(std::span<float> values) {
  const size_t rank_count = control_channel_.size();
  if (rank_count == 1 || values.empty()) return;
  if (values.size() * rank_count <= kMaxAllGatherCount) {
    SumByAllGather(values);
    return;
  }
  for (size_t offset = 0; offset < values.size(); offset += rank_count * kSliceSize) {
    SumByReduceScatter(
        values.subspan(offset, std::min(rank_count * kSliceSize, values.size() - offset)));
  }
}

void HostAllReduce::SumByAllGather(std::span<float> values) {
  const int count = static_cast<int>(values.size());
  receive_buffer_.resize(std::max(receive_buffer_.size(), kMaxAllGatherCount));
  control_channel_.StartAndWait(kPurpose, [&](MPI_Request* request) {
    MPI_Iallgather(values.data(), count, MPI_FLOAT, receive_buffer_.data(), count, MPI_FLOAT,
                   MPI_COMM_WORLD, request);
  });
  std::copy_n(receive_buffer_.begin(), count, values.begin());
  for (int rank = 1; rank < control_channel_.size(); ++rank)
    AddValues(values, &receive_buffer_[rank * count]);
}

// Each rank receives one slice from all other ranks, sums it and sends the result back.
void HostAllReduce::SumByReduceScatter(std::span<float> values) {
  const int rank_count = control_channel_.size();
  const int own_rank = control_channel_.rank();
  const auto slice = [&](int rank) {
    const size_t begin = values.size() * rank / rank_count;
    return values.subspan(begin, values.size() * (rank + 1) / rank_count - begin);
  };
  const std::span<float> own_slice = slice(own_rank);
  receive_buffer_.resize(std::max(receive_buffer_.size(), rank_count * own_slice.size()));
  const auto received = [&](int rank) {
    return std::span(receive_buffer_).subspan(rank * own_slice.size(), own_slice.size());
  };
  const auto exchange = [&](const auto& get_send_buffer, const auto& get_receive_buffer) {
    std::vector<MPI_Request> requests;
    auto lock = control_channel_.LockMpi();
    for (int distance = 1; distance < rank_count; ++distance) {
      const int source_rank = (own_rank + rank_count - distance) % rank_count;
      const int destination_rank = (own_rank + distance) % rank_count;
      MPI_Irecv(get_receive_buffer(source_rank).data(),
                static_cast<int>(get_receive_buffer(source_rank).size()), MPI_FLOAT, source_rank, 0,
                MPI_COMM_WORLD, &requests.emplace_back());
      MPI_Isend(get_send_buffer(destination_rank).data(),
                static_cast<int>(get_send_buffer(destination_rank).size()), MPI_FLOAT,
                destination_rank, 0, MPI_COMM_WORLD, &requests.emplace_back());
    }
    lock.unlock();
    control_channel_.WaitForAll(kPurpose, requests);
  };

  exchange(slice, received);
  if (own_rank > 0) {
    for (int rank = 1; rank < own_rank; ++rank) AddValues(received(0), received(rank).data());
    AddValues(own_slice, received(0).data());
  }
  for (int rank = own_rank + 1; rank < rank_count; ++rank)
    AddValues(own_slice, received(rank).data());
  exchange([&](int /*rank*/) { return own_slice; }, slice);
}

}  // namespace wsdist::dist
