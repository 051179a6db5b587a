#pragma once

#include <filesystem>

namespace wsdist::report {

// Writes the page of a run or an experiment to `output`, or to report.html in `run_directory` if
// that is empty, and returns the path. Unless `overwrite` is set, it throws InputError for a file
// that it did not write, and keeps a page with results if the new page has none. It takes no lock,
// so a job may be running.
std::filesystem::path WriteReport(const std::filesystem::path& run_directory,
                                  const std::filesystem::path& output, bool overwrite);

// Writes report.html at the end of a job, and logs its path. An InputError becomes a warning,
// because the job's results do not depend on the page.
void UpdateReport(const std::filesystem::path& run_directory);

}  // namespace wsdist::report
