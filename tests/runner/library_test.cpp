#include "runner/scenario/library.h"

#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Use = Sandbox;
using Init = Sandbox;
using Torture = Sandbox;

TEST_F(Use, TakesAnEntryOfTheLibraryWithParameters) {
  EXPECT_TRUE(ended(run(R"(
run: one exec --json go; two exec --json go; three < /dev/null; echo $?
agents:
  one: {use: codex-exec/success, with: {message: 'Say "${call}"'}}
  two: {use: rate-limit, dialect: codex-exec, version: 0.144.4}
  three: {use: early-exit, dialect: codex-exec}
expect:
  stdout: ['Say \"1\"', 429 Too Many Requests, "}\n1\n"]
  stderr: not logged in
)",
                        "-v"),
                    0, {"fail in two (race.yaml:5) fired"}));
}

TEST_F(Use, LaysAFileOverTheOneThatItUses) {
  write("shared/steps.yaml", "- say: from steps");
  write("shared/base.yaml", R"(
params: {who: , steps: [say: default]}
run: echo $A $B; plain; given
env: {A: "a-${who}", B: "$${who}"}
agents:
  plain: {use: steps.yaml}
  given: ${steps}
expect: {exit: 0, stdout: never}
)");
  EXPECT_TRUE(ended(run(R"(
use: shared/base.yaml
with: {who: me, steps: [say: one, say: two]}
expect: {stdout: {is: "a-me $${who}\nfrom steps\none\ntwo\n"}}
)"),
                    0));
}

TEST_F(Use, PointsIntoTheFileThatHasTheError) {
  write("steps.yaml", "- say: a\n- sya: b");
  EXPECT_TRUE(ended(run("run: a\nagents:\n  a: {use: steps.yaml}"), 2,
                    {"steps.yaml:2:3: unknown behaviour", "    2 | - sya: b", "used at race.yaml:3"}));
}

TEST_F(Use, NamesEachMistake) {
  write("needy.yaml", "params: {word: }\nrun: echo ${word}");
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"use: stream-dorp", "did you mean \"stream-drop\"?"},
      {"use: codex/stream-drop", "race.yaml:1:6: \"dialect\" cannot be \"codex\""},
      {"use: success\nwith: {mesage: a}", "race.yaml:2:8: there is no parameter \"mesage\""},
      {"use: gone.yaml", "race.yaml:1:6: cannot read gone.yaml"},
      {"use: race.yaml", "does one use itself?"},
      {"use: needy.yaml", "race.yaml:1:6: the parameter \"word\" has no value"},
      {"use: needy.yaml\nwith: {word: '; rm x'}", "needy.yaml:2:6: a parameter cannot be part of a shell line"},
  };
  for (const auto& [yaml, message] : mistakes) EXPECT_TRUE(ended(run(yaml), 2, {message}));
}

TEST_F(Use, RefusesParametersThatMultiplyPastTheLimit) {
  EXPECT_TRUE(ended(sh(R"(many=$(printf '"${a}",%.0s' {1..1000})
    for n in 1 2 3 4; do echo "{params: {a: x}, use: $((n + 1)).yaml, with: {a: [$many]}}" > $n.yaml; done
    miscue check 1.yaml)"),
                    2, {"past the limit of 100000 values"}));
}

TEST_F(Use, IsNotNeededToBuildAnEntry) {
  EXPECT_TRUE(ended(sh("miscue build codex-exec/stream-drop -o codex && ./codex exec --json go"), 1, {"turn.failed"}));
}

TEST_F(Init, WritesAScenarioThatRunsForEveryEntry) {
  for (const std::string& name : library_names()) {
    EXPECT_TRUE(ended(sh(cat("miscue init ", name, " -o ", name, ".yaml; miscue check ", name, ".yaml")), 0));
    EXPECT_TRUE(ended(sh("miscue init --list"), 0, {name}));
  }
  EXPECT_TRUE(ended(
      sh(R"(miscue init bad-key --agent bot -- sh -c 'bot exec --json "${0}" | grep 401' '$x'; miscue run scenario.yaml)"),
      0, {"PASS    The provider answers 401."}));
}

TEST_F(Init, WritesOverNothing) {
  write("scenario.yaml", "mine");
  EXPECT_TRUE(ended(sh("miscue init"), 2, {"scenario.yaml exists"}));
  EXPECT_EQ(read("scenario.yaml"), "mine");
}

