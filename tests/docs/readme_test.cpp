// The README's hunt and gate take too long for these tests, so tests/trust/installed runs them.
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Readme = Sandbox;

TEST_F(Readme, ShowsAScenarioThatForcesTheBugOfItsProject) {
  ASSERT_TRUE(ended(sh(R"(cp "$SOURCE"/tests/trust/projects/pytest/* . && mkdir bin && ln -s /usr/bin/python3 bin/python
awk '/^```/ { inside = 0 } inside; $0 == "$ cat race.yaml" { inside = 1 }' "$SOURCE/README.md" >race.yaml)"),
                    0));
  const std::string run = "PATH=$PWD/bin:$PATH miscue run race.yaml";
  EXPECT_TRUE(ended(sh(run), 1, {"(forced)", "the bug shows"}));
  EXPECT_TRUE(ended(sh("git apply fix.patch && " + run), 0, {"prevented"}));
}

}  // namespace
}  // namespace miscue::test
