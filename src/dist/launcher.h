#pragma once

// MPI setup and validation for the launcher that started this process.
namespace wsdist::dist {

// Call before MPI_Init. Makes this rank terminate with its launcher, and disables MPI's network
// transports if all ranks are on one host.
void PrepareForMpi();

// Returns false if several ranks were launched but `world_size` is 1, in which case each would run
// the entire job. Rank 0 then logs an error.
bool CheckWorldSize(int world_size);

}  // namespace wsdist::dist
