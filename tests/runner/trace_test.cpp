#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Trace : public Sandbox {
 protected:
  Trace() {
    write("job.py", R"(import os, subprocess, sys, tempfile
os.chdir(tempfile.mkdtemp())
for _ in range(2):
    os.path.exists("odd [1], ${name}")
    open("job.owner", "w").write("me")
subprocess.run(["mkdir", "out"])
print("done:", sys.stdin.read())
)");
  }
};

TEST_F(Trace, ListsOperationsByProcessWithoutStartUpNoise) {
  const Outcome outcome = sh("echo input | miscue trace -- python3 job.py");
  EXPECT_TRUE(ended(outcome, 0,
                    {"{call: open, path: job.owner, mode: create, process: python3 job.py, nth: 2}", "# mkdir out (pid",
                     "{call: mkdir, path: out, process: mkdir out}", "= ENOENT"}));
  EXPECT_THAT(outcome.err, HasSubstr("done: input"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("libc.so")));
  EXPECT_THAT(sh("miscue trace --all -- python3 job.py").out, HasSubstr("libc.so"));
}

TEST_F(Trace, FiltersByCallAndPath) {
  EXPECT_THAT(sh("miscue trace --call write,close --path '*.owner' -- python3 job.py | grep -o '{.*}'").out,
              "{call: write, path: job.owner, process: python3 job.py}\n{call: close, path: job.owner, process: "
              "python3 job.py}\n"
              "{call: write, path: job.owner, process: python3 job.py, nth: 2}\n{call: close, path: job.owner, "
              "process: python3 job.py, nth: 2}\n");
  EXPECT_TRUE(ended(sh("miscue trace --call opne -- true"), 2, {"did you mean \"open\"?"}));
}

TEST_F(Trace, ItsSelectorsCanBePastedIntoAnOrderThatIsForced) {
  const Outcome outcome = sh(R"sh(
miscue trace --path 'job.owner' --path 'odd*' --path out -- python3 job.py | grep '^  {' > selectors
{
  echo 'run: python3 job.py'
  echo 'points:'
  sed -E 's/^  (.*)  # ([0-9]+).*/  p\2: \1/' selectors
  echo "order: [$(seq -f p%g -s, "$(wc -l < selectors)")]"
} > race.yaml
miscue run -v race.yaml)sh");
  EXPECT_TRUE(ended(outcome, 0, {"(forced)", "ok  p9 ", "odd [1], ${name} = ENOENT"}));
}

TEST_F(Trace, RunsAScenarioWithItsAgents) {
  write("race.yaml", "{run: fake, agents: {fake: [hold: go, write_file: {path: note}]}, order: [{sleep: 1h}, go]}");
  EXPECT_TRUE(
      ended(sh("miscue trace --scenario race.yaml"), 0, {"{call: open, path: note, mode: create, process: fake}"}));
}

}  // namespace
}  // namespace miscue::test
