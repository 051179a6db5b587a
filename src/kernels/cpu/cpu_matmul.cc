#include "kernels/cpu/cpu_matmul.h"

#include <array>
#include <format>
#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <utility>

namespace wsdist::kernels {
namespace {

using DnnlDataType = dnnl::memory::data_type;
using Layout = dnnl::memory::desc;

DnnlDataType GetDnnlDataType(DataType type) {
  constexpr std::array kTypes{DnnlDataType::f32, DnnlDataType::bf16, DnnlDataType::s32,
                              DnnlDataType::s8, DnnlDataType::u8};
  return kTypes[static_cast<size_t>(type)];
}

bool CpuHasIsa(dnnl::cpu_isa isa) {
  const auto required_bits = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & required_bits) == required_bits;
}

bool CpuHasVnni() {
  return CpuHasIsa(dnnl::cpu_isa::avx512_core_vnni) || CpuHasIsa(dnnl::cpu_isa::avx2_vnni);
}

const dnnl::engine& GetEngine() {
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  return kEngine;
}

dnnl::stream& GetStream() {
  thread_local dnnl::stream stream(GetEngine());
  return stream;
}

Layout MakeLayout(const Matrix& matrix) {
  return {{matrix.rows, matrix.columns},
          GetDnnlDataType(matrix.type),
          {matrix.row_stride, matrix.column_stride}};
}

Layout MakeRowMajorLayout(int64_t rows, int64_t columns, DataType type = DataType::kFloat32) {
  return {{rows, columns}, GetDnnlDataType(type), dnnl::memory::format_tag::ab};
}

// Returns the result of `compile` for `shape`, from a thread-local cache.
template <size_t kSize, typename Compiler>
auto& GetOrCompile(const std::array<int64_t, kSize>& shape, const Compiler& compile) {
  constexpr size_t kMaxCacheSize = 4096;
  thread_local std::map<std::array<int64_t, kSize>, decltype(compile())> cache;
  if (const auto entry = cache.find(shape); entry != cache.end()) return entry->second;
  if (cache.size() >= kMaxCacheSize) cache.clear();
  return cache.emplace(shape, compile()).first->second;
}

// A compiled matmul, with memory objects that each call binds to its own data.
struct MatmulPrimitive {
  dnnl::matmul primitive;
  std::unordered_map<int, dnnl::memory> arguments;
};

MatmulPrimitive CompileMatmul(const Matrix& left, const Layout& right, const Matrix& output,
                              const Epilogue& epilogue) {
  std::map<int, Layout> layouts{{DNNL_ARG_SRC, MakeLayout(left)},
                                {DNNL_ARG_WEIGHTS, right},
                                {DNNL_ARG_DST, MakeLayout(output)}};
  dnnl::primitive_attr attributes;
  if (epilogue.accumulate) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  Layout bias;
  if (epilogue.bias != nullptr)
    bias = layouts[DNNL_ARG_BIAS] = MakeRowMajorLayout(1, output.columns);
  MatmulPrimitive matmul{
      dnnl::matmul({GetEngine(), MakeLayout(left), right, bias, MakeLayout(output), attributes}),
      {}};
  for (const auto& [argument_id, layout] : layouts) {
    matmul.arguments[argument_id] = {layout, GetEngine(), DNNL_MEMORY_NONE};
  }
  return matmul;
}

// `packed_layout` is the layout of `right` if it is packed, and null otherwise.
void RunMatmul(const Matrix& left, const Matrix& right, const Layout* packed_layout,
               const Matrix& output, const Epilogue& epilogue) {
  const std::array shape{left.rows,
                         left.columns,
                         right.columns,
                         left.row_stride,
                         left.column_stride,
                         packed_layout != nullptr ? 0 : right.row_stride,
                         packed_layout != nullptr ? 0 : right.column_stride,
                         output.row_stride,
                         static_cast<int64_t>(left.type),
                         static_cast<int64_t>(right.type),
                         static_cast<int64_t>(output.type),
                         static_cast<int64_t>(epilogue.accumulate),
                         static_cast<int64_t>(epilogue.bias != nullptr)};
  MatmulPrimitive& matmul = GetOrCompile(shape, [&] {
    return CompileMatmul(left, packed_layout != nullptr ? *packed_layout : MakeLayout(right),
                         output, epilogue);
  });
  const auto bind_argument = [&](int argument_id, const void* data) {
    if (data != nullptr) matmul.arguments[argument_id].set_data_handle(const_cast<void*>(data));
  };
  bind_argument(DNNL_ARG_SRC, left.data);
  bind_argument(DNNL_ARG_WEIGHTS, right.data);
  bind_argument(DNNL_ARG_DST, output.data);
  bind_argument(DNNL_ARG_BIAS, epilogue.bias);
  matmul.primitive.execute(GetStream(), matmul.arguments);
}

// Converts a right operand to the layout that oneDNN prefers for a batch of typical size.
struct ReorderPrimitive {
  Layout layout;
  dnnl::reorder primitive;
};

ReorderPrimitive CompileReorder(const Matrix& right, DataType left_type) {
  constexpr int64_t kTypicalRowCount = 256;
  // Without VNNI, oneDNN has no packed int8 layout, and column-major order is fastest.
  const bool is_column_major = right.type == DataType::kInt8 && !CpuHasVnni();
  const Layout requested_layout(
      {right.rows, right.columns}, GetDnnlDataType(right.type),
      is_column_major ? dnnl::memory::format_tag::ba : dnnl::memory::format_tag::any);
  const DataType accumulator_type =
      right.type == DataType::kInt8 ? DataType::kInt32 : DataType::kFloat32;
  const Layout layout =
      dnnl::matmul::primitive_desc(
          GetEngine(), MakeRowMajorLayout(kTypicalRowCount, right.rows, left_type),
          requested_layout, MakeRowMajorLayout(kTypicalRowCount, right.columns, accumulator_type))
          .weights_desc();
  return {layout, dnnl::reorder({GetEngine(), MakeLayout(right), GetEngine(), layout})};
}

}  // namespace

