// Tests as a user would write them, some of which must fail: see fixtures_test.cpp.
#include <csignal>
#include <cstdlib>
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
