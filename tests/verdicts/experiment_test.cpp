// The experiment, against made-up programs whose times are a function of the hold.
#include "runner/verdict/experiment.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "runner/verdict/patience.h"

namespace miscue {
namespace {

using Finding = Experiment::Finding;

/// When the entry comes, in seconds from the start of the hold, and whether the run fails.
struct Course {
  double entry;
  bool fails;
  double starved = 0;
};
using Program = std::function<Course(double hold)>;

Duration seconds(double count) { return Duration(std::llround(count * 1e6)); }

struct Conclusion {
  bool is_prevented = false;
  bool is_forced_and_fails = false;
  size_t runs = 1;
  double longest_hold = 0;
  std::string proof;
};

Conclusion experiment_on(const Program& program, Duration patience = kUsualPatience) {
  Conclusion conclusion;
  const auto run = [&](Duration hold) {
    const double length = static_cast<double>(hold.count()) / 1e6;
    const Course course = program(length);
    conclusion.longest_hold = std::max(conclusion.longest_hold, std::min(length, course.entry));
    return Sample{hold, seconds(course.entry), seconds(course.starved), course.entry > length, course.fails};
  };
  Sample witness = run(patience);
  if (witness.stayed_away) {
    Experiment experiment(patience, witness);
    while (experiment.finding() == Finding::kOpen) experiment.add(run(experiment.next_hold()));
    witness = experiment.samples()[experiment.witness()];
    conclusion.runs = experiment.samples().size();
    conclusion.is_prevented = experiment.finding() == Finding::kWaits;
    if (conclusion.is_prevented) conclusion.proof = experiment.proof("the entry");
  }
  conclusion.is_forced_and_fails = !witness.stayed_away && witness.fails;
  return conclusion;
}

/// It looks after pauses that grow by a factor, until a deadline, and then works before the entry.
struct Poller {
  double pause;
  double deadline = 1e9;
  double work = 0;
  double factor = 1;
  bool works_after_giving_up = true;

