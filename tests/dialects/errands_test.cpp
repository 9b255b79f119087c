// Calls that are no turn, and calls that a dialect does not speak.
#include "tests/support/fake.h"

namespace miscue::test {
namespace {

using Errands = Fake;

TEST_F(Errands, GetTheRealAnswerAndUseUpNoEntry) {
  const auto after = [this](const std::string& dialect, const std::string& errands) {
    return play(cat("{dialect: ", dialect, ", calls: [{times: 1, do: [exit: 7]}]}"),
                cat("set -e\n", errands, "\n! miscue calls | grep '\"call\":1'"));
  };
  EXPECT_TRUE(
      ended(after("codex-exec", "./agent login status; ./agent exec --help; ./agent exec go || echo status $?; exit"),
            0, {"API key configured", "Usage: codex exec", "status 7"}));
  EXPECT_TRUE(ended(after("codex-app-server", "./agent app-server --help"), 0, {"Usage: codex app-server"}));
  EXPECT_TRUE(ended(after("claude-stream-json", "HOME=/h ./agent auth status; ./agent -h"), 0,
                    {R"("loggedIn": true)", R"("/h/.claude")", "Usage: claude"}));
  EXPECT_TRUE(ended(after("acp", "./agent mcp list; ./agent --help"), 0, {"No MCP servers", "Usage: gemini"}));
  EXPECT_TRUE(
      ended(after("opencode-serve", "./agent auth list; ./agent run --help"), 0, {"0 credentials", "opencode run"}));
}

TEST_F(Errands, PlayOnlyAnEntryThatAsksForThem) {
  EXPECT_TRUE(ended(play(R"(
dialect: codex-app-server
calls:
  - {when: {args: app-server}, do: [exit: 7]}
  - {when: {args: --help}, times: 1, do: [say: mine]}
  - {when: {args: login}, do: [warn: Not logged in, exit: 1]}
)",
                         "./agent app-server --help; ./agent app-server --help; ./agent login status"),
                    1, {"mine\n[experimental] Run the app server", "Not logged in"}));
}

TEST_F(Errands, ThatTheDialectDoesNotSpeakFailTheRun) {
  for (const auto& [dialect, args] : {std::pair("codex-app-server", "exec --json go"),
                                      {"codex-exec", "app-server"},
                                      {"acp", "-p go"},
                                      {"gemini-stream-json", "--acp"},
                                      {"opencode-run", "serve"},
                                      {"claude-stream-json", "doctor"}}) {
    EXPECT_TRUE(ended(run(cat("run: bot ", args, " || true\nagents: {bot: {dialect: ", dialect, "}}")), 1,
                      {cat("does not speak \"", args, "\"")}));
  }
}

TEST_F(Errands, AMissedFaultShowsEachCallAndWhyItWentElsewhere) {
  EXPECT_TRUE(
      ended(run(R"(
run: bot login status; bot exec Audit; bot exec audit -m first; bot exec --bogus; true
agents:
  bot:
    dialect: codex-exec
    calls:
      - {when: {args: first}, do: []}
      - {when: {stdin: audit}, do: [stream_drop]}
    do: []
)"),
            3,
            {R"("login status": it is no turn)", R"(call 1, "exec Audit": stdin should match "audit", but is "Audit")",
             R"(call 2, "exec audit -m first": entry 1 took it)", R"("exec --bogus": it is no turn, and exited 2)"}));
}

}  // namespace
}  // namespace miscue::test
