// What a fake does about the calls that its real CLI would refuse. tests/conformance has the errors themselves.
#include "tests/support/fake.h"

namespace miscue::test {
namespace {

using Refusals = Fake;

struct OneShot {
  std::string dialect;
  std::string command;
  /// The arguments that print its help.
  std::string help;
};

const std::vector<OneShot> kOneShots = {{"codex-exec", "exec", "exec --help"},
                                        {"claude-stream-json", "-p", "--help"},
                                        {"gemini-stream-json", "", "--help"},
                                        {"opencode-run", "run", "run --help"}};

TEST_F(Refusals, UseUpNoEntryAndAreInTheJournal) {
  for (const OneShot& cli : kOneShots) {
    EXPECT_TRUE(ended(play(cat("{dialect: ", cli.dialect, ", calls: [{times: 1, do: [exit: 7]}]}"),
                           cat("./agent ", cli.command, " go --bogus 2>/dev/null && exit; miscue calls; ./agent ",
                               cli.command, " go")),
                      7, {R"("call":0)", "--bogus"}))
        << cli.dialect;
  }
}

TEST_F(Refusals, SpareEveryOptionThatTheHelpLists) {
  for (const OneShot& cli : kOneShots) {
    const Outcome outcome = play(cat("{dialect: ", cli.dialect, ", do: [message: fine]}"),
                                 cat("./agent ", cli.help, R"sh( 2>&1 |
      grep -oP '^ {2,6}(-\w, )?--[\w-]+(, --[\w-]+)?' | grep -oP -- '-[\w-]+' | grep -vxE -- '-h|--help' > options
      echo "$(wc -l < options) options" | grep -E '^[2-9][0-9] '
      for option in $(cat options); do
        case $option in --format) value=json;; --log-level) value=INFO;; *) value=;; esac
        ./agent )sh",
                                     cli.command, R"sh( go $option $value 2>&1 | head -1 |
          grep -E "unknown option|Unknown arg|unexpected argument|^opencode run" && echo "refused $option"
      done; true)sh"));
    EXPECT_TRUE(ended(outcome, 0, {" options"})) << cli.dialect;
    EXPECT_THAT(outcome.out, ::testing::Not(::testing::HasSubstr("refused"))) << cli.dialect;
  }
}

TEST_F(Refusals, SpareTheOptionsThatTheAgentAccepts) {
  EXPECT_TRUE(ended(play(R"(
dialect: codex-exec
accepts: [--new, --level N, --worktree]
calls: [{when: {args: --level 3, stdin: {is: go}}, do: [message: fine]}]
)",
                         "./agent exec --new --level 3 --worktree go"),
                    0, {"fine"}));
  EXPECT_TRUE(ended(play("{dialect: acp, accepts: [new]}"), 99, {"agent.yaml:1:26", "an option such as --new"}));
}

TEST_F(Refusals, SayThatAnOptionIsNotSupported) {
  EXPECT_TRUE(ended(run("run: bot -p go --worktree || true\nagents: {bot: {dialect: claude-stream-json}}"), 1,
                    {"the dialect does not support --worktree"}));
}

TEST_F(Refusals, TrustTheProjectOrTheFoldersThatTheAgentLists) {
  for (const auto& [dialect, call] : {std::pair("codex-exec", "exec go"), {"gemini-stream-json", "-p go"}}) {
    const std::string script =
        cat("agent=$PWD/agent; mkdir -p a/b c; for folder in a/b c /; do (cd $folder; HOME=/none \"$agent\" ", call,
            " 2>/dev/null || echo no); done | xargs");
    EXPECT_EQ(play(cat("{dialect: ", dialect, ", do: [message: yes]}"), script).out, "yes yes no\n");
    EXPECT_EQ(play(cat("{dialect: ", dialect, ", trusts: [a], do: [message: yes]}"), script).out, "yes no no\n");
  }
}

TEST_F(Refusals, TellAMethodThatTheFakeLacksFromOneThatCodexLacks) {
  EXPECT_TRUE(ended(
      play("dialect: codex-app-server", R"(printf '%s\n' \
    '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"a","version":"1"}}}' \
    '{"id":2,"method":"skills/list","params":{}}' '{"id":3,"method":"skills/count"}' | ./agent app-server
    miscue calls | grep -o '"troubles".*')"),
      0, {"does not support skills/list", "unknown variant `skills/count`", R"("troubles":["miscue: the dialect)"}));
}

}  // namespace
}  // namespace miscue::test
