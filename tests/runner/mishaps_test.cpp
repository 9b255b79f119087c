// Things that go wrong with miscue itself. Every process of the run inherits a lock, which shows when all have gone.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

struct Moment {
  const char* name;
  /// `./stay` runs at that moment.
  const char* yaml;
};

constexpr std::array<Moment, 7> kMoments = {{
    {"InSetup", "{setup: ./stay, run: 'true'}"},
    {"BeforeAServiceIsReady", "{services: {slow: {run: ./stay, ready: {stdout: never}}}, run: 'true'}"},
    {"WithAThreadHeld", "{run: mkdir made, points: {x: {call: mkdir}}, order: [x.reached, {run: ./stay}, x]}"},
    {"WithAThreadHeldOnReturn",
     "{run: mkdir -p .; touch made, points: {x: {call: mkdir}}, order: [x, {run: ./stay}, x.returned]}"},
    {"WithAFunctionHeld", "{run: mkdir made, points: {x: {function: mkdir}}, order: [x.reached, {run: ./stay}, x]}"},
    {"WithAnAgentHeld",
     "{run: fake, agents: {fake: [hold: x, run: mkdir made]}, order: [x.reached, {run: ./stay}, x]}"},
    {"InACheck", "{run: 'true', expect: {command: ./stay}}"},
}};

