// What a run inherits, and what `git bisect` is told.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Surroundings = Sandbox;

constexpr std::string_view kUnderBazel =
    "export {,G}TEST_TOTAL_SHARDS=1 {,G}TEST_SHARD_INDEX=0 XML_OUTPUT_FILE=x TESTBRIDGE_TEST_ONLY=x; ";

TEST_F(Surroundings, LackTheVariablesThatAreMeantForMiscue) {
  write("race.yaml", "run: \"! env | grep -E '^(G?TEST_.*SHARD|XML_OUTPUT|TESTBRIDGE|JOB_COMPLETION)'\"");
  for (const std::string command :
       {"miscue run race.yaml", "JOB_COMPLETION_INDEX=0 miscue run race.yaml --shard auto/1",
        "miscue trace --scenario race.yaml"})
    EXPECT_TRUE(ended(sh(cat(kUnderBazel, command)), 0)) << command;
  write("race.yaml", "run: test $XML_OUTPUT_FILE = x\nenv: {XML_OUTPUT_FILE: '${XML_OUTPUT_FILE}'}");
  EXPECT_TRUE(ended(sh(cat(kUnderBazel, "miscue run race.yaml")), 0));
}

TEST_F(Surroundings, OfAFixturesTestKeepThem) {
  const Outcome outcome = sh(cat(kUnderBazel, R"(echo '{"text": "agents: {a: []}"}' | miscue fixture)"));
  EXPECT_TRUE(ended(outcome, 0, {"MISCUE_DIR"}));
  EXPECT_THAT(outcome.out, Not(HasSubstr("SHARD")));
}

constexpr std::string_view kTellsItsFolder = R"(
run: echo $TMPDIR > where; echo ${#TMPDIR} $(stat -c %a $TMPDIR) > seen; touch $TMPDIR/file
points: {makes: {call: open, path: '${TMPDIR}/file'}}
order: [makes]
)";

TEST_F(Surroundings, HaveAShortTmpdirHoweverLongTheUsersIs) {
  write("race.yaml", std::string(kTellsItsFolder));
  EXPECT_EQ(sh(R"sh(mkdir "$TMPDIR/$(printf %060d 0)"; TMPDIR=$(echo "$TMPDIR"/0*) miscue run race.yaml >&2
                    cat seen; ls -A "$TMPDIR"/0*; ls -d "$(dirname "$(<where)")")sh")
                .out,
            "15 700\n");
}

TEST_F(Surroundings, KeepAShortTmpdirOnTheDiskThatTheUserChose) {
  write("race.yaml", replace_all(kTellsItsFolder, "touch", "stat -f -c %T $TMPDIR >> seen; touch"));
  write("mounts.sh", R"sh(export TMPDIR=$TMPDIR/$(printf %060d 0); mkdir "$TMPDIR"; mount -t ramfs none "$TMPDIR"
                          miscue run race.yaml >&2 && cat seen; ls -A "$TMPDIR"; ls -d "$(dirname "$(<where)")")sh");
  EXPECT_EQ(sh("unshare -rm bash mounts.sh").out, "15 700\nramfs\n");
}

using Bisecting = Sandbox;

TEST_F(Bisecting, BlamesACommitOnlyForTheKnownBug) {
  const std::string bug = "\npoints: {ends: {call: exit}}\norder: [ends]\nbug: {shows: {stdout: lost update}}";
  EXPECT_TRUE(ended(run("run: echo lost update" + bug, "--bisect"), 1));
  EXPECT_TRUE(ended(run("run: echo fine" + bug, "--bisect"), 0));
  EXPECT_TRUE(ended(run("run: exit 1" + bug, "--bisect"), 125));
  EXPECT_TRUE(ended(run("run: exit 1", "--bisect"), 1));
  EXPECT_TRUE(ended(run("run: exit 1", "--bisect --junit race.yaml"), 125));
}

}  // namespace
}  // namespace miscue::test
