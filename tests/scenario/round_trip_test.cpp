#include <gmock/gmock.h>

#include <filesystem>

#include "runner/scenario/load.h"
#include "runner/scenario/read.h"
#include "runner/scenario/write.h"
#include "tests/scenario/generator.h"

namespace miscue::test {
namespace {

using ::testing::HasSubstr;

/// Whether the scenario comes back the same from a file, and from the bytes that a keeper is sent.
::testing::AssertionResult comes_back(const Scenario& scenario) {
  const std::string text = write_scenario(scenario);
  const ScenarioFile file = load_scenario("written.yaml", text);
  Problems problems;
  const bool reaches_keeper = read_scenario(unpack(pack(write_tree(scenario))), problems) == scenario;
  if (file.errors.empty() && file.scenario == scenario && reaches_keeper) return ::testing::AssertionSuccess();
  Scenario read = file.scenario;
  read.origin = {};
  return ::testing::AssertionFailure() << file.errors << text << "came back as\n" << write_scenario(read);
}

TEST(RoundTrip, GivesBackAnyScenarioThatCodeBuilds) {
  for (unsigned seed = 0; seed < 1000; ++seed) ASSERT_TRUE(comes_back(Generator(seed).scenario())) << "seed " << seed;
}

TEST(RoundTrip, GivesBackAScenarioThatWasReadAndThenChanged) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Scenario scenario = Generator(seed).scenario();
    scenario.origin = load_scenario("other.yaml", write_scenario(Generator(seed + 1).scenario())).scenario.origin;
    ASSERT_TRUE(comes_back(scenario)) << "seed " << seed;
  }
}

constexpr const char* kSpelt = R"(run: ./test
timeout: 1m30s
agents: {codex: [hold: busy, mark: idle]}
points:
  writes: {data: 'x', call: write}
  gets: {link: api, text: hello}
links: {api: 8080}
order: [busy, writes, idle]
)";

TEST(RoundTrip, KeepsTheWordsAndLinesOfWhatHasNotChanged) {
  Scenario scenario = load_scenario("race.yaml", kSpelt).scenario;
  scenario.points[1].nth = 2;
  const Spelling spelling(scenario);
  EXPECT_EQ(spelling.selector(scenario.points[0]), R"({data: "x", call: write})");
  EXPECT_EQ(spelling.selector(scenario.points[1]), "{link: api, on: request, body: hello, nth: 2}");
  EXPECT_EQ(spelling.place_of({"points", "gets"}).line, 6);
  EXPECT_THAT(write_scenario(scenario), HasSubstr("timeout: 1m30s\n"));
}

TEST(RoundTrip, KeepsThePointsThatOnlyAnOrderNamed) {
  Scenario scenario = load_scenario("race.yaml", kSpelt).scenario;
  std::ranges::reverse(scenario.order.front());
  EXPECT_TRUE(comes_back(scenario));
  scenario.order.clear();
  EXPECT_TRUE(comes_back(scenario));
}

TEST(RoundTrip, KeepsAPointWhoseDefaultCameFromWhatHasChanged) {
  Scenario scenario =
      load_scenario("race.yaml", "{run: a, links: {api: {protocol: bytes}}, points: {opens: {link: api}}}").scenario;
  scenario.links.front().speaks_http = true;
  EXPECT_TRUE(comes_back(scenario));
}

// format-1/ has every scenario file of the first release, commit 519b96f, byte for byte.
TEST(Format1, ScenariosOpenAndLoseNothing) {
  int opened = 0;
  for (const auto& entry : std::filesystem::directory_iterator(MISCUE_SOURCE_DIR "/tests/scenario/format-1")) {
    ScenarioFile file = load_scenario(entry.path());
    EXPECT_EQ(file.errors, "");
    EXPECT_TRUE(comes_back(file.scenario)) << entry.path();
    file.scenario.origin = {};
    EXPECT_TRUE(comes_back(file.scenario)) << entry.path();
    ++opened;
  }
  EXPECT_EQ(opened, 41);
}

}  // namespace
}  // namespace miscue::test
