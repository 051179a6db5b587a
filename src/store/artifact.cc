#include "store/artifact.h"

#include <H5public.h>

#include <algorithm>
#include <format>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "base/files.h"
#include "store/checksum_footer.h"
#include "store/hdf5_file.h"

namespace wsdist::store {
namespace {

std::span<const uint8_t> AsBytes(const std::string& text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

std::span<uint8_t> AsWritableBytes(std::string& text) {
  return {reinterpret_cast<uint8_t*>(text.data()), text.size()};
}

}  // namespace

struct ArtifactWriter::State {
  State(const std::filesystem::path& file, const std::string& kind)
      : file_writer(file), hdf5(file_writer.path(), file, kind) {}

  base::AtomicFileWriter file_writer;
  Hdf5Writer hdf5;
  ChecksumFooterWriter footer_writer;
};

ArtifactWriter::ArtifactWriter(const std::filesystem::path& file, const std::string& kind)
    : state_(std::make_unique<State>(file, kind)) {}

ArtifactWriter::~ArtifactWriter() = default;

void ArtifactWriter::WriteJson(const std::string& name, const nlohmann::json& value) {
  Write(name, AsBytes(value.dump()));
}

void ArtifactWriter::WriteStrings(const std::string& name, const base::StringTable& strings) {
  Write(name + "/bytes", AsBytes(strings.bytes));
  Write<int64_t>(name + "/offsets", strings.offsets);
}

template <typename T>
void ArtifactWriter::Write(const std::string& name, std::span<const T> values,
                           std::span<const int64_t> shape) {
  const int64_t size = std::ssize(values);
  if (shape.empty()) shape = {&size, 1};
  if (std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()) != size) {
    throw std::invalid_argument(std::format("the shape of {} does not fit its values", name));
  }
  const uint64_t offset = state_->hdf5.Write(name, GetElementType<T>(), shape, values.data());
  state_->footer_writer.AddValues(offset, std::as_bytes(values));
}

void ArtifactWriter::Commit() {
  state_->hdf5.Close();
  state_->footer_writer.Finish(state_->file_writer);
  state_->file_writer.Commit();
}

struct ArtifactReader::State {
  explicit State(const std::filesystem::path& file)
      : file(file), checksummed_file(file), contents(ListHdf5Contents(file)) {}

  const StoredArray& Find(const std::string& name) const {
    const auto position = contents.arrays.find(name);
    if (position == contents.arrays.end()) {
      throw base::InputError(std::format("{} has no array named {}", file.string(), name));
    }
    return position->second;
  }

  void CheckRange(const std::string& name, int64_t begin, int64_t end) const {
    if (const int64_t size = Find(name).size; begin < 0 || begin > end || end > size) {
      throw std::out_of_range(std::format("{}: {} has {} values, and {} to {} were requested",
                                          file.string(), name, size, begin, end));
    }
  }

  template <typename T>
  void Read(const std::string& name, int64_t begin, std::span<T> values) const {
    const StoredArray& array = Find(name);
    if (array.element_type != GetElementType<T>()) {
      throw base::InputError(
          std::format("{}: {} holds values of another type", file.string(), name));
    }
    checksummed_file.Read(array.offset + begin * sizeof(T), std::as_writable_bytes(values));
  }

  std::string ReadText(const std::string& name, int64_t begin, int64_t end) const {
    CheckRange(name, begin, end);
    std::string text(end - begin, '\0');
    Read(name, begin, AsWritableBytes(text));
    return text;
  }

