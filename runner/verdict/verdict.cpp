#include "runner/verdict/verdict.h"

#include <algorithm>
#include <array>
#include <utility>

namespace miscue {
namespace {

bool any_entry(const RunRecord& record, std::initializer_list<Fate> fates) {
  return std::ranges::any_of(record.entries, [&](const std::vector<EntryRecord>& list) {
    return std::ranges::any_of(list,
                               [&](const EntryRecord& entry) { return std::ranges::count(fates, entry.fate) > 0; });
  });
}

bool proves_nothing(const Scenario& scenario, const RunRecord& record) {
  for (size_t id = 0; id < scenario.points.size(); ++id) {
    const Point& point = scenario.points[id];
    const PointRecord& seen = record.points[id];
    if (!point.optional && (!seen.matched || (point.inject && !seen.injected))) return true;
  }
  // A set of optional points that all fail to match is more likely misspelt than fixed.
  const bool none_matched = !record.points.empty() && std::ranges::none_of(record.points, &PointRecord::matched);
  return none_matched || !std::ranges::all_of(record.faults, &FaultRecord::fired) ||
         any_entry(record, {Fate::kPending, Fate::kLost});
}

OrderOutcome judge_order(const Scenario& scenario, const RunRecord& record) {
  if (proves_nothing(scenario, record)) return OrderOutcome::kMissed;
  return record.stalls.empty() && !any_entry(record, {Fate::kLate, Fate::kSkipped}) ? OrderOutcome::kForced
                                                                                    : OrderOutcome::kPrevented;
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

Ground ground_of(const Scenario& scenario, const RunRecord& record, const Stall& stall) {
  const auto* moment = std::get_if<Moment>(&scenario.order[stall.chain][stall.index].what);
  const bool skipped = record.entries[stall.chain][stall.index].fate == Fate::kSkipped;
  return moment != nullptr && skipped && !record.points[moment->point].matched ? Ground::kRemoved : stall.ground;
}

Verdict judge(const Scenario& scenario, const RunRecord& record) {
  Verdict verdict;
  if (!record.error.empty()) return verdict;
  if (!record.unforced) verdict.order = judge_order(scenario, record);
  if (verdict.order == OrderOutcome::kPrevented) verdict.ground = weakest_ground(scenario, record);

  verdict.ran_out_of_patience = std::ranges::count(record.stalls, Ground::kPatience, &Stall::ground) > 0;

  verdict.expect = grade(scenario.expect, record, verdict.order, record.expect);
  if (scenario.bug) verdict.shows = grade(scenario.bug->shows, record, verdict.order, record.shows);
  verdict.bug_shows = !verdict.shows.empty() && std::ranges::all_of(verdict.shows, &Grade::holds);
  const bool fails = record.timed_out || !record.agent_errors.empty() || verdict.bug_shows ||
                     !std::ranges::all_of(verdict.expect, &Grade::holds);
  const bool missed = verdict.order == OrderOutcome::kMissed;

  if (scenario.bug && scenario.bug->open && verdict.order) {
    const bool reproduced = verdict.order == OrderOutcome::kForced && verdict.bug_shows;
    verdict.result = reproduced ? Result::kPass : missed ? Result::kMissed : Result::kFail;
  } else {
    verdict.result = fails ? Result::kFail : missed ? Result::kMissed : Result::kPass;
  }
  return verdict;
}

}  // namespace miscue
