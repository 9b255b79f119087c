// Each client's program says "left" and "right" side by side, each inside a point. Then it comes to the point "joined"
// and the hold "held", and says "released". Those with tasks have only one thread to run them.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

struct Language {
  std::string name;
  std::string command;
  std::string build;
};

class Client : public Sandbox, public ::testing::WithParamInterface<Language> {};

constexpr const char* kPython =
    R"(env PYTHONPATH="$SOURCE/fixture/clients/python" python3 -B "$SOURCE/tests/points/programs/marks.py")";
constexpr const char* kRustBuild = R"(rustc --edition 2021 "$SOURCE/tests/points/programs/marks.rs")";

INSTANTIATE_TEST_SUITE_P(Languages, Client,
                         ::testing::Values(Language{"c", R"("$PROGRAMS/marks")"},
                                           Language{"node", R"(node "$SOURCE/tests/points/programs/marks.js")"},
                                           Language{"python", cat(kPython, " threads")},
                                           Language{"asyncio", cat(kPython, " tasks")},
                                           Language{"rust", "./marks", kRustBuild},
                                           Language{"rust_async", "./marks tasks", kRustBuild}),
                         [](const auto& language) { return language.param.name; });

TEST_P(Client, FollowsAnOrderWaitsForAReleaseAndDoesNothingOutsideARun) {
  ASSERT_TRUE(ended(sh(GetParam().build), 0));
  write("program", "#!/bin/sh\nexec " + GetParam().command);
  const std::string points = R"(
run: ./program
patience: 30s
points: {left "é": {}, right: {}, joined: {}, held: {}}
)";
  EXPECT_TRUE(ended(run(points + R"(order: [left "é", right, joined, held]
expect: {stdout: "left\nright\nreleased"})",
                        "--repeat 3"),
                    0, {"3 forced"}));

  // In a folder whose path is too long for the address of a socket.
  write("race.yaml", points + R"(order: [left "é".reached, right, left "é", joined, held]
expect: {stdout: "right\nleft\nreleased"})");
  EXPECT_TRUE(ended(sh(cat("export TMPDIR=$TMPDIR/", std::string(120, 'x'), "; mkdir $TMPDIR; miscue run race.yaml")),
                    0, {"(forced)"}));

  write("race.yaml", R"(
run: ./program > out & miscue wait joined && miscue wait held && ! grep released out && miscue release held && wait $! && cat out
expect: {stdout: released}
)");
  EXPECT_TRUE(ended(sh("miscue run race.yaml"), 0));
  EXPECT_TRUE(ended(sh("./program"), 0, {"released"}));
  EXPECT_TRUE(ended(sh("MISCUE_DIR=$PWD/gone ./program"), 0, {"released"}));
}

using Clients = Sandbox;

TEST_F(Clients, AHoldThatNobodyReleasesStaysHeld) {
  EXPECT_TRUE(ended(run(R"(
run: ["${PROGRAMS}/marks"]
timeout: 500ms
)"),
                    1, {"timed out"}));
}

TEST_F(Clients, TheHeaderLeavesNothingWhenItIsCompiledOut) {
  EXPECT_TRUE(ended(sh(R"(
cat > off.c <<'END'
#include "miscue/point.h"
int main(void) { MISCUE_SCOPE(undeclared); MISCUE_POINT("a name"); MISCUE_HOLD("a name"); return 0; }
END
cc -DMISCUE_DISABLE -O1 -Wall -Werror -I "$SOURCE/fixture/clients/c/include" -S off.c && ! grep -i -e miscue -e 'a name' off.s
)"),
                    0));
}

TEST_F(Clients, AThreadThatBlocksOnAHeldOneIsSeenToBe) {
  write("lock.cpp", R"(#include <mutex>
#include <thread>
#include "miscue/point.h"
std::mutex mutex;
void work() { std::lock_guard<std::mutex> lock(mutex); MISCUE_POINT("inside"); MISCUE_POINT("leaves"); }
void other() { MISCUE_POINT("starts"); std::lock_guard<std::mutex> lock(mutex); MISCUE_POINT("intrudes"); }
int main() { std::thread one(work), two(other); one.join(); two.join(); }
)");
  ASSERT_TRUE(
      ended(sh(R"(c++ -std=c++11 -Wall -Wextra -Werror -pthread -I "$SOURCE/fixture/clients/c/include" lock.cpp)"), 0));
  EXPECT_TRUE(ended(run(R"(
run: ./a.out
points: {inside: {}, leaves: {}, starts: {}, intrudes: {}}
order: [inside, starts, intrudes, leaves]
patience: 60s
)"),
                    0, {"prevented: blocked"}));
}

TEST_F(Clients, TheirPointsDoNotDeadlockWithATracedProcessAtTheSameGate) {
  EXPECT_TRUE(ended(run(R"(
run: for i in $(seq 40); do miscue release held & "$PROGRAMS/marks" & done; wait
points: {any: {call: write, data: released, nth: 40}}
order: [any]
timeout: 60s
)"),
                    0));
}

TEST_F(Clients, OnlyAPageThatWasGivenTheUrlIsLetIn) {
  EXPECT_TRUE(ended(run(R"(
browser: true
run: |
  knock() { curl -s --noproxy '*' -o /dev/null -D - -H 'Upgrade: websocket' -H 'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==' "http${1#ws}"; }
  knock "${MISCUE_URL}0" > refused; grep -q 404 refused || exit 9
  knock "$MISCUE_URL" > let_in &
  until grep s3pPLMBiTxaQ9kYGzzhZRbK+xOo= let_in; do :; done; kill $!
)"),
                    0));
}

TEST_F(Clients, ThePackedJavaScriptClientInstallsAndImports) {
  EXPECT_TRUE(ended(sh(R"(
export npm_config_cache=$TMPDIR/npm npm_config_update_notifier=false
npm pack --silent "$SOURCE/fixture/clients/js" && echo {} > package.json &&
npm install --offline --no-audit --no-fund ./miscue-*.tgz && ls node_modules/miscue/types/{point,fixture}.d.ts &&
node --input-type=module -e '
  import { around } from "miscue";
  import { point } from "miscue/browser";
  import { fixture } from "miscue/fixture";
  await point("nothing");
  console.log(await around("nothing", () => typeof fixture));'
)"),
                    0, {"function"}));
}

}  // namespace
}  // namespace miscue::test
