#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Debug = Sandbox;

TEST_F(Debug, NamesTheFirstKeyThatASystemCallDoesNotFit) {
  const std::string yaml = R"(
run: cd "$MISCUE_TMP"; mkdir state; sh -c 'echo ready > state/log'
points:
  path: {call: mkdir, path: status}
  data: {call: write, path: log, data: done}
  process: {call: mkdir, process: python}
  relative: {call: mkdir, same_as: path}
  second: {call: mkdir, nth: 2}
)";
  EXPECT_TRUE(ended(run(yaml, "--debug"), 3,
                    {R"(miscue: debug: point "path": looking for {call: mkdir, path: status})",
                     R"(point "path": mkdir $MISCUE_TMP/state by mkdir state does not fit path: status)",
                     R"(write $MISCUE_TMP/state/log "ready\n" by sh -c echo ready > state/log does not fit data: done)",
                     "does not fit process: python", "does not fit same_as: path",
                     R"(point "second": an operation fits, but nth is 2 and the count is 1)"}));
  EXPECT_THAT(run(yaml).err, Not(HasSubstr("debug")));
}

TEST_F(Debug, DoesTheSameForEveryOtherKind) {
  EXPECT_TRUE(
      ended(run(R"(
run: miscue point here; miscue point elsewhere; curl -s -d hello "$API_URL/jobs"
servers: {model: [respond: {status: 200}]}
links: {api: "${MODEL_URL}"}
points:
  here: {process: python}
  allocates: {function: malloc, process: no such program}
  put: {link: api, method: PUT}
  greets: {link: api, text: goodbye}
)",
                "--debug"),
            3,
            {R"(point "here": point "here" by)", "does not fit process: python",
             R"(the scenario has no point "elsewhere")", "does not fit process: no such program",
             "request POST /jobs by api, from the client does not fit method: PUT", "does not fit body: goodbye"}));
}

TEST_F(Debug, FollowsAHoldOnStderrAndLeavesTheJsonWhole) {
  write("race.yaml", R"(
run: mkdir "$MISCUE_TMP/a"; mkdir "$MISCUE_TMP/b"
points: {a: {call: mkdir, path: a}, b: {call: mkdir, path: b}}
order: [b, a]
)");
  const Outcome outcome = sh("miscue --debug run --json race.yaml | python3 -m json.tool");
  EXPECT_TRUE(ended(outcome, 0));
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("\"a\": .* is held until its turn\n.*"
                                                    "giving up on entry 1 of list 1: every thread is blocked\n.*"
                                                    "\"a\": .* goes ahead\n.*\"a\": .* is done\n"));
}

TEST_F(Debug, MasksSecrets) {
  write("race.yaml", R"(
run: echo "$API_TOKEN"; sh -c true "$DB_PASSWORD" --api-key=zq81mmvk27dhs0
env: {DB_PASSWORD: correct-horse-9}
points: {says: {call: write, data: other}, starts: {call: exit, process: python}}
)");
  const Outcome outcome = sh("API_TOKEN=t0k3n-8c1f77aa42 miscue run --debug race.yaml");
  EXPECT_THAT(outcome.err, HasSubstr("REDACTED"));
  for (const char* secret : {"t0k3n", "correct-horse", "zq81mm"}) EXPECT_THAT(outcome.err, Not(HasSubstr(secret)));
}

}  // namespace
}  // namespace miscue::test
