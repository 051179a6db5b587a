#include "cli/main/dispatch.h"

#include <gflags/gflags.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <system_error>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/launcher_environment.h"
#include "base/log.h"
#include "base/process.h"
#include "cli/flags/flags.h"
#include "cli/flags/help.h"
#include "data/text/unicode.h"

namespace wsdist::cli {
namespace {

// Replaces this process with the sibling program.
[[noreturn]] void ExecProgram(std::string_view sibling, std::vector<std::string> arguments) {
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  const std::filesystem::path program = self.parent_path() / sibling;
  if (program == self) throw std::logic_error(std::format("{} has no handler", arguments.front()));
  arguments.insert(arguments.begin(), program);
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t index = 0; index < arguments.size(); ++index) argv[index] = arguments[index].data();
  // UCX's memory hooks take 0.4 s to set up, and serve only networks between hosts.
  if (base::IsSingleHostLaunch()) setenv("UCX_MEM_EVENTS", "no", /*replace=*/0);
  execv(program.c_str(), argv.data());
  const int error_number = errno;
  throw std::system_error(error_number, std::generic_category(),
                          "cannot start " + program.string());
}

// Uses the parsed flags, since a flag file may be a pipe that can't be read twice.
std::vector<std::string> BuildArgv(const Invocation& invocation) {
  std::vector<std::string> arguments = {std::string(invocation.command->name)};
  arguments.insert(arguments.end(), invocation.flags.begin(), invocation.flags.end());
  if (!invocation.operand.empty()) arguments.insert(arguments.end(), {"--", invocation.operand});
  return arguments;
}

void CheckUtf8(std::string_view value, std::string_view subject) {
  for (std::string_view rest = value; !rest.empty();) {
    const data::Utf8Character character = data::DecodeFirstCharacter(rest);
    if (!character.valid) {
      throw base::InputError(std::format(
          "{} {:?} is not UTF-8, so it cannot be stored as JSON; rename it", subject, value));
    }
    rest.remove_prefix(character.byte_count);
  }
}

// Pipeline commands store their flags and absolute paths as JSON.
void CheckArgumentsFitJson(const Invocation& invocation) {
  if ((invocation.command->id & kPipeline) == 0) return;
  for (const std::string& argument : BuildArgv(invocation)) CheckUtf8(argument, "the argument");
  CheckUtf8(std::filesystem::absolute(FLAGS_run_dir).string(), "the path");
  for (const Flag& flag : GetAllFlags()) {
    const bool is_path =
        flag.constraint.value_name == "FILE" || flag.constraint.value_name == "DIRECTORY";
    if (!is_path || !IsFlagSet(flag.name)) continue;
    std::string path;
    gflags::GetCommandLineOption(std::string(flag.name).c_str(), &path);
    CheckUtf8(std::filesystem::absolute(path).string(), "the path");
  }
}

Invocation ParseOnEveryRank(int argc, char** argv) {
  try {
    Invocation invocation = ParseArguments(std::vector<std::string>(argv + 1, argv + argc));
    if (invocation.action == Invocation::Action::kRun) CheckArgumentsFitJson(invocation);
    return invocation;
  } catch (const base::InputError&) {
    // The first rank to fail ends the job, so rank 0 must be first. If the job continues, the error
    // is local to this rank, such as a flag file that its host lacks, and this rank reports it.
    if (!base::IsRootRank()) std::this_thread::sleep_for(std::chrono::seconds(10));
    throw;
  }
}

int Dispatch(const Invocation& invocation,
             const std::map<std::string_view, CommandHandler>& handlers) {
  const Command* command = invocation.command;
  const bool is_run_action = invocation.action == Invocation::Action::kRun;
  if (!base::IsRootRank() && !(is_run_action && command->program == kPipelineProgram))
    return base::kExitSuccess;
  if (invocation.action == Invocation::Action::kVersion) {
    if (handlers.contains("--version")) return handlers.at("--version")(invocation);
    PrintResult("wsdist " WSDIST_VERSION "\n");
    ExecProgram(kPipelineProgram, {"--version"});  // It links every library, and names them.
  }
  if (!is_run_action) {
    PrintResult(command == nullptr ? FormatGeneralHelp() : FormatCommandHelp(*command));
    return base::kExitSuccess;
  }

  const bool scores_outputs = command->id == kEvaluate && IsFlagSet("outputs");  // Needs no model.
  const auto handler = handlers.find(scores_outputs ? "evaluate --outputs" : command->name);
  if (handler == handlers.end()) {
    ExecProgram(scores_outputs ? kCoreProgram : command->program, BuildArgv(invocation));
  }
  const int code = handler->second(invocation);
  PrintResult("");
  return code;
}

}  // namespace

int RunMain(int argc, char** argv, const std::map<std::string_view, CommandHandler>& handlers) {
  base::BlockStopSignal();
  base::InitializeLogging(base::IsRootRank());
  try {
    return Dispatch(ParseOnEveryRank(argc, argv), handlers);
  } catch (const base::InputError& error) {
    base::LogError(error.what());
    return base::kExitBadInput;
  } catch (const base::StopRequested& stop) {
    base::LogInfo(stop.what());
    return base::kExitStopped;
  } catch (const std::exception& error) {
    base::LogError(error.what());
    return base::kExitFailure;
  }
}

void PrintResult(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    const int error_number = errno;
    throw std::system_error(error_number, std::generic_category(),
                            "cannot write to standard output");
  }
}

}  // namespace wsdist::cli
