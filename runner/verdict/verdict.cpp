#include "runner/verdict/verdict.h"

#include <algorithm>
#include <utility>

namespace miscue {
namespace {

std::optional<OrderOutcome> judge_order(const Scenario& scenario, const RunRecord& record, const Doubts& doubts) {
  if (!doubts.empty()) return OrderOutcome::kMissed;
  if (!forces_anything(scenario, record)) return std::nullopt;
  const auto came_in_turn = [](const std::vector<EntryRecord>& list) {
    return std::ranges::all_of(list, [](const EntryRecord& entry) { return entry.fate == Fate::kInTurn; });
  };
  const bool is_forced = record.stalls.empty() && std::ranges::all_of(record.entries, came_in_turn);
  return is_forced ? OrderOutcome::kForced : OrderOutcome::kPrevented;
}

bool lacks_points(const Scenario& scenario, const RunRecord& record) {
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    if (!record.points[id].matched && scenario.orders(id)) return true;
  }
  return false;
}

/// An optional entry that came after all was not removed, only late.
Ground ground_of(const Scenario& scenario, const RunRecord& record, const Stall& stall) {
  const auto* moment = std::get_if<Moment>(&scenario.order[stall.chain][stall.index]);
  const bool skipped = record.entries[stall.chain][stall.index].fate == Fate::kSkipped;
  return moment != nullptr && skipped && !record.points[moment->point].matched ? Ground::kRemoved : stall.ground;
}

Ground weakest_ground(const Scenario& scenario, const RunRecord& record) {
  Ground weakest = Ground::kRemoved;
  for (const Stall& stall : record.stalls) {
    const Ground ground = ground_of(scenario, record, stall);
    if (ground == Ground::kPatience || weakest == Ground::kRemoved) weakest = ground;
  }
  return weakest;
}

std::vector<Grade> grade(const Checks& checks, const RunRecord& record, std::optional<OrderOutcome> order,
                         const std::vector<Grade>& by_keeper) {
  std::vector<Grade> grades;
  // A program that we had to kill has no status of its own.
  if (checks.exit && !(record.timed_out ? checks.timed_out == true : record.ended_early)) {
    const std::optional<int> status = checks.exit->status;
    grades.push_back({"exit: " + (status ? std::to_string(*status) : "nonzero"),
                      !record.timed_out && (status ? record.exit == *status : record.exit != 0),
                      record.timed_out ? "it did not exit" : cat("it exited ", record.exit)});
  }
  if (checks.timed_out) {
    grades.push_back({cat("timed_out: ", *checks.timed_out ? "true" : "false"), record.timed_out == *checks.timed_out,
                      record.timed_out ? "it timed out" : "it ended in time"});
  }
  if (checks.leaks) {
    grades.push_back({cat("leaks: ", *checks.leaks), std::cmp_equal(record.leaks.size(), *checks.leaks),
                      counted(record.leaks.size(), "process") + " left behind"});
  }
  // A missed order is neither, and stays a miss: nothing was proved either way.
  if (checks.forced && order && order != OrderOutcome::kMissed) {
    const OrderOutcome wanted = *checks.forced ? OrderOutcome::kForced : OrderOutcome::kPrevented;
    grades.push_back({cat("order: ", outcome_name(wanted)), order == wanted, cat("it was ", outcome_name(*order))});
  }
  grades.insert(grades.end(), by_keeper.begin(), by_keeper.end());
  return grades;
}

}  // namespace

int exit_status(Result result) { return std::array{0, 3, 1, 2}[static_cast<size_t>(result)]; }

const char* result_name(Result result) {
  return std::array{"pass", "missed", "fail", "error"}[static_cast<size_t>(result)];
}

const char* outcome_name(OrderOutcome outcome) {
  return std::array{"forced", "prevented", "missed"}[static_cast<size_t>(outcome)];
}

const char* ground_name(Ground ground) {
  return std::array{"blocked", "patience", "removed"}[static_cast<size_t>(ground)];
}

Verdict judge(const Scenario& scenario, const RunRecord& record) {
  Verdict verdict;
  if (!record.error.empty()) return verdict;
  if (!record.unforced) {
    verdict.doubts = doubts_about(scenario, record);
    verdict.order = judge_order(scenario, record, verdict.doubts);
  }
  if (verdict.order == OrderOutcome::kPrevented) verdict.ground = weakest_ground(scenario, record);

  verdict.expect = grade(scenario.expect, record, verdict.order, record.expect);
  if (scenario.bug) verdict.shows = grade(scenario.bug->shows, record, verdict.order, record.shows);
  verdict.bug_shows = !verdict.shows.empty() && std::ranges::all_of(verdict.shows, &Grade::holds);
  const bool breaks_down = record.timed_out || !record.agent_errors.empty() || !record.deaths.empty();
  verdict.fails = breaks_down || verdict.bug_shows || !std::ranges::all_of(verdict.expect, &Grade::holds);
  const auto tells = [](const Grade& grade) { return !grade.holds && !grade.wants_absence; };
  verdict.is_told_by_expect =
      breaks_down || std::ranges::any_of(grade(scenario.expect, record, {}, record.expect), tells);
  verdict.lacks_points = !record.unforced && lacks_points(scenario, record);
  const bool missed = verdict.order == OrderOutcome::kMissed;

  if (scenario.bug && scenario.bug->open && verdict.order) {
    const bool reproduced = verdict.order == OrderOutcome::kForced && verdict.bug_shows;
    verdict.result = reproduced ? Result::kPass : missed ? Result::kMissed : Result::kFail;
  } else {
    verdict.result = verdict.fails ? Result::kFail : missed ? Result::kMissed : Result::kPass;
  }
  return verdict;
}

}  // namespace miscue
