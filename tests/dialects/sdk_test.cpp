#include <algorithm>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class RealSdks : public Sandbox {
 protected:
  [[nodiscard]] Outcome drive(const std::string& sdk, const std::string& dialect) const {
    return run(cat(R"(run: node "$SOURCE/tests/dialects/sdk/)", sdk, R"(.js" "$MISCUE_BIN/agent"
home: private
agents:
  agent:
    dialect: )",
                   dialect, R"(
    calls:
      - {when: {stdin: Say hello}, do: [tool: {command: ls, output: notes.md, approval: true}, message: Hello.]}
      - {when: {stdin: Think}, do: [message: Thinking., hold]}
      - {when: {stdin: Continue}, do: [message: "Finished ${session}."]}
      - {do: [stream_drop]}
)"));
  }
};

TEST_F(RealSdks, OfClaudeRunAToolAnInterruptADropAndAResume) {
  EXPECT_TRUE(ended(drive("claude", "claude-stream-json"), 0, {"forced"}));
}

TEST_F(RealSdks, OfAcpRunAToolACancelADropAndAResume) { EXPECT_TRUE(ended(drive("acp", "acp"), 0, {"forced"})); }

TEST_F(RealSdks, OfMcpListAndCallToolsOnBothTransports) {
  for (const char* transport : {"", "http"}) {
    EXPECT_TRUE(ended(run(cat(R"(run: node "$SOURCE/tests/dialects/sdk/mcp.js" "$MISCUE_BIN/docs" )", transport, R"(
agents:
  docs:
    dialect: mcp
    tools: {search: {description: Finds.}}
    calls:
      - {when: {args: --http}, do: [listen: {http: 0}, say: "${port}"]}
      - {when: {stdin: nothing}, do: [fail: {message: No such page.}]}
      - {when: {stdin: slow}, do: [hold: searching]}
      - {when: {stdin: busy}, optional: true, do: [fail: rate_limit]}
      - {when: {stdin: drop}, optional: true, do: [stream_drop]}
    do:
      - capture: {q: {json: params.arguments.q}}
      - reasoning: Looking.
      - partial_write: {message: "Café ${q}.", at: mid-char}
)")),
                      0, {"forced"}));
  }
}

TEST_F(RealSdks, OfEachModelApiUnderstandTheEndpoint) {
  EXPECT_TRUE(ended(run(R"(
run: node "$SOURCE/tests/dialects/sdk/models.js"
servers:
  model:
    requests: [{when: Too much, do: [fail: 429]}]
    do: [tool: {name: weather, input: {city: Orléans}}, message: Sun.]
expect: {received: {model: 24}}
)"),
                    0, {"forced"}));
}

using RealCodex = Sandbox;

TEST_F(RealCodex, ReconnectsFiveTimesToAnEndpointThatDropsAndFailsItsTurn) {
  if (sh("unshare -rn true").status != 0) GTEST_SKIP() << "a real CLI runs only in a network namespace of its own";
  write("race.yaml", R"(
home: private
env: {FAKE_KEY: fake}
servers: {model: [stream_drop]}
run:
  - ${SOURCE}/tests/node_modules/codex-0.144.4/vendor/x86_64-unknown-linux-musl/bin/codex
  - exec
  - --json
  - --skip-git-repo-check
  - --config=model_provider=fake
  - '--config=model_providers.fake={name="fake", base_url="${MODEL_URL}/v1", env_key="FAKE_KEY"}'
  - Audit the code.
expect:
  exit: 1
  stdout: {regex: '(.*Reconnecting... [1-5]/5 \(stream disconnected.*\n){5}.*\n\{"type":"turn.failed"'}
  received: {model: [{when: {path: /v1/responses, body: Audit the code.}, count: 6}]}
)");
  EXPECT_TRUE(
      ended(sh("PATH=$PATH:/usr/sbin unshare -rn sh -c 'ip link set lo up && miscue run race.yaml'"), 0, {"forced"}));
}

class ShortDaemons : public Sandbox, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Files, ShortDaemons,
                         ::testing::Values("codex", "codex-by-hand", "opencode", "opencode-by-hand"));

TEST_P(ShortDaemons, ServeTheirClientInUnderSixtyLines) {
  const std::string file = cat("/tests/dialects/daemons/", GetParam(), ".yaml");
  EXPECT_LT(std::ranges::count(try_read_file(MISCUE_SOURCE_DIR + file).value(), '\n'), 60);
  // A port that is only bound stays ours, and a listener with SO_REUSEADDR may still have it.
  write("with_port.py", R"(
import os, socket, subprocess, sys
kept = socket.socket()
kept.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
kept.bind(("127.0.0.1", 0))
sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "PORT": str(kept.getsockname()[1])}))
)");
  EXPECT_TRUE(ended(sh(cat("python3 with_port.py miscue run \"$SOURCE", file, "\"")), 0, {"forced"}));
}

}  // namespace
}  // namespace miscue::test
