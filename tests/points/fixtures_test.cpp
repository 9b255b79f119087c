// Runs the same tests of a user's under each framework, and looks at how they end.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Framework : public Sandbox, public ::testing::WithParamInterface<std::pair<std::string, std::string>> {
 protected:
  Framework() {
    write("fakes.yaml", "run: ignored\nagents: {helper: [hold: thinks, say: done]}");
    // Each keeps a lock for as long as it lives: a fake with no environment, a daemon, and a child with none.
    write("leave", R"(#!/bin/bash
exec 9>alive </dev/null &>/dev/null
flock 9
env -i "$MISCUE_BIN/helper" &
setsid bash -c 'env -i sleep 300 & wait' &
)");
  }

  [[nodiscard]] Outcome user(const std::string& test, const std::string& then = "") const {
    return sh(cat(
        R"(export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="$SOURCE/fixture/clients/python:$SOURCE/tests/points/programs")",
        "\n", GetParam().second, test, "\n", then));
  }
};

INSTANTIATE_TEST_SUITE_P(Fixtures, Framework,
                         ::testing::Values(std::pair("gtest", R"("$PROGRAMS/fixture_user" --gtest_filter=User.)"),
                                           std::pair("node",
                                                     R"(node "$SOURCE/tests/points/programs/fixture_user.js" )"),
                                           std::pair("unittest", "python3 -m unittest fixture_user.User.test_")),
                         [](const auto& framework) { return framework.param.first; });

TEST_P(Framework, OrdersPointsInTheTestItself) { EXPECT_TRUE(ended(user("orders_points"), 0)); }

TEST_P(Framework, DrivesAFakeAndPutsTheEnvironmentBack) { EXPECT_TRUE(ended(user("drives_a_fake"), 0)); }

TEST_P(Framework, FailsATestWhoseFaultNeverFired) {
  EXPECT_TRUE(ended(user("never_fires"), 1, {"MISSED", "never fired"}));
}

TEST_P(Framework, FailsAWaitThatRunsOut) {
  EXPECT_TRUE(ended(user("waits_in_vain"), 1, {"was not reached within 1ms"}));
}

TEST_P(Framework, FailsABadScenarioWithItsPlace) {
  EXPECT_TRUE(ended(user("has_a_bad_scenario"), 1, {":1:9: order names"}));
}

TEST_P(Framework, EndsAllThatTheTestStartedAndNothingElse) {
  write("bystander", "#!/bin/sh\nexec sleep 300");
  EXPECT_TRUE(ended(sh("./bystander & echo $! > pid"), 0));
  EXPECT_TRUE(ended(user("leaves_processes", R"([[ $? == 0 && -z $(ls "$TMPDIR") ]] && flock -n alive true)"), 0));
  EXPECT_TRUE(ended(sh("grep -q 'State:.S' /proc/$(<pid)/status; alive=$?; kill $(<pid); exit $alive"), 0));
}

TEST_P(Framework, EndsItAlsoWhenTheTestIsKilled) {
  EXPECT_TRUE(ended(user("dies", "[[ $? == 137 && -e alive ]] && flock -w 60 alive true"), 0));
}

using FixtureCommand = Sandbox;

// tests/runtimes has the same for JavaScript and Python.
TEST_F(FixtureCommand, ServesSeveralCppFixturesAtOnce) {
  EXPECT_TRUE(ended(sh(R"("$PROGRAMS/fixture_user" --gtest_filter=User.opens_*)"), 0, {"2 tests."}));
}

TEST_F(FixtureCommand, TakesAClientsLargestNumberForNoLimit) {
  write("user.py", R"(import subprocess
from miscue.fixture import Fixture
with Fixture("agents: {slow: [sleep: 50ms, mark: here]}") as run, subprocess.Popen("slow"):
    run.wait("here", timeout=1e10)
)");
  EXPECT_TRUE(ended(sh("PYTHONPATH=$SOURCE/fixture/clients/python python3 -B user.py"), 0));
}

TEST_F(FixtureCommand, RefusesWhatItCannotSee) {
  for (const auto& [opening, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"nonsense", "the first line must be"},
           {R"({"file": "missing.yaml"})", "missing.yaml"},
           {R"({"text": "- say: hello"})", "give the agent a name"},
           {R"({"text": "expect: {stdout: x}"})", "check those in the test"},
           {R"({"text": "points: {p: {function: f}}"})", "traces only"},
           {R"({"text": "setup: exit 7"})", "exited 7"}}) {
    EXPECT_TRUE(ended(sh(cat("echo '", opening, "' | miscue fixture")), 0, {R"({"verdict":"error")", message}));
  }
}

}  // namespace
}  // namespace miscue::test
