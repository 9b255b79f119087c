// Each row is a scenario, what became of its run, and the verdict.
#include <gtest/gtest.h>

#include <functional>

#include "runner/scenario/load.h"
#include "runner/verdict/verdict.h"

namespace miscue {
namespace {

/// The record of a run in which all went as the scenario says, for a row to spoil.
struct Played {
  explicit Played(const Scenario& scenario) : scenario(scenario) {
    for (const Point& point : scenario.points) {
      const SyscallSelector call =
          point.as<SyscallSelector>() != nullptr ? *point.as<SyscallSelector>() : SyscallSelector();
      const std::string path = call.path ? "/work/" + call.path->source : "";
      record.points.push_back({.matched = true,
                               .operation = {.process = "sh ./worker.sh",
                                             .call = call.family ? family_name(*call.family) : "point",
                                             .paths = path.empty() ? Strings() : Strings{path},
                                             .mode = call.family == Family::kOpen ? "read" : ""},
                               .injected = point.inject.has_value()});
    }
    for (const auto& list : scenario.order) record.entries.emplace_back(list.size(), EntryRecord{Fate::kInTurn});
    for (size_t agent = 0; agent < scenario.agents.size(); ++agent) {
      record.calls.push_back({scenario.agents[agent].name, 1});
      for (size_t fault = 0; fault < scenario.agents[agent].faults.size(); ++fault)
        record.faults.push_back({agent, fault, true});
    }
    if (scenario.bug) record.shows = {{"stdout: bug", false}};
  }

  PointRecord& point(const std::string& name) {
    return record.points[std::ranges::find(scenario.points, name, &Point::name) - scenario.points.begin()];
  }

  void never_match(const Strings& names) {
    for (const std::string& name : names) point(name) = {};
    for (size_t index = 0; !scenario.order.empty() && index < scenario.order[0].size(); ++index) {
      const Point& its = scenario.points[std::get<Moment>(scenario.order[0][index]).point];
      if (is_among(names, its.name)) record.entries[0][index].fate = its.optional ? Fate::kSkipped : Fate::kPending;
    }
  }

  /// The runner gives up on the first entry.
  void stall(Ground ground, const char* proof = "") {
    record.stalls.push_back({.ground = ground, .proof = proof});
    if (record.entries[0][0].fate == Fate::kSkipped) return;
    for (EntryRecord& entry : record.entries[0]) entry.fate = Fate::kLate;
  }

