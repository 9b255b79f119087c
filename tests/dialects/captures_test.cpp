// tests/conformance has the cases, and a client for each dialect.
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Dialects : public Sandbox, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Under the runner, which ends whatever a fault leaves behind.
  [[nodiscard]] Outcome check(const std::string& script) const {
    return run("run: node \"$SOURCE/tests/conformance/" + script + "\" " + GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Dialects,
                         ::testing::Values("codex-exec", "codex-app-server", "claude-print", "claude-streamed",
                                           "gemini-stream-json", "acp", "opencode-run", "opencode-serve"));

TEST_P(Dialects, SayWhatTheRealCliSaid) { EXPECT_TRUE(ended(check("conform.js"), 0)); }

TEST_P(Dialects, PlayEveryEntryOfTheLibrary) { EXPECT_TRUE(ended(check("library.js"), 0)); }

}  // namespace
}  // namespace miscue::test
