#include <gtest/gtest.h>

#include "fixture/base/units.h"

namespace miscue::test {
namespace {

TEST(Durations, MayHaveSeveralUnitsFromTheLargestDown) {
  using namespace std::chrono_literals;
  for (const auto& [text, duration] :
       std::initializer_list<std::pair<const char*, Duration>>{{"0", 0s},
                                                               {"0s", 0s},
                                                               {"1.5 s", 1500ms},
                                                               {".5s", 500ms},
                                                               {"1m30s", 90s},
                                                               {"1m 30s", 90s},
                                                               {"1h2m3s", 3723s},
                                                               {"1h0m0.5s", 3600500ms},
                                                               {"2 min 3 sec 4ms 5us", 123004005us},
                                                               {"8760h", kLongestWait}}) {
    EXPECT_EQ(parse_duration(text), duration) << text;
  }
  for (const char* text : {"", "s", "30", "1m30", "1m0", "1s30s", "30s1m", "1m-30s", "-1s", "1 2s", "1m 1min", "1e3s",
                           "1..5s", "8760h1s"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace miscue::test
