#include "dist/gpu.h"

#include <mpi.h>

#include <array>

#include "dist/cuda/cuda_reducer.h"

namespace wsdist::dist {

CommunicationLibraryVersions GetCommunicationLibraryVersions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> description{};
  int length = 0;
  MPI_Get_library_version(description.data(), &length);
  CommunicationLibraryVersions versions{description.data(), GetNcclVersion()};
  versions.mpi = versions.mpi.substr(0, versions.mpi.find_first_of(",\n"));
  return versions;
}

}  // namespace wsdist::dist