TEST_F(Torture, TellsEachWayOfGoingWrong) {
  write("client.py", R"(
import json, os, subprocess
agent = subprocess.Popen(["bot", "exec", "--json", "go"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
while chunk := os.read(agent.stdout.fileno(), 65536):
    events = [json.loads(line) for line in chunk.decode().splitlines()]
    if any(event["type"] == "error" and "401" not in event["message"] for event in events):
        exit(1)
    if events[-1]["type"] == "turn.completed":
        break
agent.terminate()
)");
  const Outcome outcome = sh(
      "miscue torture --agent bot --only rate-limit,bad-key,split-character,ignored-sigterm,stream-drop-recovered -- "
      "python3 client.py | tr -s ' '; exit ${PIPESTATUS[0]}");
  EXPECT_TRUE(
      ended(outcome, 1,
            {"success 0 ok", "rate-limit 1 ok", "bad-key 0 reported success", "split-character 1 crashed",
             "ignored-sigterm 0 leaked", "stream-drop-recovered 1 reported failure", "4 of 6 runs went wrong"}));
}

TEST_F(Torture, ReportsAHang) {
  EXPECT_TRUE(ended(sh("miscue torture --json --only silence --timeout 5s -- codex exec go"), 1,
                    {R"("name":"silence","exit":null,"findings":["hung"])"}));
}

TEST_F(Torture, ProvesNothingOfACommandThatFailsAnywayOrNeverCallsTheAgent) {
  EXPECT_TRUE(ended(sh("miscue torture -- true"), 2, {"the command never called codex"}));
  EXPECT_TRUE(ended(sh("miscue torture -- sh -c 'codex exec go; false'"), 2, {"must first succeed"}));
  EXPECT_TRUE(ended(sh("miscue torture --only silense -- touch ran"), 2, {"did you mean \"silence\"?"}));
}

TEST_F(Torture, ForcesAWriteToComeAfterAnEarlyExitAndLeavesTheScenario) {
  write("client.py", R"(import os, subprocess
agent = subprocess.Popen(["codex", "exec", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
try:
    os.write(agent.stdin.fileno(), b"Audit the code.")
except BrokenPipeError:
    if "FIXED" not in os.environ:
        raise
agent.stdin.close()
exit(agent.wait())
)");
  EXPECT_TRUE(
      ended(sh("miscue torture --only early-exit -- python3 client.py"), 1, {"crashed", "torture-early-exit.yaml"}));
  EXPECT_TRUE(ended(sh("miscue run torture-early-exit.yaml --repeat 10 --load 2"), 1, {"10 of 10 failed; 10 forced"}));
  EXPECT_TRUE(ended(sh("FIXED=1 miscue run torture-early-exit.yaml"), 0, {"(forced)"}));
}

TEST_F(Torture, NoticesTextThatIsCorruptedOrLost) {
  write("client.py", R"(import json, os, subprocess, sys
agent = subprocess.Popen(["codex", "exec", "--json", "go"], stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
pieces = [piece.decode(errors="replace") for piece in iter(lambda: os.read(agent.stdout.fileno(), 65536), b"")]
for piece in pieces if sys.argv[1] == "loses" else ["".join(pieces)]:
    for line in piece.splitlines():
        if "agent_message" in line and line.endswith("}"):
            print(json.loads(line)["item"]["text"])
)");
  for (const auto& [how, finding] : {std::pair("corrupts", "corrupted text"), {"loses", "lost text"}}) {
    EXPECT_TRUE(ended(sh(cat("miscue torture --only split-character -- python3 client.py ", how)), 1, {finding}));
    EXPECT_TRUE(ended(sh("miscue run torture-split-character.yaml"), 1, {"(forced)", "expected stdout"}));
  }
}

TEST_F(Torture, DoesNotBlameAClientOfAcpForAnEarlyEndThatItCannotSee) {
  write("client", R"(#!/bin/bash
printf '%s\n' '{"id":1,"method":"session/load","params":{"sessionId":"s","cwd":"/","mcpServers":[]}}' \
  '{"id":2,"method":"session/prompt","params":{"sessionId":"s","prompt":[]}}' | gemini --acp | grep -c end_turn
)");
  EXPECT_TRUE(
      ended(sh("miscue torture --only early-end --agent gemini --dialect acp -- ./client"), 0, {"0 of 2 runs"}));
}

}  // namespace
}  // namespace miscue::test
