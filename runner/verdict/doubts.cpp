#include "runner/verdict/doubts.h"

#include <algorithm>

namespace miscue {
namespace {

/// Whether the runner gave up on a list that names the point, so that its operation did not run as it was meant to.
bool was_prevented(const Scenario& scenario, const RunRecord& record, const std::string& point) {
  return std::ranges::any_of(record.stalls, [&](const Stall& stall) {
    return std::ranges::any_of(scenario.order[stall.chain], [&](const Entry& entry) {
      const auto* moment = std::get_if<Moment>(&entry);
      return moment != nullptr && scenario.points[moment->point].name == point;
    });
  });
}

void doubt_points(const Scenario& scenario, const RunRecord& record, Doubts& doubts) {
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    const Point& point = scenario.points[id];
    const PointRecord& seen = record.points[id];
    if (point.optional) continue;
    if (!seen.matched) {
      doubts.insert(Doubt::kUnmatched);
    } else if (point.inject && !seen.injected && !was_prevented(scenario, record, point.name)) {
      doubts.insert(Doubt::kIdleFault);
    }
  }
  if (!doubts.contains(Doubt::kUnmatched) && !still_fits(scenario, record)) doubts.insert(Doubt::kOnlyHelpers);
}

void doubt_entries(const Scenario& scenario, const RunRecord& record, Doubts& doubts) {
  for (size_t chain = 0; chain < record.entries.size(); ++chain) {
    for (size_t index = 0; index < record.entries[chain].size(); ++index) {
      const Fate fate = record.entries[chain][index].fate;
      if (fate == Fate::kPending || fate == Fate::kLost) doubts.insert(Doubt::kUnfinished);
      if (fate != Fate::kSkipped) continue;
      const PointId point = std::get<Moment>(scenario.order[chain][index]).point;
      if (record.points[point].matched && !was_prevented(scenario, record, scenario.points[point].name))
        doubts.insert(Doubt::kOtherOperation);
    }
  }
}

}  // namespace

bool is_unproved(const Stall& stall) { return stall.ground == Ground::kPatience && stall.proof.empty(); }

bool is_stale(const Doubts& doubts) {
  return (doubts.contains(Doubt::kUnmatched) || doubts.contains(Doubt::kOnlyHelpers)) &&
         !doubts.contains(Doubt::kUncalledAgent);
}

bool forces_anything(const Scenario& scenario, const RunRecord& record) {
  const auto has_fired = [&](const Point& point) {
    return point.inject && record.points[&point - scenario.points.data()].injected;
  };
  // A fake that exits early or floods a pipe brings a bug about with no fault that could be seen to fire.
  const bool fake_is_cause =
      scenario.points.empty() && !record.calls.empty() && (scenario.bug || scenario.expect.forced);
  return !scenario.order.empty() || std::ranges::any_of(scenario.points, has_fired) ||
         std::ranges::any_of(record.faults, &FaultRecord::fired) || fake_is_cause;
}

Doubts doubts_about(const Scenario& scenario, const RunRecord& record) {
  Doubts doubts;
  doubt_points(scenario, record, doubts);
  doubt_entries(scenario, record, doubts);
  for (const FaultRecord& fault : record.faults) {
    if (!fault.fired && !was_prevented(scenario, record, scenario.agents[fault.agent].faults[fault.fault].name))
      doubts.insert(Doubt::kIdleFault);
  }
  if (!record.uncalled.empty()) doubts.insert(Doubt::kUncalledAgent);
  const bool takes_authors_word = record.is_fixture && scenario.expect.forced == false;
  if (!takes_authors_word && std::ranges::any_of(record.stalls, is_unproved)) doubts.insert(Doubt::kOnlyPatience);
  const bool claims_to_force = !scenario.points.empty() || scenario.bug || scenario.expect.forced;
  if (doubts.empty() && claims_to_force && !forces_anything(scenario, record)) doubts.insert(Doubt::kNothingForced);
  return doubts;
}

}  // namespace miscue
