#include <regex>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

const std::string kCodexTool = R"({tool: {command: "echo one > findings.md; cat findings.md", output: "one\n"}})";

std::string without_thread_ids(const std::string& events) {
  return std::regex_replace(events,
                            std::regex(R"([0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12})"), "ID");
}

/// Takes out the warning about the model's name, and closes the gap in the items' numbers.
std::string without_model_warning(const std::string& events) {
  std::string rest = std::regex_replace(events, std::regex(".*Model metadata.*\n"), "");
  if (rest == events) return events;
  rest = std::regex_replace(rest, std::regex("item_1"), "item_0");
  return std::regex_replace(rest, std::regex("item_2"), "item_1");
}

class CodexCaptures : public Sandbox, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Runs `script`, in which `codex` is a fake that plays `agent` and has the prompt on stdin.
  void expect_capture(const std::string& name, const std::string& agent, const std::string& script = "codex") {
    SCOPED_TRACE(name);
    write("agent.yaml", cat("{dialect: codex-exec, version: ", GetParam(), ", ", agent, "}"));
    const Outcome fake = sh(R"(export MISCUE_DIR=$(mktemp -d); miscue build agent.yaml -o fake
      codex() { ./fake exec --json --dangerously-bypass-approvals-and-sandbox "$@" <<< "Audit the code."; }
      )" + script);
    const auto real = [&](const char* part) {
      return try_read_file(cat(MISCUE_SOURCE_DIR "/tests/captures/codex-", GetParam(), "/", name, part)).value_or("");
    };
    EXPECT_EQ(without_thread_ids(fake.out), without_thread_ids(without_model_warning(real(".stdout"))));
    EXPECT_EQ(fake.err, real(".stderr"));
    EXPECT_EQ(cat(fake.status, "\n"), real(".exit"));
  }
};

INSTANTIATE_TEST_SUITE_P(Versions, CodexCaptures, ::testing::Values("0.144.4", "0.177.3"));

TEST_P(CodexCaptures, MatchesTurnsThatSucceed) {
  expect_capture("version", "do: []", "./fake --version");
  expect_capture("success", "do: [message: All done.]");
  expect_capture("tool", "do: [" + kCodexTool + ", message: All done.]");
  expect_capture("drop-recovered", "do: [stream_drop: {recover: true}, message: All done.]");
}

TEST_P(CodexCaptures, MatchesTurnsThatFail) {
  expect_capture("drop", "do: [" + kCodexTool + ", stream_drop]");
  expect_capture("early-end", "do: [fail: early_end]");
  expect_capture("rate-limit", "do: [fail: rate_limit]");
  expect_capture("bad-key", "do: [fail: bad_key]");
}

TEST_P(CodexCaptures, MatchesResumes) {
  expect_capture("resume-after-drop",
                 "calls: [{times: 1, do: [" + kCodexTool + ", stream_drop]}], do: [message: All done.]",
                 R"(codex resume $(codex 2>/dev/null | grep -oP 'thread_id":"\K[^"]+'))");
  expect_capture("resume-unknown", "do: [fail: unknown_session]", "codex resume 00000000-0000-7000-8000-000000000000");
}

TEST_P(CodexCaptures, MatchesSignals) {
  for (const std::string signal : {"int", "term"}) {
    expect_capture(
        "sig" + signal, "do: [hold: thinking]",
        "./fake exec --json <<< Audit. & miscue wait thinking; kill -s " + signal + " $!; wait $! 2>/dev/null");
  }
}

class CodexExec : public Sandbox {
 protected:
  Outcome call(const std::string& steps, const std::string& script) {
    write("agent.yaml", "{dialect: codex-exec, do: " + steps + "}");
    return sh("export MISCUE_DIR=$TMPDIR/state; miscue build agent.yaml -o codex\n" + script);
  }
};

TEST_F(CodexExec, KeepsOneThreadIdAcrossADropAndItsResume) {
  const Outcome ids =
      call("[stream_drop]", R"(id() { ./codex exec --json "$@" 2>/dev/null | grep -oP 'thread_id":"\K[^"]+'; }
    first=$(id go); echo $first; id resume $first go; id resume --last go; id go)");
  const std::vector<std::string_view> lines = split(ids.out, '\n');
  ASSERT_GE(lines.size(), 4U) << ids;
  EXPECT_EQ(lines[1], lines[0]);
  EXPECT_EQ(lines[2], lines[0]);
  EXPECT_NE(lines[3], lines[0]);
}

TEST_F(CodexExec, ReadsThePromptFromWhereTheRealOneDoes) {
  const std::string steps = R"([capture: {p: {stdin: '(?s)(.*)'}}, write_file: {path: prompt, text: "${p}"}])";
  EXPECT_TRUE(
      ended(call(steps, "echo extra | ./codex exec -m gpt hello"), 0, {"Reading additional input from stdin..."}));
  EXPECT_EQ(read("prompt"), "hello\n\n<stdin>\nextra\n</stdin>");
  EXPECT_EQ(call(steps, "printf quiet | ./codex exec --json -").err, "");
  EXPECT_EQ(read("prompt"), "quiet");
  EXPECT_TRUE(ended(call(steps, "echo unread | ./codex exec resume --last again"), 0));
  EXPECT_EQ(read("prompt"), "again");
  EXPECT_TRUE(ended(call(steps, "./codex exec"), 1, {"No prompt provided via stdin."}));
}

TEST_F(CodexExec, ShowsCommandsAndTheLastMessageAsTheRealOneDoes) {
  EXPECT_TRUE(ended(
      call(R"([tool: {command: ls}, tool: {command: "echo 'a b'; exit 3", exit: 3}, message: a, message: 'b "é"'])",
           "./codex exec --json -o last go"),
      0,
      {R"("command":"/bin/bash -lc ls")", R"("command":"/bin/bash -lc \"echo 'a b'; exit 3\"")",
       R"("exit_code":3,"status":"failed")", R"("text":"b \"é\"")"}));
  EXPECT_EQ(read("last"), "b \"é\"");
}

TEST_F(CodexExec, JournalsAProbeButDoesNotCountIt) {
  EXPECT_TRUE(ended(call("[]", "./codex exec --version; echo count $(miscue calls --count); miscue calls"), 0,
                    {"codex-cli-exec 0.177.3\n", "count 0\n", R"("probe":true)"}));
}

TEST_F(CodexExec, ServesTheRealSdkThroughATurnADropAndAResume) {
  const Outcome outcome = run(R"(
run: node "$SOURCE/tests/dialects/sdk/codex.js" "$MISCUE_BIN/codex"
agents:
  codex:
    dialect: codex-exec
    calls:
      - {when: {stdin: Say hello}, do: [tool: {command: ls}, message: Hello.]}
      - {when: {args: resume}, do: [message: "Finished ${session}."]}
      - {do: [stream_drop]}
expect:
  calls: {codex: 3}
  stdout:
    is: "dropped: stream disconnected before completion: Transport error: network error: error decoding response body\n"
)");
  EXPECT_TRUE(ended(outcome, 0, {"forced"}));
}

}  // namespace
}  // namespace miscue::test
