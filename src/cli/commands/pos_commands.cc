#include "cli/commands/pos_commands.h"

#include <sched.h>

#include <filesystem>
#include <format>
#include <ranges>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/output_file.h"
#include "cli/flags/flags.h"
#include "data/text/unicode.h"
#include "pos/align/aligner.h"
#include "pos/io/conll.h"
#include "pos/io/conll_output.h"
#include "pos/io/dictionary.h"
#include "pos/io/string_split.h"
#include "pos/io/tokenizer.h"
#include "pos/projection/projection.h"
#include "pos/projection/transfer.h"
#include "pos/tagger/evaluation.h"

namespace wsdist::cli {
namespace {

int GetThreadCount() {
  if (IsFlagSet("threads")) return FLAGS_threads;
  cpu_set_t cpu_set;
  return sched_getaffinity(0, sizeof cpu_set, &cpu_set) == 0 ? CPU_COUNT(&cpu_set) : 1;
}

pos::TrainingOptions GetTrainingOptions() {
  return {FLAGS_learner == "crf" ? pos::Learner::kCrf : pos::Learner::kHbal,
          FLAGS_update == "each" ? pos::UpdateRule::kForEach : pos::UpdateRule::kOnce, FLAGS_seed};
}

pos::ConstraintMode GetConstraintMode() {
  return FLAGS_constraints == "paper" ? pos::ConstraintMode::kPaper
                                      : pos::ConstraintMode::kInferred;
}

// Called before any work, so that a wrong --model costs neither time nor another file.
std::filesystem::path CheckModelPath() {
  std::filesystem::path file =
      base::CheckOutputFile(FLAGS_model, "model", FLAGS_overwrite, pos::IsTaggerFile);
  const base::AtomicFileWriter write_probe(file);
  return file;
}

void WriteModel(const pos::TaggerModel& model, const std::filesystem::path& file) {
  pos::SaveModel(model, file);
  base::LogInfo("wrote " + FLAGS_model);
}

pos::InputFormat GetInputFormat() {
  using enum pos::InputFormat;
  const std::map<std::string, pos::InputFormat> formats = {
      {"auto", kAuto}, {"text", kText}, {"tokens", kTokens}, {"conll", kConll}};
  if (const auto format = formats.find(FLAGS_input_format); format != formats.end()) {
    return format->second;
  }
  const auto names = std::views::keys(formats) | std::ranges::to<std::vector>();
  throw base::InputError(std::format("--input_format takes auto|text|tokens|conll, not {}{}",
                                     data::QuoteForMessage(FLAGS_input_format),
                                     FormatSuggestion(FLAGS_input_format, names)));
}

void RunTransfer() {
  const std::filesystem::path model_file = CheckModelPath();
  const pos::TagNames names(FLAGS_tag_map);
  WriteModel(pos::TransferTagger({FLAGS_source_treebank, FLAGS_source, FLAGS_target}, names,
                                 pos::ReadLexicon(FLAGS_dictionary, FLAGS_overrides, names),
                                 {GetConstraintMode(), GetTrainingOptions(), GetThreadCount()}),
             model_file);
}

void RunTag() {
  const pos::InputFormat format = GetInputFormat();
  const pos::TagScheme scheme =
      FLAGS_tagset == "universal" ? pos::TagScheme::kUniversal : pos::TagScheme::kUd;
  pos::TagStream(pos::LoadModel(FLAGS_model), FLAGS_input, format, scheme, PrintResult);
}

void RunEvaluate() {
  const pos::Corpus gold =
      pos::ReadTreebank(FLAGS_test, pos::TagNames(FLAGS_tag_map), pos::LabelMode::kGold);
  PrintResult(
      pos::FormatEvaluation(pos::EvaluateTagger(pos::LoadModel(FLAGS_model), gold), FLAGS_json));
}

void RunTokenize() {
  const base::StringTable lines = pos::ReadLines(FLAGS_input);
  pos::Tokenizer tokenizer(pos::InferClitics(lines));
  std::string output;
  for (size_t line = 0; line < lines.size(); ++line) {
    output += pos::JoinWords(tokenizer.Split(lines[line])) + '\n';
  }
  PrintResult(output);
}

pos::Corpus ReadMatchingTarget(pos::Corpus& source) {
  pos::Corpus target = pos::ReadTokenized(FLAGS_target);
  pos::MatchLengths(FLAGS_source, source, FLAGS_target, target);
  return target;
}

void RunAlign() {
  pos::Corpus source = pos::ReadTokenized(FLAGS_source);
  const pos::Corpus target = ReadMatchingTarget(source);
  std::string output;
  for (const auto& links : pos::AlignCorpora(source, target, GetThreadCount())) {
    output += pos::FormatLinks(links) + '\n';
  }
  PrintResult(output);
}

void RunProject() {
  const pos::TagNames names(FLAGS_tag_map);
  pos::Corpus source = pos::ReadTreebank(FLAGS_source, names, pos::LabelMode::kSets);
  pos::Corpus target = ReadMatchingTarget(source);
  pos::ProjectTags(source, pos::ReadAlignments(FLAGS_alignments, source, target),
                   pos::ReadLexicon(FLAGS_dictionary, FLAGS_overrides, names), GetConstraintMode(),
                   target);
  pos::PrintLabeledCorpus(target, PrintResult);
}

void RunTrain() {
  const std::filesystem::path model_file = CheckModelPath();
  const pos::TagNames names(FLAGS_tag_map);
  WriteModel(pos::TrainTagger(pos::ReadTreebank(FLAGS_treebank, names, pos::LabelMode::kSets),
                              pos::ReadLexicon(FLAGS_dictionary, FLAGS_overrides, names),
                              GetTrainingOptions()),
             model_file);
}

}  // namespace

std::map<std::string_view, CommandHandler> AddPosCommands(
    std::map<std::string_view, CommandHandler> handlers) {
  const std::map<std::string_view, void (*)()> commands = {
      {"pos transfer", RunTransfer}, {"pos tag", RunTag},     {"pos evaluate", RunEvaluate},
      {"pos tokenize", RunTokenize}, {"pos align", RunAlign}, {"pos project", RunProject},
      {"pos train", RunTrain}};
  for (const auto& command : commands) {
    handlers[command.first] = [run = command.second](const Invocation& /*invocation*/) {
      run();
      return base::kExitSuccess;
    };
  }
  return handlers;
}

}  // namespace wsdist::cli