class Killed : public Sandbox, public ::testing::WithParamInterface<Moment> {
 protected:
  [[nodiscard]] Outcome kill(const std::string& victim) const {
    write("race.yaml", GetParam().yaml);
    write("stay", "#!/bin/sh\nexec 9> lock; flock -s 9; setsid -f sleep 1000; echo > there; exec sleep 1000\n");
    // The keeper shares the runner's stderr, so a lock on that lasts until it has cleared up.
    return sh(cat("mkfifo there; exec 8> log; flock -s 8; miscue run race.yaml 2>&8 & read < there\nkill -KILL ",
                  victim,
                  R"(; wait $!; echo "status $?"; exec 8>&-
flock -w 60 log true && flock -n lock true && rmdir "$TMPDIR")"));
  }
};

INSTANTIATE_TEST_SUITE_P(At, Killed, ::testing::ValuesIn(kMoments), [](const auto& test) { return test.param.name; });

TEST_P(Killed, TheRunnerLeavesNothingAndLetsNobodyGoOn) {
  EXPECT_TRUE(ended(kill("$!"), 0, {"status 137"}));
  EXPECT_TRUE(ended(sh("test -e made"), 1));
}

TEST_P(Killed, TheKeeperLeavesNothingAndIsAnError) {
  EXPECT_TRUE(ended(kill("$(pgrep -P $!)"), 0, {"status 2", "keeper ended with status 137"}));
}

using Mishaps = Sandbox;

TEST_F(Mishaps, AnAgentThatIsKilledWhileHeldIsAMiss) {
  EXPECT_TRUE(ended(run(R"(
run: fake & miscue wait x; kill -KILL $!; wait; mkdir made
agents: {fake: [hold: x]}
points: {later: {call: mkdir, path: made}}
order: [x.reached, later, x]
)"),
                    3, {"its thread died first"}));
}

TEST_F(Mishaps, AStdoutThatIsClosedOrFullLosesNeitherTheStatusNorTheReportFile) {
  write("race.yaml", "run: exit 1");
  for (const char* output : {">&-", ">&- 2>&- <&-", "> /dev/full", ">&7"}) {
    EXPECT_TRUE(ended(sh(cat("rm -f junit.xml; exec 7> >(exec true); wait $!\nmiscue run race.yaml --junit junit.xml ",
                             output, "; echo status $?; grep -c '<failure' junit.xml; ls \"$TMPDIR\" | wc -l")),
                      0, {"status 1\n1\n0\n"}))
        << output;
  }
}

TEST_F(Mishaps, AJournalThatCannotGrowFailsTheCallAndStaysReadable) {
  write("agent.yaml", "- say: hello");
  EXPECT_TRUE(ended(sh(R"(export MISCUE_DIR=$TMPDIR; miscue build agent.yaml -o agent; ./agent first
(trap '' XFSZ; ulimit -f 1; ./agent $(seq 1000)) 2>&1 | cat; ./agent last; miscue calls | grep -c '"exit":0')"),
                    0, {"cannot write the journal", "hello\n2\n"}));
}

TEST_F(Mishaps, AFullDiskIsNamedBesideTheFailure) {
  write("race.yaml", "run: cat /dev/zero > $MISCUE_TMP/file");
  if (sh("unshare -rm true").status != 0) GTEST_SKIP() << "no user namespaces";
  EXPECT_TRUE(ended(sh(R"(unshare -rm sh -c 'mount -t tmpfs -o size=64k none "$TMPDIR" && miscue run race.yaml')"), 1,
                    {"the disk of TMPDIR is full"}));
  EXPECT_THAT(run("run: exit 1").out, Not(HasSubstr("full")));
}

TEST_F(Mishaps, AFakeThatCrashesIsAnErrorAndNoReproduction) {
  const std::string rest = "\nbug: {open: true, shows: {exit: 139}}\norder: [here]\n";
  // Reading stdin needs more stack than this, and a sanitizer needs more to start.
  if (!is_static()) GTEST_SKIP() << "not a static build";
  EXPECT_TRUE(ended(
      run("run: ulimit -s 64; echo x | env -i \"$MISCUE_BIN/fake\"\nagents: {fake: [mark: here, await: x]}" + rest), 2,
      {"the fake fake: it crashed with SIGSEGV"}));
  EXPECT_TRUE(ended(run("run: fake\nagents: {fake: [mark: here, die: SEGV]}" + rest), 0));
  EXPECT_TRUE(
      ended(run("run: fake & miscue wait h; kill -SEGV $!; wait $!\nagents: {fake: [mark: here, hold: h]}" + rest), 0));
}

using Privacy = Sandbox;

TEST_F(Privacy, AReportsDraftFollowsNoLinkThatWasLeftForIt) {
  write("race.yaml", "run: 'true'");
  write("precious", "kept");
  EXPECT_TRUE(ended(sh("(ln -s precious junit.xml.$BASHPID; exec miscue run race.yaml --junit junit.xml)"), 0));
  EXPECT_THAT(read("junit.xml"), HasSubstr("<testcase"));
  EXPECT_EQ(read("precious"), "kept");
}

TEST_F(Privacy, ARunsFoldersAreClosedToOthersWhateverTheUmask) {
  write("race.yaml", "run: stat -c 'mode %a' \"$MISCUE_DIR/..\"; exit 1");
  EXPECT_TRUE(ended(sh("umask 0; miscue run race.yaml; stat -c 'evidence %a' \"$XDG_STATE_HOME\"/miscue/evidence"), 0,
                    {"mode 700", "evidence 700"}));
  EXPECT_TRUE(ended(sh("umask 0; MISCUE_DIR=own miscue release x; stat -c %a own own/*"), 0, {"700\n600\n"}));
}

TEST_F(Privacy, EveryPortIsOnLoopback) {
  EXPECT_TRUE(ended(run(R"(
servers: {model: {optional: true, do: [message: hello]}}
links: {api: {}}
browser: true
services: {daemon: {run: fake, ready: {port: "${API_SERVER_PORT}"}}}
agents: {fake: [listen: {http: "0.0.0.0:${API_SERVER_PORT}"}, serve: []]}
run: |
  for url in $MODEL_URL $API_URL $MISCUE_URL :$API_SERVER_PORT; do
    port=${url##*:}; ss -Hltn "sport = :${port%%/*}" | awk '{sub(/:[0-9]+$/, "", $4); print $4}'
  done
expect: {stdout: {is: "127.0.0.1\n127.0.0.1\n127.0.0.1\n127.0.0.1\n"}}
)"),
                    0));
}

TEST_F(Privacy, CleanUpFollowsNoLink) {
  write("outside/inner/file", "kept");
  sh("chmod 500 outside/inner");
  EXPECT_TRUE(ended(run(R"(
run: |
  mkdir "$TMPDIR/closed"; ln -s "$PWD/outside" "$TMPDIR/closed/link"; chmod 0 "$TMPDIR/closed"
  rmdir "$MISCUE_TMP"; ln -s "$PWD/outside" "$MISCUE_TMP"
)"),
                    0));
  EXPECT_EQ(sh("stat -c %a outside/inner; chmod 700 outside/inner; cat outside/inner/file; ls \"$TMPDIR\"").out,
            "500\nkept");
}

}  // namespace
}  // namespace miscue::test
