// Tests as a user would write them, some of which must fail: see fixtures_test.cpp.
// tests/trust/projects/cmake compiles them as C++17.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "miscue/gtest.h"

namespace {

constexpr const char* kAgent = "agents: {helper: [hold: thinks, say: done]}";

TEST(User, orders_points) {
  const miscue::Fixture fixture("points: {a: {}, b: {}}\norder: [b, a]");
  std::string said;
  const auto say = [&said](const char* name) {
    MISCUE_SCOPE(name);
    said += name;
  };
  std::thread other(say, "b");
  say("a");
  other.join();
  EXPECT_EQ(said, "ba");
}

TEST(User, drives_a_fake) {
  MISCUE_HOLD("does nothing before the fixture");
  {
    auto fixture = miscue::Fixture::from_file("fakes.yaml");
    std::thread caller([] { EXPECT_EQ(std::system("test $(helper --fast) = done"), 0); });
    EXPECT_TRUE(fixture.wait("thinks"));
    EXPECT_EQ(fixture.calls("helper").at(0).at("args").at(0), "--fast");
    fixture.release("thinks");
    caller.join();
  }
  EXPECT_EQ(std::getenv("MISCUE_DIR"), nullptr);
}

/// What the program prints when it has only these variables.
std::string output_of(const std::string& program, const std::vector<std::string>& env) {
  std::ofstream variables("variables");
  for (const std::string& variable : env) variables << variable << '\0';
  variables << program << std::flush;
  EXPECT_EQ(std::system("xargs -0 env -i <variables >output"), 0);
  std::string word;
  std::ifstream("output") >> word;
  return word;
}

TEST(User, opens_several) {
  const std::string path = std::getenv("PATH");
  miscue::Fixture a("agents: {helper: [say: a], only_in_a: {optional: true}}");
  {
    const miscue::Fixture b("agents: {helper: [say: b]}");
    EXPECT_EQ(output_of("helper", a.env()), "a");
    EXPECT_EQ(output_of(a.path("helper"), {}), "a");
    EXPECT_EQ(std::system("test $(helper) = b && ! command -v only_in_a"), 0);
    EXPECT_THROW((void)b.path("only_in_a"), std::invalid_argument);
  }
  EXPECT_EQ(std::system("test $(helper) = a"), 0);
  {
    const miscue::Fixture c("agents: {helper: [say: c]}");
    EXPECT_EQ(a.finish().result, "pass");
    EXPECT_EQ(std::system("test $(helper) = c"), 0);
  }
  EXPECT_EQ(std::getenv("PATH"), path);
  EXPECT_EQ(std::getenv("MISCUE_DIR"), nullptr);
}

TEST(User, opens_one_in_each_thread) {
  const std::string path = std::getenv("PATH");
  const auto open_some = [](const std::string& agent) {
    for (int round = 0; round < 5; ++round) {
      const miscue::Fixture fixture("agents: {" + agent + ": {optional: true}}");
      const std::string own_path = "PATH=" + fixture.path(agent).parent_path().string() + ":";
      const auto is_own = [&own_path](const std::string& variable) { return variable.find(own_path) == 0; };
      EXPECT_EQ(std::count_if(fixture.env().begin(), fixture.env().end(), is_own), 1);
    }
  };
  std::vector<std::thread> threads;
  for (const char* agent : {"a", "b", "c", "d"}) threads.emplace_back(open_some, agent);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(std::getenv("PATH"), path);
  EXPECT_EQ(std::getenv("MISCUE_DIR"), nullptr);
}

TEST(User, leaves_processes) {
  miscue::Fixture fixture(kAgent);
  EXPECT_EQ(std::system("./leave"), 0);
  fixture.wait("thinks");
}

TEST(User, dies) {
  miscue::Fixture fixture(kAgent);
  EXPECT_EQ(std::system("./leave"), 0);
  fixture.wait("thinks");
  raise(SIGKILL);
}

TEST(User, never_fires) { const miscue::Fixture fixture(kAgent); }

TEST(User, waits_in_vain) { miscue::Fixture("{}").wait("nobody", 1, std::chrono::milliseconds(1)); }

TEST(User, has_a_bad_scenario) { const miscue::Fixture fixture("order: [nobody]"); }

}  // namespace
