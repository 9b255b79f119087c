#include "fixture/base/json.h"
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

constexpr std::string_view kRacyProgram = "#!/bin/sh\ncd \"$MISCUE_TMP\"\nmkdir cache &\n: pause\ntouch cache/entry\n";

/// A repository whose one commit has a race, with a scenario for it that is not committed.
class Gating : public Sandbox {
 protected:
  Gating() {
    write("src/app.sh", std::string(kRacyProgram));
    sh(git("init -q . && git add . && git commit -qm racy"));
    write("tests/race.yaml", R"(
name: the cache is used before it is made
run: ../src/app.sh
points:
  makes: {call: mkdir, path: cache}
  uses: {call: open, path: cache/entry}
order: [makes.reached, uses, makes]
bug: {shows: {stderr: cannot touch}}
)");
  }

  static std::string git(const std::string& line) {
    return "export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test GIT_CONFIG_GLOBAL=/dev/null; git " + line;
  }

  void fix_with(const std::string& line) { write("src/app.sh", replace_all(kRacyProgram, ": pause", line)); }
  void patch_with(const std::string& name, const std::string& line) {
    write(name, cat("--- a/src/app.sh\n+++ b/src/app.sh\n@@ -3,3 +3,3 @@\n mkdir cache &\n-wait\n+", line,
                    "\n touch cache/entry\n"));
  }
  Outcome gate(const std::string& options = "") { return sh("miscue gate tests/race.yaml --before HEAD " + options); }

  /// All that a gate must leave as it was.
  std::string state() {
    return sh("find . -type f ! -path './.git/index' | sort | xargs -d '\\n' cksum; git ls-files -s; ls -A .git "
              "$TMPDIR")
        .out;
  }
};

TEST_F(Gating, AcceptsATrueFixAndTouchesNothing) {
  fix_with("wait");
  patch_with("undo.patch", ":");
  sh(git("stash -q && git stash apply -q && git add undo.patch"));
  const std::string before = state();
  EXPECT_TRUE(ended(
      gate("--mutant undo.patch --build 'touch built'"), 0,
      {"REPRODUCED  before: the cache", "PASS        after: the cache", "REPRODUCED  mutant undo.patch", "ACCEPTED"}));
  EXPECT_EQ(state(), before);
}

TEST_F(Gating, TakesTwoRevisionsAndIgnoresTheWorkingTree) {
  fix_with("wait");
  sh(git("commit -qam fixed"));
  fix_with("exit 7");
  EXPECT_TRUE(ended(sh("cd tests; miscue gate race.yaml --before HEAD~1 --after HEAD"), 0, {"ACCEPTED"}));
}

TEST_F(Gating, RefusesNoFix) {
  EXPECT_TRUE(ended(gate(), 1, {"REFUSED: not fixed: the bug still shows in 3 of 3 runs"}));
}

TEST_F(Gating, RefusesATestWhoseAssertionWasRemoved) {
  fix_with("trap 'exit 0' EXIT");
  EXPECT_TRUE(ended(gate(), 1, {"the bug still shows"}));
  write("src/app.sh", replace_all(kRacyProgram, ": pause", "wait") + "true\n");
  write("hide.patch",
        "--- a/src/app.sh\n+++ b/src/app.sh\n@@ -3,3 +3,3 @@\n mkdir cache &\n-wait\n+exec 2>/dev/null\n touch "
        "cache/entry\n");
  EXPECT_TRUE(ended(gate("--mutant hide.patch"), 1, {"the mutant hide.patch survives: the bug does not show"}));
}

TEST_F(Gating, RefusesAStaleScenarioWhoseBugAHuntCannotFind) {
  // Only the scenario's own command brings the bug about.
  write("src/app.sh", "#!/bin/sh\ncd \"$MISCUE_TMP\"\nmkdir cache\ntouch cache/entry\n");
  sh(git("commit -qam serial") +
     "; sed -i 's/^order:.*/order: [makes, {run: rmdir \"$MISCUE_TMP\\/cache\"}, uses]/' tests/race.yaml");
  sh("sed -i s/cache/store/ src/app.sh");
  EXPECT_TRUE(ended(gate(), 1, {"after the fix, the scenario is missed", "never matched"}));
}

TEST_F(Gating, RefusesABeforeThatFailsForAnotherReason) {
  fix_with("echo no licence; exit 1");
  sh(git("commit -qam broken"));
  fix_with("wait");
  EXPECT_TRUE(ended(gate(), 1, {"no reproduction before the fix: it fails for another reason", "no licence"}));
  EXPECT_TRUE(ended(gate("--build 'echo no compiler >&2; exit 3'"), 1,
                    {"before: the build failed, with status 3", "no compiler"}));
}

TEST_F(Gating, RefusesAMutantThatSurvivesDoesNotApplyOrDoesNotBuild) {
  fix_with("wait");
  patch_with("harmless.patch", "wait; wait");
  patch_with("broken.patch", "if");
  write("stale.patch", "--- a/gone\n+++ b/gone\n@@ -1 +1 @@\n-a\n+b\n");
  EXPECT_TRUE(
      ended(gate("--build 'sh -n src/app.sh' --mutant harmless.patch --mutant stale.patch --mutant broken.patch"), 1,
            {"the mutant harmless.patch survives", "stale.patch: the patch does not apply",
             "broken.patch: the build failed"}));
}