void MultiplyOnCpu(const Matrix& left, const Matrix& right, const Matrix& output,
                   const Epilogue& epilogue) {
  RunMatmul(left, right, nullptr, output, epilogue);
}

struct CpuPackedMatrix::PackedData {
  Layout layout;
  dnnl::memory memory;
  Matrix view;
};

CpuPackedMatrix::CpuPackedMatrix(const Matrix& source, DataType left_type) {
  // Packing a column-major int8 matrix directly is many times slower than transposing it first.
  Matrix right = source;
  dnnl::memory row_major;
  if (source.type == DataType::kInt8 && source.column_stride != 1 && CpuHasVnni()) {
    dnnl::memory source_memory(MakeLayout(source), GetEngine(), source.data);
    row_major = {MakeRowMajorLayout(source.rows, source.columns, source.type), GetEngine()};
    dnnl::reorder(source_memory, row_major).execute(GetStream(), source_memory, row_major);
    right = {
        row_major.get_data_handle(), source.type, source.rows, source.columns, source.columns, 1};
  }
  const std::array shape{right.rows,
                         right.columns,
                         right.row_stride,
                         right.column_stride,
                         static_cast<int64_t>(right.type),
                         static_cast<int64_t>(left_type)};
  const ReorderPrimitive& reorder =
      GetOrCompile(shape, [&] { return CompileReorder(right, left_type); });
  dnnl::memory unpacked(MakeLayout(right), GetEngine(), right.data);
  PackedData packed_data{reorder.layout, {reorder.layout, GetEngine()}, right};
  reorder.primitive.execute(GetStream(), unpacked, packed_data.memory);
  packed_data.view.data = packed_data.memory.get_data_handle();
  packed_data_ = std::make_shared<const PackedData>(std::move(packed_data));
}

void CpuPackedMatrix::Multiply(const Matrix& left, const Matrix& output,
                               const Epilogue& epilogue) const {
  RunMatmul(left, packed_data_->view, &packed_data_->layout, output, epilogue);
}

bool CpuPrefersInt8() { return CpuSupportsInt8() && !CpuHasIsa(dnnl::cpu_isa::avx512_core_amx); }

bool CpuSupportsBfloat16() { return CpuHasIsa(dnnl::cpu_isa::avx512_core_bf16); }

bool CpuSupportsInt8() { return CpuHasIsa(dnnl::cpu_isa::avx2); }

// Without VNNI, oneDNN sums pairs of 8-bit products in int16, which holds 2 * 255 * 63.
float GetMaxQuantizedWeight() { return CpuHasVnni() ? 127 : 63; }

std::string GetOneDnnVersion() {
  const dnnl_version_t& version = *dnnl_version();
  return std::format("{}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace wsdist::kernels
