#include <algorithm>

#include "runner/commands/gate/further_checks.h"
#include "runner/commands/hunt/hunt.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Each side gets this long, or time for this many runs, unless its candidates run out first. The time bounds the
/// wait for a quick test, and the runs give a slow one a fair hunt.
constexpr Duration kSideBudget = 60s;
constexpr int kLeastRunsOfSide = 30;
/// Once the bug was found before, the after side gets several times as long as that took, in case it comes later there.
constexpr int kMarginAfter = 4;
constexpr Duration kLeastBudgetAfter = 10s;
/// No file is written, so a failure need only be repeated.
constexpr size_t kConfirmationsOfSide = 2;

/// The scenario without all that says where the race is.
Scenario without_order(Scenario scenario) {
  // The holds that the order ended must not wait for a release now.
  for (const Point& point : std::exchange(scenario.points, {})) {
    if (point.is_named()) scenario.setup.push_back(Command::literal({"miscue", "release", "--all", "--", point.name}));
  }
  scenario.order.clear();
  scenario.patience.reset();
  scenario.expect.forced.reset();
  return scenario;
}

/// Runs the order that was found on one side, as `miscue run` would. So a wait's deadline does not count as a failure.
Summary replay(const Finding& finding, Task side) {
  Scenario& scenario = side.file.scenario = without_order(side.file.scenario);
  scenario.points = finding.scenario.points;
  scenario.order = finding.scenario.order;
  side.repeat = 1;
  return summary_of_one(side);
}

Hunt hunt_for(const Task& side, Duration budget, std::optional<size_t> jobs,
              std::function<bool(const Finding&)> is_enough) {
  const auto injects_error = [](const Point& point) {
    return point.fault_of<SyscallSelector>() != nullptr && point.fault_of<SyscallSelector>()->error;
  };
  return {.budget = budget,
          .jobs = jobs,
          .faults = std::ranges::any_of(side.file.scenario.points, injects_error),
          .keeps_going = true,
          .on_race = [](const Finding&) {},
          .is_enough = std::move(is_enough),
          .confirmations = kConfirmationsOfSide};
}

Hunt::Result hunt_in(const Task& side, Duration budget, std::optional<size_t> jobs,
                     std::function<bool(const Finding&)> is_enough) {
  return hunt_for(side, budget, jobs, std::move(is_enough)).run(without_order(side.file.scenario), side.base);
}

}  // namespace

std::optional<Summary> hunt_around(const Task& after, const RunRecord& passed, Duration budget,
                                   std::optional<size_t> jobs) {
  std::vector<OperationRecord> operations;
  for (const PointRecord& point : passed.points) {
    if (point.matched && point.operation.actor.pid != 0) operations.push_back(point.operation);
  }
  if (operations.empty() || budget == Duration()) return std::nullopt;
  std::optional<Summary> failure;
  Hunt hunt = hunt_for(after, budget, jobs, [&](const Finding& finding) {
    Summary runs = replay(finding, after);
    if (runs.reproduced > 0) failure = std::move(runs);
    return failure.has_value();
  });
  hunt.faults = false;
  hunt.focus = Focus::on(operations);
  (void)hunt.run(without_order(after.file.scenario), after.base);
  return failure;
}

Hunted hunt_on_both_sides(const Task& before, const Task& after, Duration one_run, std::optional<size_t> jobs) {
  Hunted hunted;
  Duration budget = std::max(kSideBudget, kLeastRunsOfSide * one_run);
  const Hunt::Result earlier = hunt_in(before, budget, jobs, [&](const Finding& finding) {
    if (replay(finding, before).bugs_shown > 0) hunted.found = Found::kOnlyBefore;
    return hunted.found == Found::kOnlyBefore;
  });
  // Without its order the scenario cannot pass at all, so no hunt can say anything of it.
  if (earlier.fails_alone) return hunted;
  if (hunted.found == Found::kOnlyBefore)
    budget = std::clamp(kMarginAfter * earlier.duration, kLeastBudgetAfter, std::max(budget, earlier.duration));

  const Hunt::Result later = hunt_in(after, budget, jobs, [&](const Finding& finding) {
    Summary runs = replay(finding, after);
    if (runs.result() != Result::kFail) return false;
    // A rename may have changed the bug's words too. So only a race that was there beside the bug is another one.
    if (runs.bugs_shown == 0) {
      const Summary old = replay(finding, before);
      if (finding.kind != Finding::Kind::kRace || (old.result() == Result::kFail && old.bugs_shown == 0)) return false;
    }
    hunted.failure = std::move(runs);
    return true;
  });
  if (later.fails_alone) hunted.failure = summary_of(later.fails_alone->file, *later.fails_alone->record);
  if (hunted.failure) hunted.found = Found::kAfter;
  return hunted;
}

}  // namespace miscue
