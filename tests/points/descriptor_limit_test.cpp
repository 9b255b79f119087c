// A run with more processes or connections than miscue may have descriptors.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class FewDescriptors : public Sandbox {
 protected:
  [[nodiscard]] Outcome run_with_few(const std::string& yaml) const {
    write("race.yaml", yaml);
    return sh("ulimit -n 48; miscue run race.yaml");
  }

  /// Starts 80 processes, each of which has become its program by the time that this returns.
  static constexpr const char* kCrowd =
      R"sh(python3 -c "import subprocess; [subprocess.Popen(['sleep', '1000']) for _ in range(80)]"; )sh";
};

TEST_F(FewDescriptors, EveryLeakIsCountedAndTheProgramKeepsItsLimit) {
  EXPECT_TRUE(ended(
      run_with_few(cat("run: ", kCrowd, "ulimit -Sn; ulimit -Hn\n", R"(expect: {leaks: 80, stdout: "48\n48\n"})")), 0));
}

TEST_F(FewDescriptors, AKillReachesEveryTarget) {
  // The pipeline lasts for as long as one of them lives.
  EXPECT_TRUE(ended(run_with_few(cat("run: (", kCrowd, R"(miscue point ready) | cat
timeout: 30s
points: {ready: {}}
order: [ready, {kill: {process: sleep 1000}}])")),
                    0, {"(forced)"}));
}

TEST_F(FewDescriptors, RunningOutIsAnErrorAndLeavesNothingBehind) {
  write("flood.py", R"(import os, signal, socket, subprocess
subprocess.Popen(["flock", "lock", "sh", "-c", "echo; exec sleep 1000"], stdout=subprocess.PIPE, start_new_session=True).stdout.readline()
server = socket.create_server(("127.0.0.1", int(os.environ["API_SERVER_PORT"])))
clients = [socket.create_connection(("127.0.0.1", int(os.environ["API_PORT"]))) for _ in range(36)]
signal.pause()
)");
  EXPECT_TRUE(
      ended(run_with_few("run: [python3, flood.py]\nlinks: {api: {}}\ntimeout: 10s"), 2, {"Too many open files"}));
  EXPECT_TRUE(ended(sh("flock -n lock true"), 0));
}

TEST_F(FewDescriptors, AMachineThatRefusesPidfdsIsAnErrorThatSaysSo) {
  write("race.yaml", "{run: 'sleep 1000 &', expect: {leaks: 0}}");
  EXPECT_TRUE(ended(sh(R"("$PROGRAMS/kernel" no-pidfd-open miscue run race.yaml)"), 2, {"miscue needs pidfd_open"}));
}

}  // namespace
}  // namespace miscue::test
