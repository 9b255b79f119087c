#include "fixture/base/json.h"
#include "runner/evidence/summary.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Evidence = Sandbox;

constexpr const char* kTwoWriters = R"(
name: two writers
run: fake --model small & sh -c 'echo two' second; wait
agents: {fake: [say: one, stream_drop]}
points:
  one: {call: write, data: one}
  two: {call: write, data: two}
order: [one.reached, two, one]
expect: {stdout: {is: "one\ntwo\n"}}
)";

TEST_F(Evidence, HasAllThatAReviewerNeedsOfARunThatFailed) {
  EXPECT_TRUE(ended(run(kTwoWriters), 1, {"evidence: "}));
  const Json file = parse_json(sh("cat \"$XDG_STATE_HOME\"/miscue/evidence/*/*-fail.json").out);
  ASSERT_TRUE(file.is_object());
  EXPECT_EQ(file["miscue"], 1);
  EXPECT_EQ(file["origin"]["miscue"], MISCUE_VERSION);
  EXPECT_EQ(file["scenario"]["rerun"], "miscue run race.yaml");
  EXPECT_THAT(file["scenario"]["definition"], HasSubstr("one.reached"));
  const Json& run = file["run"];
  EXPECT_EQ(run["verdict"]["order"], "forced");
  EXPECT_EQ(run["verdict"]["expect"][0]["holds"], true);
  EXPECT_EQ(run["verdict"]["expect"][1]["holds"], false);
  EXPECT_EQ(run["timeline"]["steps"][1]["entry"], "two");
  EXPECT_EQ(run["calls"][0]["args"], Json({"--model", "small"}));
  EXPECT_EQ(run["outputs"][0]["tail"], "two\none\n");
}

TEST_F(Evidence, IsKeptOfAPassOnlyWhenAsked) {
  EXPECT_EQ(run("run: 'true'").out, "PASS    race.yaml\n");
  EXPECT_TRUE(ended(sh("test -e \"$XDG_STATE_HOME\""), 1));
  EXPECT_TRUE(ended(sh("miscue run race.yaml --repeat 3 --out ev; ls ev/*/*-pass.json | wc -l"), 0, {"\n3\n"}));
}

TEST_F(Evidence, HasNoValuesOrSecretsUnlessAsked) {
  write("race.yaml", R"(
env: {REGION: northern-region, DB_PASSWORD: scenario-secret}
run: echo "$DB_PASSWORD $MY_TOKEN"; fake --api-key given-as-argument; exit 1
agents: {fake: [say: sk-abcdefghijklmnopqrstuvwxyz0123456789]}
points: {says: {call: write, data: sk-}}
)");
  const std::string command =
      "MY_TOKEN=inherited-secret UNUSED=never-printed miscue run race.yaml --junit ev/j.xml --html ev/h.html --out ev";
  const std::string search =
      " >/dev/null; grep -rhoE 'northern-region|[a-z]*-secret|never-printed|given-as|sk-abc' ev | sort -u | xargs";
  EXPECT_EQ(sh(command + search).out, "\n");
  EXPECT_EQ(sh(command + " --keep-secrets" + search).out,
            "given-as inherited-secret northern-region scenario-secret sk-abc\n");
}

TEST_F(Evidence, CanBeReadAfterAKill) {
  write("a.yaml", "run: exit 4");
  write("b.yaml", "run: echo > bell; sleep 100");
  EXPECT_TRUE(ended(sh("mkfifo bell; miscue run a.yaml b.yaml --out ev >/dev/null & read -r _ < bell; kill -KILL $!; "
                       "wait; miscue report ev"),
                    2, {"FAIL    a.yaml", "it exited 4", "did not finish"}));
}

TEST_F(Evidence, CostsNoVerdictWhenTheDiskIsFull) {
  write("good.yaml", "run: 'true'");
  write("bad.yaml", "run: 'false'");
  const std::string fill =
      "mkdir -p disk; unshare -rm sh -c 'mount -t tmpfs -o size=4k none disk; cat /dev/zero > disk/all 2>/dev/null; ";
  EXPECT_TRUE(
      ended(sh(fill + "miscue run good.yaml --out disk/ev --junit disk/j.xml; echo status $? $(find disk -type f)'"), 0,
            {"PASS", "evidence could not be saved", "a report could not be saved", "No space", "status 0 disk/all\n"}));
  EXPECT_TRUE(ended(sh("miscue run bad.yaml > /dev/full"), 1, {"FAIL    bad.yaml"}));
}

TEST_F(Evidence, OfFourShardsGivesTheReportOfOneRun) {
  for (int i = 0; i < 9; ++i)
    write(cat("all/", i, ".yaml"), i == 7 ? "runn: x\norder: []" : cat("run: exit ", i % 3 / 2));
  const Outcome whole = sh("miscue run all --out whole >/dev/null 2>&1; miscue report whole");
  EXPECT_TRUE(ended(whole, 2, {"9 scenarios: 5 passed, 3 failed, 0 missed, 1 error"}));
  sh("for i in 3 1 4 2 2; do miscue run all --shard $i/4 --out parts/$i; done");
  EXPECT_EQ(sh("miscue report parts/*").out, whole.out);
  EXPECT_TRUE(ended(sh("miscue report parts/[123] --junit j.xml"), 2, {"shard 4/4 is missing"}));
  EXPECT_THAT(read("j.xml"), HasSubstr("shard 4/4 is missing"));
}

