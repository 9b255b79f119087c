// The quick programs of tests/trust/transparency.
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Traced : public Sandbox, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Program, Traced, ::testing::Values("make", "git", "node", "asan", "tsan", "job_control"),
                         [](const auto& test) { return test.param; });

TEST_P(Traced, DoesWhatItDoesAlone) {
  EXPECT_TRUE(ended(sh("\"$SOURCE/tests/trust/transparency\" " + GetParam()), 0, {"same       " + GetParam()}));
}

}  // namespace
}  // namespace miscue::test
