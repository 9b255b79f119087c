// How a scenario shares a daemon with its dialect, and what the dialects take from their arguments.
#include "tests/support/fake.h"

namespace miscue::test {
namespace {

class LongLived : public Fake {
 protected:
  /// Sends an ACP agent each line in turn. `$new` starts the session `s`, and `prompt ID TEXT` is a request to it.
  [[nodiscard]] Outcome acp(const std::string& agent, const std::string& lines) const {
    return play("dialect: acp\n" + agent, R"(
      new='{"id":1,"method":"session/load","params":{"sessionId":"s","cwd":"/","mcpServers":[]}}'
      prompt() { echo '{"id":'$1',"method":"session/prompt","params":{"sessionId":"s","prompt":[{"type":"text","text":"'$2'"}]}}'; }
      printf '%s\n' )" + lines + " | ./agent");
  }
};

TEST_F(LongLived, PlayAnEntryOfCallsForEachTurn) {
  EXPECT_TRUE(ended(acp("calls: [{when: {stdin: a}, times: 1, do: [fail: bad_key]}]\ndo: [message: fine]",
                        R"sh("$new" "$(prompt 2 a)" "$(prompt 3 a)")sh"),
                    0, {R"({"id":2,"error":{"code":401)", "fine", R"({"id":3,"result":{"stopReason":"end_turn")"}));
}

TEST_F(LongLived, GiveAMessageToTheScenariosHandlersFirst) {
  const Outcome outcome = acp(R"(
serve:
  - {when: {method: initialize}, do: [reply: mine]}
  - {when: {method: session/load}, do: [count: loads]}
  - {when: {method: halt}, do: [cancel: turn]}
  - {when: slow, do: [message: "after ${loads}", hold]}
)",
                              R"sh('{"id":0,"method":"initialize"}' "$new" "$(prompt 2 slow)" '{"method":"halt"}')sh");
  EXPECT_TRUE(ended(outcome, 0,
                    {R"({"id":0,"result":"mine"})", R"({"id":1,"result":{"modes")", "after 1",
                     R"({"id":2,"result":{"stopReason":"cancelled"}})"}));
}

TEST_F(LongLived, AnswerInTheMiddleOfAHandler) {
  const Outcome outcome = acp(R"(
do: [message: fine]
serve: [{do: [say: before, answer, say: after]}]
)",
                              R"sh("$new" "$(prompt 2 a)")sh");
  EXPECT_THAT(outcome.out, ::testing::MatchesRegex("before\n..id.:1[^\n]*\n[^\n]*\nafter\n"
                                                   "before\n[^\n]*fine.*end_turn[^\n]*\nafter\n"));
  EXPECT_TRUE(ended(acp("serve: [{do: [answer, answer]}]", R"("$new")"), 2, {"has answered already"}));
  EXPECT_TRUE(ended(acp("do: [answer]", ""), 99, {"belongs in a handler"}));
  EXPECT_TRUE(ended(acp("serve: [{do: [answer, message: a]}]", ""), 99, {"these steps make a turn"}));
}

TEST_F(LongLived, AnswerAMalformedRequestAndGoOn) {
  EXPECT_TRUE(ended(acp("do: [message: fine]", R"sh('[' '{"id":5,"method":"session/prompt","params":7}' \
    '{"id":6,"method":"nothing"}' "$new" "$(prompt 2 a)")sh"),
                    0, {R"({"id":5,"error")", R"({"id":6,"error":{"code":-32601)", "fine"}));
}

TEST_F(LongLived, SpendNoHandlerOnAMalformedPrompt) {
  EXPECT_TRUE(ended(acp("serve: [{when: {method: session/prompt}, times: 1, do: [message: mine]}]",
                        R"sh("$new" '{"id":5,"method":"session/prompt","params":{}}' "$(prompt 2 a)")sh"),
                    0, {R"({"id":5,"error")", "mine"}));
}

TEST_F(LongLived, GiveANewSessionTheIdThatTheScenarioChose) {
  const auto first_lines = [this](const std::string& dialect, const std::string& script) {
    return play("{dialect: " + dialect + ", do: [session: {id: chosen}]}", script);
  };
  EXPECT_TRUE(ended(first_lines("codex-app-server", R"(printf '%s\n' \
    '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"a","version":"1"}}}' \
    '{"id":2,"method":"thread/start","params":{}}' | ./agent app-server)"),
                    0, {R"("thread":{"id":"chosen")"}));
  EXPECT_TRUE(ended(first_lines("claude-stream-json",
                                R"(./agent --input-format stream-json --output-format stream-json --verbose \
    <<< '{"type":"user","message":{"role":"user"}}')"),
                    0, {R"("session_id":"chosen")"}));
  EXPECT_TRUE(
      ended(first_lines("acp", R"(./agent <<< '{"id":1,"method":"session/new","params":{"cwd":"/","mcpServers":[]}}')"),
            0, {R"("sessionId":"chosen")"}));
}

TEST_F(LongLived, CanBeHeldBeforeTheyListenAndSplitAnAnswerThatHasNoEvents) {
  EXPECT_TRUE(ended(play(R"(
dialect: opencode-serve
calls:
  - {do: [hold: listens, serve: []]}
  - {do: [session: {id: s}, partial_write: {message: abcd, then: die}]}
)",
                         R"(coproc ./agent serve; exec 3<&$COPROC; miscue wait listens; read -t 0 <&3 || echo quiet
    miscue release listens; url=$(grep -om1 'http.*' <&3)
    curl -s --noproxy '*' -d '{"parts":[]}' $url/session $url/session/s/message)"),
                    18, {"quiet", R"("type":"text","text":"ab)"}));
}

using Workspaces = Fake;

TEST_F(Workspaces, AreWhereTheArgumentsSay) {
  const std::string steps = ", do: [write_file: {path: made}, count: n, message: 'call ${n}']}";
  EXPECT_TRUE(ended(play("{dialect: codex-exec" + steps, R"(export MISCUE_DIR=state; mkdir sub
    ./agent exec --cd sub -o last go; ./agent exec --json -C sub -o last go; ls sub/*; cat last)"),
                    0, {"}\nsub/made\ncall 2"}));
  EXPECT_TRUE(ended(play("{dialect: opencode-run" + steps, "mkdir dir; ./agent run --dir dir go; ls dir/made"), 0));
}

TEST_F(LongLived, PlayEachTurnInTheFolderThatItsClientGave) {
  EXPECT_TRUE(ended(
      play("{dialect: codex-app-server, do: [session: {id: t}, write_file: {path: note, text: here}]}", R"(mkdir sub
    printf '%s\n' '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"a","version":"1"}}}' \
      '{"id":2,"method":"thread/start","params":{"cwd":"sub"}}' \
      '{"id":3,"method":"turn/start","params":{"threadId":"t","input":[]}}' | ./agent app-server >/dev/null; ls note sub/note)"),
      2, {"sub/note\n"}));
}

}  // namespace
}  // namespace miscue::test
