#include "base/error.h"
#include "cli/flags/flag_options.h"
#include "cli/flags/flags.h"
#include "cli/flags/pipeline_flags.h"
#include "cli/main/dispatch.h"
#include "experiment/experiment.h"
#include "pipeline/diagnostics.h"
#include "report/report.h"
#include "weak/stages/stage_graph.h"

namespace wsdist::cli {
namespace {

using weak::StageGraph;

int RunOnEveryRank(const std::function<void(dist::World&)>& work) {
  return dist::World::Run(std::chrono::seconds(FLAGS_stall_seconds), work);
}

pipeline::PipelineOptions GetPipelineOptions(const Invocation& invocation) {
  return {FLAGS_run_dir, FLAGS_store, GetConfigOverrides(invocation)};
}

CommandHandler MakePipelineHandler(const std::function<void(pipeline::PipelineContext&)>& work) {
  return [work](const Invocation& invocation) {
    return RunOnEveryRank([&](dist::World& world) {
      pipeline::PipelineContext context(world, GetPipelineOptions(invocation), GetComputeOptions());
      work(context);
    });
  };
}

CommandHandler MakeStageHandler(store::StageDirectory (StageGraph::*run_stage)()) {
  return MakePipelineHandler(
      [run_stage](pipeline::PipelineContext& context) { (StageGraph(context).*run_stage)(); });
}

void RunScoreCommand(pipeline::PipelineContext& context) {
  StageGraph graph(context);
  if (IsFlagSet("input")) {
    graph.ScorePairFile(FLAGS_input, GetFileOptions(), FLAGS_skip_bad_rows, PrintResult);
  } else {
    graph.RunScore();
  }
}

void RunAllStages(pipeline::PipelineContext& context) {
  const store::StageDirectory evaluate = StageGraph(context).RunEvaluate();
  context.RunOnRoot([&] {
    context.cache().Commit();
    const store::ArtifactReader file(evaluate.result_path(), run::kScoresKind);
    PrintResult(FLAGS_json ? file.ReadJson("scores").dump() + "\n"
                           : file.ReadJson("summary").get<std::string>());
    report::UpdateReport(FLAGS_run_dir);
  });
}

int RunExperimentCommand(const Invocation& invocation) {
  return RunOnEveryRank([&](dist::World& world) {
    const std::vector<run::RunResult> results =
        experiment::RunExperiment(world, GetPipelineOptions(invocation), GetComputeOptions(),
                                  GetExperimentGrid(), FLAGS_paper_split);
    world.RunOnRootAndBroadcast([&] {
      PrintResult(run::FormatResultsTable(results));
      report::UpdateReport(FLAGS_run_dir);
      return "";
    });
  });
}

int RunDoctorCommand(const Invocation& /*invocation*/) {
  return RunOnEveryRank([](dist::World& world) {
    const std::string report = pipeline::RunDiagnostics(world, GetComputeOptions());
    if (world.is_root()) PrintResult(report);
  });
}

int PrintLibraryVersions(const Invocation& /*invocation*/) {
  PrintResult(pipeline::FormatLibraryVersions());
  return base::kExitSuccess;
}

std::map<std::string_view, CommandHandler> MakeHandlers() {
  return {{"run", MakePipelineHandler(RunAllStages)},
          {"augment", MakeStageHandler(&StageGraph::RunAugment)},
          {"finetune", MakeStageHandler(&StageGraph::RunFinetune)},
          {"annotate", MakeStageHandler(&StageGraph::RunAnnotate)},
          {"teach", MakeStageHandler(&StageGraph::RunTeach)},
          {"score", MakePipelineHandler(RunScoreCommand)},
          {"train", MakeStageHandler(&StageGraph::PublishModel)},
          {"experiment", RunExperimentCommand},
          {"doctor", RunDoctorCommand},
          {"--version", PrintLibraryVersions}};
}

}  // namespace
}  // namespace wsdist::cli

int main(int argc, char** argv) {
  return wsdist::cli::RunMain(argc, argv, wsdist::cli::MakeHandlers());
}
