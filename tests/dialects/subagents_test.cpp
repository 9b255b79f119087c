// What a scenario can do with a sub-agent. tests/conformance has its events.
#include "tests/support/fake.h"

namespace miscue::test {
namespace {

using Subagents = Fake;

TEST_F(Subagents, HaveTheIdThatTheScenarioChoseAndCanBeHeld) {
  for (const auto& [dialect, args] : {std::pair("codex-exec", "exec --json go"),
                                      {"claude-stream-json", "-p go --output-format stream-json --verbose"},
                                      {"opencode-run", "run --format json go"}}) {
    const std::string steps =
        "[subagent: {id: chosen, prompt: look, do: [hold: inside, message: found]}, message: last]";
    EXPECT_TRUE(ended(play(cat("{dialect: ", dialect, ", do: ", steps, "}"), cat("./agent ", args, R"( > events &
      miscue wait inside; grep -c found events; miscue release inside; wait; cat events)")),
                      0, {"0\n{", "\"chosen\"", "found", "last"}))
        << dialect;
  }
}

TEST_F(Subagents, EndWithTheTurnThatAClientStops) {
  EXPECT_TRUE(ended(
      play(
          R"(
dialect: claude-stream-json
do: [subagent: {prompt: look, do: [tool: {command: ls}]}, say: too far]
)",
          R"(coproc ./agent --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio
    exec 3<&"${COPROC[0]}" 4>&"${COPROC[1]}"
    answer() {
      id=$(while read -r line <&3; do grep -oP '"control_request","request_id":\K"[^"]+"' <<< "$line" && break; done)
      echo '{"type":"control_response","response":{"request_id":'$id',"response":'$1'}}' >&4
    }
    echo '{"type":"control_request","request":{"subtype":"initialize","hooks":{"PreToolUse":[{"matcher":"Bash","hookCallbackIds":["a"]}]}}}' >&4
    echo '{"type":"user","message":{"role":"user"}}' >&4
    answer '{"hookSpecificOutput":{"permissionDecision":"ask"}}'
    answer '{"behavior":"deny","message":"No.","interrupt":true}'
    sed '/"type":"result"/q' <&3 | tee events; ! grep 'too far' events)"),
      0, {R"("status":"stopped")", "aborted_tools"}));
}

TEST_F(Subagents, RefuseTheStepsThatNoDialectPlaysThere) {
  for (const auto& [step, why] : {std::pair("stream_drop", "the only failure is"),
                                  {"fail: bad_key", "the only failure is"},
                                  {"tool: {command: ls, approval: true}", "no dialect plays an approval"},
                                  {"session", "give it an \"id\""},
                                  {"subagent: {prompt: a, do: []}", "cannot start another"}}) {
    EXPECT_TRUE(ended(play(cat("{dialect: acp, do: [subagent: {prompt: a, do: [", step, "]}]}")), 99, {why}));
  }
  EXPECT_TRUE(ended(play("{dialect: mcp, do: [subagent: {prompt: a, do: []}]}"), 99, {"has no sub-agents"}));
}

}  // namespace
}  // namespace miscue::test