  Course operator()(double hold) const {
    double now = 0.001;
    for (double next = pause; now <= hold && now < deadline; next *= factor) now += next;
    const bool gave_up = now <= hold;
    return {now + (gave_up && !works_after_giving_up ? 0 : work),
            gave_up && now + work * works_after_giving_up <= hold};
  }
};

Program sleeper(const std::function<double()>& length) {
  return [length](double hold) {
    const double entry = length();
    return Course{entry, entry <= hold};
  };
}

TEST(Experiment, ShowsThatEveryKindOfPollWaits) {
  for (const double pause : {0.001, 0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 1.0, 2.0}) {
    for (const double deadline : {1.0, 2.0, 5.0, 30.0, 1e9}) {
      for (const double work : {0.0, 0.2, 1.0, 3.0}) {
        for (const auto& [factor, goes_on] : {std::pair(1.0, true), {1.0, false}, {1.5, true}, {2.0, true}}) {
          // With one look after the first, it is a sleep.
          if (pause >= deadline) continue;
          EXPECT_TRUE(experiment_on(Poller{pause, deadline, work, factor, goes_on}).is_prevented)
              << "every " << pause << " s, times " << factor << ", up to " << deadline << " s, then " << work << " s, "
              << goes_on;
        }
      }
    }
  }
}

TEST(Experiment, NeedsNoHoldNearASecondForAQuickPoll) {
  for (const double work : {0.0, 3.0}) {
    const Conclusion conclusion = experiment_on(Poller{0.01, 5, work});
    EXPECT_EQ(conclusion.runs, 6);
    EXPECT_LE(conclusion.longest_hold, 0.75);
  }
}

TEST(Experiment, NamesADeadlineThatItReached) {
  EXPECT_THAT(experiment_on(Poller{0.6, 1}).proof, ::testing::HasSubstr("its deadline is at most 1.2s"));
  EXPECT_THAT(experiment_on(Poller{0.01, 1}).proof, ::testing::Not(::testing::HasSubstr("deadline")));
}

TEST(Experiment, DoesNotTakeAFlakyFailureForADeadline) {
  for (int failing = 1; failing <= 6; ++failing) {
    int runs = 0;
    const auto flaky = [&](double hold) { return Course{Poller{0.01}(hold).entry, ++runs == failing}; };
    EXPECT_FALSE(experiment_on(flaky).is_prevented) << failing;
  }
}

TEST(Experiment, ForcesASleepOfAnyLengthInFourRuns) {
  for (const double length : {0.1, 0.5, 0.51, 0.7, 1.0, 3.5, 59.0, 3600.0}) {
    const Conclusion conclusion = experiment_on(sleeper([length] { return length; }));
    EXPECT_TRUE(conclusion.is_forced_and_fails) << length;
    EXPECT_LE(conclusion.runs, 4) << length;
  }
}

TEST(Experiment, ForcesAProgramThatIsSlowOnlyAtFirst) {
  for (const double warm : {0.01, 0.3, 0.6, 2.0}) {
    EXPECT_TRUE(experiment_on(sleeper([warm, cold = std::make_shared<bool>(true)] {
                  return std::exchange(*cold, false) ? 4 : warm;
                })).is_forced_and_fails)
        << warm;
  }
}

TEST(Experiment, ForcesAProgramThatGivesUpWithinThePatience) {
  for (const double work : {0.0, 0.3, 3.0}) {
    for (const double deadline : {0.1, 0.3, 0.4})
      EXPECT_TRUE(experiment_on(Poller{0.01, deadline, work}).is_forced_and_fails) << deadline << " " << work;
    EXPECT_TRUE(experiment_on(Poller{0.01, 1.5, work}, seconds(2)).is_forced_and_fails) << work;
    EXPECT_TRUE(experiment_on(Poller{0.01, 3, work}, seconds(2)).is_prevented) << work;
  }
}

TEST(Experiment, DoesNotTakeStarvationForWaiting) {
  // The machine is busy in just the runs with a long hold.
  const auto starved = [](double hold) {
    const double lost = hold >= 0.5 ? hold + 0.3 : 0;
    return Course{0.1 + lost, false, lost};
  };
  EXPECT_FALSE(experiment_on(starved).is_prevented);
}

TEST(Experiment, StillShowsAWaitOnABusyMachine) {
  std::mt19937 random(1);
  std::exponential_distribution<double> lateness(1 / 0.05);
  for (int round = 0; round < 2000; ++round) {
    const auto noisy = [&](double hold) {
      Course course = Poller{0.05, 1}(hold);
      course.entry += lateness(random);
      return course;
    };
    ASSERT_TRUE(experiment_on(noisy).is_prevented) << round;
  }
}

TEST(Experiment, SeldomTakesASpeedThatVariesForWaiting) {
  constexpr int kTries = 10'000;
  std::mt19937 random(2);
  std::uniform_real_distribution<double> chance;
  for (const double least : {0.055, 0.07, 0.1, 0.15, 0.3, 0.55, 1.0}) {
    for (const double ratio : {2.0, 3.0, 10.0}) {
      const std::vector<std::function<double()>> speeds = {
          [&] { return least * (1 + (ratio - 1) * chance(random)); },
          [&] { return least * std::pow(ratio, chance(random)); },
          [&] { return least * (chance(random) < 0.5 ? 1 : ratio); },
          [&] { return least * (chance(random) < 0.7 ? 1 : ratio); },
      };
      for (size_t kind = 0; kind < speeds.size(); ++kind) {
        int passes = 0;
        for (int round = 0; round < kTries; ++round) passes += experiment_on(sleeper(speeds[kind])).is_prevented;
        EXPECT_LE(passes, kTries / 500) << "from " << least << " s, times " << ratio << ", of kind " << kind;
      }
    }
  }
}

}  // namespace
}  // namespace miscue
