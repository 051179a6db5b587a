#include "base/launcher_environment.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <string>

namespace wsdist::base {
namespace {

class LauncherEnvironmentTest : public testing::Test {
 public:
  // First unsets the variables of the tests' own launcher.
  static void SetVariables(const std::map<std::string, std::string>& variables) {
    for (const char* name :
         {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_SIZE",
          "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_NODES"}) {
      unsetenv(name);
    }
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  }
  void TearDown() override { SetVariables({}); }
};

TEST_F(LauncherEnvironmentTest, ProcessWithoutLauncherIsRootRank) {
  SetVariables({});
  EXPECT_FALSE(ReadLauncherInfo());
  EXPECT_TRUE(IsRootRank());
  EXPECT_TRUE(IsSingleHostLaunch());
}

TEST_F(LauncherEnvironmentTest, MpirunTakesPrecedenceOverSlurmStep) {
  SetVariables({{"OMPI_COMM_WORLD_SIZE", "4"},
                {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"},
                {"OMPI_COMM_WORLD_RANK", "3"},
                {"SLURM_STEP_NUM_TASKS", "2"},
                {"SLURM_STEP_NUM_NODES", "1"}});
  EXPECT_EQ(ReadLauncherInfo().value().world_size, 4);
  EXPECT_FALSE(IsRootRank());
  EXPECT_FALSE(IsSingleHostLaunch());
}

TEST_F(LauncherEnvironmentTest, OtherLauncherIsNotSingleHost) {
  for (const char* name : {"PMIX_RANK", "PMI_RANK"}) {
    SetVariables({{name, "1"}});
    EXPECT_FALSE(IsRootRank());
    EXPECT_FALSE(IsSingleHostLaunch());
  }
}

}  // namespace
}  // namespace wsdist::base
