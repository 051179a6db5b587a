#include "store/hdf5_file.h"

#include <array>
#include <cerrno>
#include <format>
#include <functional>
#include <highfive/highfive.hpp>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "store/artifact.h"
#include "store/format.h"

namespace wsdist::store {
namespace {

// Hold it for every call into HDF5, which is not thread-safe even across files.
std::unique_lock<std::mutex> LockLibrary() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  H5dont_atexit();  // Its exit handler crashes on a file that failed to close on a full disk.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  HighFive::register_logging_callback([](auto&&...) {});
  return lock;
}

// A property that HighFive has no class for.
struct Property {
  void apply(hid_t list) const {
    if (set(list) < 0) throw HighFive::PropertyException("cannot set an HDF5 property");
  }
  herr_t (*set)(hid_t);
};

constexpr Property kNoTimes{[](hid_t list) { return H5Pset_obj_track_times(list, false); }};
constexpr Property kNoFill{[](hid_t list) { return H5Pset_fill_time(list, H5D_FILL_TIME_NEVER); }};
// Files never change once they have their name, and cluster file systems may lack locks.
constexpr Property kNoLocks{[](hid_t list) { return H5Pset_file_locking(list, false, true); }};
// A buffered write would fail later, in a destructor, without an error.
constexpr Property kNoBuffer{[](hid_t list) { return H5Pset_sieve_buf_size(list, 0); }};

template <typename List, typename... Properties>
List MakePropertyList(const Properties&... properties) {
  List list;
  (list.add(properties), ...);
  return list;
}

HighFive::DataType GetHdf5Type(ElementType element_type) {
  switch (element_type) {
    case ElementType::kFloat:
      return HighFive::create_datatype<float>();
    case ElementType::kInt32:
      return HighFive::create_datatype<int32_t>();
    case ElementType::kInt64:
      return HighFive::create_datatype<int64_t>();
    default:
      return HighFive::create_datatype<uint8_t>();
  }
}

StoredArray ReadArrayInfo(const HighFive::DataSet& data) {
  const std::vector<size_t> shape = data.getDimensions();
  const auto size = static_cast<int64_t>(data.getElementCount());
  const HighFive::DataType type = data.getDataType();
  for (const auto element_type :
       {ElementType::kFloat, ElementType::kInt32, ElementType::kInt64, ElementType::kByte}) {
    if (type != GetHdf5Type(element_type)) continue;
    return {element_type, {shape.begin(), shape.end()}, size, size > 0 ? data.getOffset() : 0};
  }
  throw HighFive::DataTypeException("an array has an unknown type");
}

void AddArrays(const HighFive::Group& group, const std::string& prefix, Hdf5Contents& contents) {
  for (const std::string& name : group.listObjectNames()) {
    if (group.getObjectType(name) == HighFive::ObjectType::Group) {
      AddArrays(group.getGroup(name), prefix + name + '/', contents);
    } else {
      contents.arrays[prefix + name] = ReadArrayInfo(group.getDataSet(name));
    }
  }
}

}  // namespace

struct Hdf5Writer::State {
  ~State() {
    const auto lock = LockLibrary();
    file.reset();
  }

  void RunWrite(const std::function<void()>& write) const {
    const auto lock = LockLibrary();
    errno = 0;
    try {
      write();
    } catch (const HighFive::Exception& error) {
      const int error_number = errno;
      const std::string failure = "cannot write " + display_path.string();
      if (error_number != 0)
        throw std::system_error(error_number, std::generic_category(), failure);
      throw std::runtime_error(std::format("{}: {}", failure, error.what()));
    }
  }

  std::filesystem::path display_path;
  std::optional<HighFive::File> file;
};

Hdf5Writer::Hdf5Writer(const std::filesystem::path& file, const std::filesystem::path& display_path,
                       const std::string& kind)
    : state_(std::make_unique<State>(display_path)) {
  state_->RunWrite([&] {
    const HighFive::FileVersionBounds version_bounds(H5F_LIBVER_V18, H5F_LIBVER_V18);
    state_->file.emplace(
        file.string(), HighFive::File::Truncate,
        MakePropertyList<HighFive::FileCreateProps>(kNoTimes),
        MakePropertyList<HighFive::FileAccessProps>(kNoLocks, kNoBuffer, version_bounds));
    state_->file->createAttribute("kind", kind);
    state_->file->createAttribute("format", kFormatVersion);
  });
}

Hdf5Writer::~Hdf5Writer() = default;

uint64_t Hdf5Writer::Write(const std::string& name, ElementType element_type,
                           std::span<const int64_t> shape, const void* values) {
  uint64_t offset = 0;
  state_->RunWrite([&] {
    HighFive::File& file = state_->file.value();
    // Groups that HDF5 makes by itself may carry timestamps.
    for (size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
      if (const std::string group = name.substr(0, end); !file.exist(group)) {
        file.createGroup(group, MakePropertyList<HighFive::GroupCreateProps>(kNoTimes));
      }
    }
    const HighFive::DataSpace space(std::vector<size_t>(shape.begin(), shape.end()));
    HighFive::DataSet data =
        file.createDataSet(name, space, GetHdf5Type(element_type),
                           MakePropertyList<HighFive::DataSetCreateProps>(kNoTimes, kNoFill));
    if (space.getElementCount() == 0) return;
    data.write_raw(static_cast<const char*>(values), GetHdf5Type(element_type));
    offset = data.getOffset();
  });
  return offset;
}

void Hdf5Writer::Close() {
  state_->RunWrite([&] {
    // HighFive's destructor hides a failure to close, so the last reference is dropped here.
    const hid_t id = state_->file.value().getId();
    H5Iinc_ref(id);
    state_->file.reset();
    if (H5Fclose(id) < 0) throw HighFive::FileException("HDF5 could not close it");
  });
}

Hdf5Contents ListHdf5Contents(const std::filesystem::path& file) {
  const auto lock = LockLibrary();
  try {
    const HighFive::File opened(file.string(), HighFive::File::ReadOnly,
                                MakePropertyList<HighFive::FileAccessProps>(kNoLocks));
    CheckFormatVersion(file, opened.getAttribute("format").read<int64_t>());
    Hdf5Contents contents{opened.getAttribute("kind").read<std::string>(), {}};
    AddArrays(opened.getGroup("/"), "", contents);
    return contents;
  } catch (const HighFive::Exception& error) {
    throw CorruptArtifactError(std::format("cannot read {}: {}", file.string(), error.what()));
  }
}

}  // namespace wsdist::store