  std::filesystem::path file;
  ChecksummedFile checksummed_file;
  Hdf5Contents contents;
};

ArtifactReader::ArtifactReader(const std::filesystem::path& file, const std::string& kind) {
  // HDF5 reopens the file by name, and a running job may have just published another there.
  while (!state_ || state_->checksummed_file.IsReplaced()) state_ = std::make_unique<State>(file);
  if (state_->contents.kind != kind) {
    throw base::InputError(std::format("{} is a file of kind '{}', where '{}' is needed",
                                       file.string(), state_->contents.kind, kind));
  }
}

ArtifactReader::~ArtifactReader() = default;

bool ArtifactReader::Contains(const std::string& name) const {
  const auto& arrays = state_->contents.arrays;
  const auto member = arrays.lower_bound(name + '/');
  return arrays.contains(name) || (member != arrays.end() && member->first.starts_with(name + '/'));
}

std::vector<int64_t> ArtifactReader::GetShape(const std::string& name) const {
  if (!state_->contents.arrays.contains(name) && Contains(name + "/offsets")) {
    return {CountStrings(name)};
  }
  return state_->Find(name).shape;
}

nlohmann::json ArtifactReader::ReadJson(const std::string& name) const {
  const std::string text = state_->ReadText(name, 0, state_->Find(name).size);
  nlohmann::json value = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded()) state_->checksummed_file.ThrowCorruptArtifact(name + " is not JSON");
  return value;
}

int64_t ArtifactReader::CountStrings(const std::string& name) const {
  const int64_t offsets = state_->Find(name + "/offsets").size;
  if (offsets == 0) state_->checksummed_file.ThrowCorruptArtifact(name + " has no offsets");
  return offsets - 1;
}

base::StringTable ArtifactReader::ReadStrings(const std::string& name) const {
  return ReadStrings(name, 0, CountStrings(name));
}

base::StringTable ArtifactReader::ReadStrings(const std::string& name, int64_t begin,
                                              int64_t end) const {
  state_->CheckRange(name + "/offsets", begin, end);
  base::StringTable strings;
  strings.offsets = Read<int64_t>(name + "/offsets", begin, end + 1);
  if (!std::ranges::is_sorted(strings.offsets))
    state_->checksummed_file.ThrowCorruptArtifact(name + " is out of order");
  const int64_t first = strings.offsets.front();
  if (first < 0 || strings.offsets.back() > state_->Find(name + "/bytes").size) {
    state_->checksummed_file.ThrowCorruptArtifact(name + " runs past its bytes");
  }
  strings.bytes = state_->ReadText(name + "/bytes", first, strings.offsets.back());
  for (int64_t& offset : strings.offsets) offset -= first;
  return strings;
}

template <typename T>
std::vector<T> ArtifactReader::Read(const std::string& name) const {
  return Read<T>(name, 0, state_->Find(name).size);
}

template <typename T>
std::vector<T> ArtifactReader::Read(const std::string& name, int64_t begin, int64_t end) const {
  state_->CheckRange(name, begin, end);
  std::vector<T> values(end - begin);
  state_->Read(name, begin, std::span(values));
  return values;
}

template <typename T>
void ArtifactReader::ReadInto(const std::string& name, std::span<T> values) const {
  if (const int64_t size = state_->Find(name).size; size != std::ssize(values)) {
    throw base::InputError(std::format("{}: {} has {} values, where {} are needed",
                                       state_->file.string(), name, size, values.size()));
  }
  state_->Read(name, 0, values);
}

void VerifyArtifact(const std::filesystem::path& file) { ChecksummedFile(file).VerifyValues(); }

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define INSTANTIATE(T)                                                                      \
  template void ArtifactWriter::Write(const std::string&, std::span<const T>,               \
                                      std::span<const int64_t>);                            \
  template std::vector<T> ArtifactReader::Read(const std::string&) const;                   \
  template std::vector<T> ArtifactReader::Read(const std::string&, int64_t, int64_t) const; \
  template void ArtifactReader::ReadInto(const std::string&, std::span<T>) const
// NOLINTEND(bugprone-macro-parentheses)
INSTANTIATE(float);
INSTANTIATE(int32_t);
INSTANTIATE(int64_t);
INSTANTIATE(uint8_t);

std::string ComputeArtifactFingerprint(const std::filesystem::path& file) {
  return ChecksummedFile(file).ComputeFingerprint();
}

std::string GetHdf5Version() { return H5_VERS_STR; }

}  // namespace wsdist::store
