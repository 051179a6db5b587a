#include "report/report.h"

#include <format>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/log.h"
#include "base/output_file.h"
#include "data/text/unicode.h"
#include "report/sections.h"
#include "run/experiment_results.h"

namespace wsdist::report {
namespace {

namespace fs = std::filesystem;

Page BuildPage(const fs::path& run_directory) {
  Page page;
  if (const auto results = run::ReadRunResults(run_directory); !results.empty())
    page.sections = BuildExperimentSections(results);
  if (const store::RunManifest manifest = store::ReadRunManifest(run_directory);
      !manifest.stages.empty()) {
    const ResultSections results = BuildResultSections(manifest);
    page.sections.insert(page.sections.end(), {results.scores, BuildTrainingSection(manifest),
                                               BuildWeightsSection(manifest), results.errors,
                                               results.samples, BuildStagesSection(manifest)});
  }
  if (page.sections.empty()) {
    throw base::InputError(std::format(
        "there is no run or experiment in {}; name one with --run_dir", run_directory.string()));
  }
  page.title = fs::canonical(run_directory).filename();
  return page;
}

// A page without results has one section, the table of stages.
bool HasResults(std::string_view html) {
  return html.contains("<h1><span>wsdist</span>") && html.contains(R"(<section id="part2">)");
}

// Run directories of format 1 have no OutputHistory. Only their pages have this style rule.
bool IsFormat1Page(std::string_view html) {
  return html.contains(".colour0 { color: var(--ink); }");
}

}  // namespace

fs::path WriteReport(const fs::path& run_directory, const fs::path& output, bool overwrite) {
  const fs::path file = output.empty() ? run_directory / "report.html" : output;
  if (const std::string extension = data::ToLowercase(file.extension().string());
      extension != ".html" && extension != ".htm") {
    throw base::InputError(
        std::format("--output must end in .html, and {} does not", file.string()));
  }
  const std::string html = RenderPage(BuildPage(run_directory));
  const std::string old_html = fs::is_regular_file(file) ? base::ReadFile(file) : "";
  if (!overwrite && HasResults(old_html) && !HasResults(html)) {
    base::LogWarning(std::format(
        "{} is left as it is, because the run has no current results; --overwrite replaces it",
        file.string()));
    return file;
  }
  base::WriteOutputFile(file, overwrite || IsFormat1Page(old_html),
                        base::OutputHistory(run_directory, "report"),
                        [&](base::AtomicFileWriter& writer) { writer.Append(html); });
  return file;
}

void UpdateReport(const fs::path& run_directory) {
  try {
    base::LogInfo("the report is " + WriteReport(run_directory, {}, /*overwrite=*/false).string());
  } catch (const base::InputError& error) {
    base::LogWarning(std::format("the report was not written, and `wsdist report` fails with: {}",
                                 error.what()));
  }
}

}  // namespace wsdist::report