TEST_F(Evidence, IsShardedByBazelsAndKubernetesVariables) {
  for (const std::string name : {"a", "b", "c"}) write(name + ".yaml", "run: test -z \"$TEST_TOTAL_SHARDS\"");
  EXPECT_EQ(sh("TEST_SHARD_INDEX=1 TEST_TOTAL_SHARDS=3 TEST_SHARD_STATUS_FILE=seen miscue run .; ls seen").out,
            "PASS    ./b.yaml\nseen\n");
  EXPECT_EQ(sh("JOB_COMPLETION_INDEX=2 miscue run . --shard auto/3").out, "PASS    ./c.yaml\n");
  EXPECT_TRUE(ended(sh("miscue run . --shard 5/5"), 0, {"0 scenarios"}));
  for (const std::string bad : {"0/3", "4/3", "3", "a/b", "auto/3"})
    EXPECT_TRUE(ended(sh("miscue run . --shard " + bad), 2, {"--shard"}));
}

TEST_F(Evidence, ThatIsDamagedOrNewerIsNamed) {
  write("torn/summary.json", R"({"miscue": 1, "kind": "summ)");
  write("new/summary.json", R"({"miscue": 2})");
  EXPECT_TRUE(ended(sh("mkdir empty; miscue report torn new empty"), 2,
                    {"torn/summary.json: it is not a whole", "needs a newer miscue", "empty: there is no evidence"}));
}

TEST_F(Evidence, OfFormatOneStillOpens) {
  EXPECT_TRUE(ended(sh("miscue report \"$SOURCE/tests/runner/evidence-1\""), 0,
                    {"REPRODUCED  before: two git commands", "could not lock config file", "ACCEPTED"}));
}

TEST(Rates, AreWilsonsInterval) {
  // The worked examples of Newcombe, "Two-sided confidence intervals for the single proportion" (1998).
  EXPECT_NEAR(Rate(81, 263).low, 0.2553, 1e-4);
  EXPECT_NEAR(Rate(81, 263).high, 0.3662, 1e-4);
  EXPECT_EQ(Rate(0, 20).low, 0);
  EXPECT_NEAR(Rate(0, 20).high, 0.1611, 1e-4);
  EXPECT_EQ(Rate(2, 100).clean_runs, 149);
  EXPECT_EQ(Rate(5, 5).clean_runs, 1);
}

TEST_F(Evidence, GivesARateWithItsInterval) {
  EXPECT_TRUE(
      ended(run("run: '! mkdir once'", "--repeat 10 --unforced"), 1,
            {"failure rate 10.0% (95% interval 1.8% to 40.4%); to show a fix with 95% confidence takes 29 clean"}));
}

class KnownBug : public Sandbox {
 protected:
  /// Runs the shell line after an order that is forced at once.
  [[nodiscard]] Outcome after_order(const std::string& yaml) const {
    return run("points: {go: {}}\norder: [go]\nrun: miscue point go; " + yaml);
  }
};

TEST_F(KnownBug, EndsTheRunOnceItHasShown) {
  EXPECT_TRUE(ended(after_order("echo lost; sleep 1000\ntimeout: 1h\nbug: {open: true, shows: {stdout: lost}}"), 0,
                    {"still shows"}));
  EXPECT_TRUE(
      ended(after_order("echo lost; sleep 1000\ntimeout: 1h\nbug: {shows: {stdout: lost}}"), 1, {"ended early"}));
}

TEST_F(KnownBug, ThatIsAHangEndsTheRunOnceNothingCanMove) {
  EXPECT_TRUE(ended(
      after_order("mkfifo $MISCUE_TMP/p; cat $MISCUE_TMP/p\ntimeout: 1h\nbug: {open: true, shows: {timed_out: true}}"),
      0, {"still shows"}));
}

TEST_F(KnownBug, IsWaitedOutWhileLaterOutputOrAnUnplayedFaultCouldChangeTheVerdict) {
  EXPECT_TRUE(
      ended(after_order("echo lost; sleep 1; echo found\nbug: {open: true, shows: {stdout: [lost, not: found]}}"), 1,
            {"marked open, and does not show"}));
  EXPECT_TRUE(ended(
      after_order("echo lost; sleep 1; fake\nagents: {fake: [stream_drop]}\nbug: {open: true, shows: {stdout: lost}}"),
      0));
}

using Isolation = Sandbox;

TEST_F(Isolation, LetsParallelRunsUseOnePort) {
  write("race.yaml", R"(
isolate: network
run:
  - python3
  - -c
  - |
    import os, socket
    server = socket.create_server(("127.0.0.1", 8080))
    socket.create_connection(("127.0.0.1", 8080))
    assert socket.if_nameindex()[0][1] == "lo" and os.getuid() == int(os.environ["ME"])
    try:
        os.mkdir(os.environ["TMPDIR"] + "/../../first")
        open("bell").read()
    except FileExistsError:
        open("bell", "w").close()
        os.rmdir(os.environ["TMPDIR"] + "/../../first")
)");
  EXPECT_TRUE(ended(sh("mkfifo bell; ME=$(id -u) miscue run race.yaml --repeat 2 -j 2"), 0, {"2 of 2 passed"}));
  EXPECT_TRUE(ended(sh("ME=1234 unshare --map-user 1234 --map-group 1234 miscue run race.yaml --repeat 2 -j 2"), 0,
                    {"2 of 2 passed"}));
}

}  // namespace
}  // namespace miscue::test
