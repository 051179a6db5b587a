#include "kernels/common/matmul.h"

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "kernels/cpu/cpu_matmul.h"
#include "kernels/cuda/cuda_calls.h"

namespace wsdist::kernels {
namespace {

void* GetElementAddress(const Matrix& matrix, int64_t element_offset) {
  constexpr std::array<int64_t, 5> kElementSizes{4, 2, 4, 1, 1};
  return static_cast<std::byte*>(matrix.data) +
         element_offset * kElementSizes[static_cast<size_t>(matrix.type)];
}

}  // namespace

Matrix Matrix::Transpose() const {
  return {data, type, columns, rows, column_stride, row_stride, batch_size, batch_stride};
}

Matrix Matrix::SliceRows(int64_t begin, int64_t count) const {
  Matrix slice = *this;
  slice.data = GetElementAddress(*this, begin * row_stride);
  slice.rows = count;
  return slice;
}

Matrix Matrix::GetBatchEntry(int64_t index) const {
  return {GetElementAddress(*this, index * batch_stride),
          type,
          rows,
          columns,
          row_stride,
          column_stride};
}

void Multiply(const Device& device, const Matrix& left, const Matrix& right, const Matrix& output,
              bool accumulate) {
  if (device.cuda) {
    MultiplyOnCuda(device, left, right, output, accumulate);
    return;
  }
  for (int64_t i = 0; i < output.batch_size; ++i) {
    MultiplyOnCpu(left.GetBatchEntry(i), right.GetBatchEntry(i), output.GetBatchEntry(i),
                  {.accumulate = accumulate});
  }
}

struct PackedMatrix::Packed {
  std::vector<CpuPackedMatrix> entries;
};

PackedMatrix::PackedMatrix(const Device& device, const Matrix& right) : right_(right) {
  if (device.cuda) return;
  const DataType left_type = right.type == DataType::kInt8 ? DataType::kUint8 : right.type;
  Packed packed;
  for (int64_t i = 0; i < right.batch_size; ++i)
    packed.entries.emplace_back(right.GetBatchEntry(i), left_type);
  packed_ = std::make_shared<const Packed>(std::move(packed));
}

void PackedMatrix::Multiply(const Device& device, const Matrix& left, const Matrix& output) const {
  if (device.cuda) {
    kernels::Multiply(device, left, right_, output);
    return;
  }
  for (int64_t i = 0; i < output.batch_size; ++i) {
    packed_->entries[i].Multiply(left.GetBatchEntry(i), output.GetBatchEntry(i), {});
  }
}

}  // namespace wsdist::kernels