TEST_F(Gating, CarriesANewTestToTheOldRevision) {
  fix_with("wait");
  write("tests/new.sh", "#!/bin/sh\nexec ../src/app.sh\n");
  sh("sed -i 's|^run: .*|run: ./new.sh|' tests/race.yaml");
  EXPECT_TRUE(ended(gate(), 1, {"fails for another reason"}));
  EXPECT_TRUE(ended(gate("--carry tests/new.sh"), 0, {"ACCEPTED"}));
}

TEST_F(Gating, WritesJsonAndJunitThatFollowItsOwnVerdict) {
  const Json refusal = parse_json(gate("--json --junit report.xml").out);
  EXPECT_EQ(refusal["verdict"], "refused");
  EXPECT_EQ(refusal["reasons"].size(), 1);
  EXPECT_EQ(refusal["scenarios"][0]["stage"], "before");
  EXPECT_THAT(read("report.xml"), HasSubstr(R"(tests="2" failures="1")"));
}

TEST_F(Gating, TakesAnOpenBugForWhatItIs) {
  sh("sed -i 's/^bug: {/&open: true, /' tests/race.yaml");
  EXPECT_TRUE(ended(gate(), 1, {"not fixed"}));
  fix_with("wait");
  EXPECT_TRUE(ended(gate(), 0));
}

TEST_F(Gating, SaysWhatToFetchInAShallowClone) {
  fix_with("wait");
  EXPECT_TRUE(
      ended(sh(git("add . && git commit -qm fixed && git clone -q --depth 1 \"file://$PWD\" shallow && cd shallow && "
                   "miscue gate tests/race.yaml --before HEAD~1")),
            2, {"shallow clone", "git fetch --unshallow"}));
}

TEST_F(Gating, RefusesBadUsageBeforeItBuildsAnything) {
  write("plain.yaml", "run: 'true'");
  EXPECT_TRUE(ended(sh("miscue gate plain.yaml --before HEAD"), 2, {"plain.yaml:1:1: gate needs \"bug.shows\""}));
  EXPECT_TRUE(ended(sh("miscue gate tests/race.yaml"), 2, {"--before REF"}));
  EXPECT_TRUE(ended(gate("--after nowhere"), 2, {"no commit \"nowhere\""}));
  EXPECT_TRUE(ended(gate("--mutant none.patch"), 2, {"none.patch"}));
  EXPECT_TRUE(ended(gate("--carry /etc"), 2, {"part of the working tree"}));
  EXPECT_TRUE(ended(gate("--after-env FIXED"), 2, {"NAME=VALUE"}));
}

TEST_F(Gating, LeavesNoWorktreeWhenItIsInterruptedOrKilled) {
  const std::string before = state();
  for (const std::string signal : {"INT", "KILL"}) {
    // The pipe to cat stays open until the gate's last process has gone.
    const Outcome outcome =
        sh(cat(R"(mkfifo "$SANDBOX/bell"; { set -m; miscue gate tests/race.yaml --before HEAD )",
               R"(--build 'echo > "$SANDBOX/bell"; sleep 100' & read -r _ < "$SANDBOX/bell"; kill -)", signal,
               R"( $!; wait $!; echo status $?; } | cat; rm "$SANDBOX/bell")"));
    EXPECT_TRUE(ended(outcome, 0, {signal == "INT" ? "status 130" : "status 137"}));
    EXPECT_EQ(state(), before) << signal;
  }
}

TEST_F(Gating, FindsTheCommitThatBrokeItUnderGitBisect) {
  for (const std::string line : {"wait", "wait; :", "exit 0", "wait; :;:", ": broken", ": still broken"}) {
    fix_with(line);
    sh(git(cat("commit -qam '", line, "'")));
  }
  EXPECT_TRUE(
      ended(sh(git("bisect start HEAD HEAD~5 && git bisect run miscue run --bisect tests/race.yaml >/dev/null && "
                   "git log -1 --format='first:%s' refs/bisect/bad; git checkout -q HEAD; git bisect reset;"
                   "git checkout -q HEAD~3; miscue run --bisect tests/race.yaml")),
            125, {"first:: broken\n", "MISSED"}));
  EXPECT_TRUE(ended(sh("miscue run --bisect gone.yaml"), 125));
}

using GatingByVariables = Sandbox;

TEST_F(GatingByVariables, RefusesARetryFromScratchForAStreamDrop) {
  write("race.yaml", R"(
run: |
  thread=$(codex exec --json audit | grep -oP 'thread_id":"\K[^"]+')
  case $ON_DROP in
    stop) echo gave up; exit 1 ;;
    retry) codex exec --json audit ;;
    resume) codex exec --json resume "$thread" continue ;;
  esac
agents: {codex: {dialect: codex-exec, calls: [{times: 1, do: [stream_drop]}, {do: [message: Done.]}]}}
expect: {calls: {codex: [{when: {args: resume}, count: 1}]}}
bug: {shows: {stdout: gave up}}
)");
  const std::string gate = "miscue gate race.yaml --before-env ON_DROP=stop --after-env ON_DROP=";
  EXPECT_TRUE(ended(sh(gate + "resume"), 0, {"ACCEPTED"}));
  EXPECT_TRUE(ended(sh(gate + "retry"), 1, {"expected 1 call of codex with", "REFUSED: after the fix"}));
}

}  // namespace
}  // namespace miscue::test
