#include <algorithm>

#include "fixture/base/json.h"
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

constexpr int kRuns = 3;

class Example : public Sandbox, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "click-after-drag" && !has_chromium()) GTEST_SKIP() << "there is no chromium";
  }

  [[nodiscard]] Json summary_of(const std::string& variant) const {
    const Outcome outcome = sh(cat("VARIANT=", variant, R"( miscue run "$SOURCE/examples/)", GetParam(),
                                   R"(" --json --repeat )", kRuns, " -j ", kRuns));
    return Json::parse(outcome.out).at("scenarios").at(0);
  }
};

std::string name_of(const ::testing::TestParamInfo<std::string>& example) {
  std::string name = example.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Races, Example, ::testing::Values(MISCUE_EXAMPLES), name_of);

TEST_P(Example, IsForcedAndShowsItsBug) {
  const Json summary = summary_of("buggy");
  SCOPED_TRACE(summary.at("report").get<std::string>());
  EXPECT_EQ(summary.at("failed"), kRuns);
  EXPECT_EQ(summary.at("order").at("forced"), kRuns);
  EXPECT_EQ(summary.at("bug_shown"), kRuns);
}

TEST_P(Example, PassesWithItsFixAndLeavesNothing) {
  const Json summary = summary_of("fixed");
  SCOPED_TRACE(summary.at("report").get<std::string>());
  EXPECT_EQ(summary.at("passed"), kRuns);
  EXPECT_EQ(summary.at("leaked"), 0);
}

}  // namespace
}  // namespace miscue::test