  const Scenario& scenario;
  RunRecord record;
};

struct JudgeRow {
  const char* name;
  std::string scenario;
  std::function<void(Played&)> spoil;
  /// The result, and then the order and its ground if there are any.
  const char* verdict;
};

const std::string kPair = "points: {a: {call: mkdir, path: a}, b: {call: mkdir, path: b}}\norder: [a, b]\n";
const std::string kKnownBug = "bug: {shows: {stdout: bug}}\n";
const std::string kOwners = R"(
points:
  checks: {call: stat, path: owner, optional: true}
  starts: {call: open, path: worker.sh}
  marks: {call: mkdir, path: ready}
  creates: {call: link, path: owner, optional: true}
order: [checks, starts, marks, creates]
)";

std::string optional_beside(const std::string& missing, const std::string& other) {
  return cat("points: {x: {", missing, ", optional: true}, y: {", other, "}}\norder: [x, y]\n");
}

void as_planned(Played& /*run*/) {}
void without_x(Played& run) { run.never_match({"x"}); }

std::vector<JudgeRow> judge_rows() {
  return {
      {"Forced", kPair, as_planned, "pass forced"},
      {"ForcedAndFails", kPair, [](Played& run) { run.record.exit = 1; }, "fail forced"},
      {"BugShowsWithExitZero", kPair + kKnownBug, [](Played& run) { run.record.shows[0].holds = true; }, "fail forced"},
      {"TimedOut", kPair, [](Played& run) { run.record.timed_out = true; }, "fail forced"},
      {"NotSetUp", kPair, [](Played& run) { run.record.error = "no such folder"; }, "error"},
      {"Unforced", kPair + kKnownBug, [](Played& run) { run.record.unforced = true; }, "pass"},
      {"Blocked", kPair, [](Played& run) { run.stall(Ground::kBlocked); }, "pass prevented blocked"},
      {"OnlyOutOfPatience", kPair, [](Played& run) { run.stall(Ground::kPatience); }, "missed missed"},
      {"ShownToWait", kPair, [](Played& run) { run.stall(Ground::kPatience, "it waits"); }, "pass prevented patience"},
      {"ExpectingPreventedProvesNothing", kPair + "expect: {order: prevented}",
       [](Played& run) { run.stall(Ground::kPatience); }, "missed missed"},
      {"FixtureOutOfPatience", kPair,
       [](Played& run) {
         run.record.is_fixture = true;
         run.stall(Ground::kPatience);
       },
       "missed missed"},
      {"FixtureThatExpectsPrevented", kPair + "expect: {order: prevented}",
       [](Played& run) {
         run.record.is_fixture = true;
         run.stall(Ground::kPatience);
       },
       "pass prevented patience"},
      {"PreventedButExpectedForced", kPair + "expect: {order: forced}",
       [](Played& run) { run.stall(Ground::kBlocked); }, "fail prevented blocked"},
      {"PointNeverMatched", kPair, [](Played& run) { run.never_match({"a"}); }, "missed missed"},
      {"EntryLost", kPair, [](Played& run) { run.record.entries[0][1].fate = Fate::kLost; }, "missed missed"},

      {"RemovedFromTheSameFile", kOwners, [](Played& run) { run.never_match({"creates"}); }, "pass prevented removed"},
      {"RenamedWithOnlyHelpersLeft", kOwners,
       [](Played& run) {
         run.never_match({"checks", "creates"});
       },
       "missed missed"},
      {"RemovedBesideTheOtherParty", optional_beside("call: mkdir, path: x", "call: mkdir, path: y"), without_x,
       "pass prevented removed"},
      {"RemovedBesideAPlaceInCode", optional_beside("function: get", "function: set"), without_x,
       "pass prevented removed"},
      {"OnlyAScriptsStartIsLeft", optional_beside("call: mkdir, path: x", "call: open, path: worker.sh"), without_x,
       "missed missed"},
      {"OnlyAFirstCallIsLeft", optional_beside("call: mkdir, path: x", "call: stat, process: worker"), without_x,
       "missed missed"},
      {"OnlyAnExecIsLeft", optional_beside("call: mkdir, path: x", "call: exec, path: git"), without_x,
       "missed missed"},
      {"OnlyAnExitIsLeft", optional_beside("call: mkdir, path: x", "call: exit"), without_x, "missed missed"},
      {"NoneMatched", optional_beside("call: mkdir, path: x", "call: mkdir, optional: true"),
       [](Played& run) {
         run.never_match({"x", "y"});
       },
       "missed missed"},
      {"SkippedWhenPatienceRanOut", optional_beside("call: mkdir, path: x", "call: stat, path: x"),
       [](Played& run) {
         without_x(run);
         run.stall(Ground::kPatience);
       },
       "missed missed"},
      {"SkippedAndShownToWait", optional_beside("call: mkdir, path: x", "call: stat, path: x"),
       [](Played& run) {
         without_x(run);
         run.stall(Ground::kPatience, "it waits");
       },
       "pass prevented removed"},
      {"SkippedAndThenMatched", optional_beside("call: mkdir, path: x", "call: stat, path: x"),
       [](Played& run) { run.record.entries[0][0].fate = Fate::kSkipped; }, "missed missed"},

      {"NothingToForce", "", as_planned, "pass"},
      {"AFakeThatOnlyAnswers", "agents: {fake: [say: hello]}", as_planned, "pass"},
      {"PointsWithNoOrder", "points: {a: {call: mkdir}}", as_planned, "missed missed"},
      {"BugWithNothingToForce", kKnownBug, as_planned, "missed missed"},
      {"OpenBugWithNothingToForce", "bug: {open: true, shows: {stdout: bug}}",
       [](Played& run) { run.record.shows[0].holds = true; }, "missed missed"},
      {"ExpectedOrderWithNothingToForce", "expect: {order: forced}", as_planned, "missed missed"},
      {"BugThatAFakeCauses", kKnownBug + "agents: {fake: [exit: 1]}", as_planned, "pass forced"},
      {"InjectAlone", "points: {a: {call: read, inject: {short: 1}}}", as_planned, "pass forced"},
      {"InjectThatChangedNothing", "points: {a: {call: read, inject: {short: 1}}}",
       [](Played& run) { run.point("a").injected = false; }, "missed missed"},
      {"InjectInAPreventedOrder", "points: {a: {call: read, inject: {short: 1}}}\norder: [a]",
       [](Played& run) {
         run.point("a").injected = false;
         run.stall(Ground::kBlocked);
       },
       "pass prevented blocked"},
      {"FaultNeverFired", "agents: {fake: [stream_drop]}", [](Played& run) { run.record.faults[0].fired = false; },
       "missed missed"},
      {"FaultOutsideAPreventedOrder", kPair + "agents: {fake: [stream_drop]}",
       [](Played& run) {
         run.record.faults[0].fired = false;
         run.stall(Ground::kBlocked);
       },
       "missed missed"},
      {"AgentNeverCalled", "agents: {fake: [say: hello]}", [](Played& run) { run.record.uncalled = {"fake"}; },
       "missed missed"},
      {"ServiceDied", kPair, [](Played& run) { run.record.deaths = {"the service died"}; }, "fail forced"},
  };
}

class Judge : public ::testing::TestWithParam<JudgeRow> {};

INSTANTIATE_TEST_SUITE_P(Rows, Judge, ::testing::ValuesIn(judge_rows()),
                         [](const auto& row) { return row.param.name; });

TEST_P(Judge, GivesTheVerdict) {
  const ScenarioFile file = load_scenario("race.yaml", "run: x\n" + GetParam().scenario);
  ASSERT_EQ(file.errors, "");
  Played run(file.scenario);
  GetParam().spoil(run);
  const Verdict verdict = judge(file.scenario, run.record);
  Strings words = {result_name(verdict.result)};
  if (verdict.order) words.emplace_back(outcome_name(*verdict.order));
  if (verdict.ground) words.emplace_back(ground_name(*verdict.ground));
  EXPECT_EQ(join(words, " "), GetParam().verdict);
}

}  // namespace
}  // namespace miscue
