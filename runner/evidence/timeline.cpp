#include "runner/evidence/timeline.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/model/phrases.h"
#include "runner/verdict/patience.h"

namespace miscue {
namespace {

/// Shorter holds than this are the tracer's own work.
constexpr int64_t kNoticeableHoldUs = 1000;

/// As much of the actor as gets a lane of its own. In system calls, threads of one name are a pool.
std::tuple<pid_t, pid_t, uint32_t> told_apart(const OperationRecord& seen) {
  const Actor& actor = seen.actor;
  return {actor.pid, seen.is_in_code() && actor.task == 0 && actor.thread != actor.pid ? actor.thread : 0, actor.task};
}

class TimelineBuilder {
 public:
  TimelineBuilder(const ScenarioFile& file, const Spelling& spelling, const RunRecord& record)
      : file_(file), scenario_(file.scenario), spelling_(spelling), record_(record), phrases_(record) {
    for (const PointRecord& point : record.points) {
      const OperationRecord& seen = point.operation;
      if (point.matched) actors_[phrases_.process(seen.process, seen.thread)].insert(told_apart(seen));
    }
  }

  Timeline build() && {
    for (const Stall& stall : record_.stalls) add_stall(stall);
    for (size_t chain = 0; chain < record_.entries.size(); ++chain) {
      for (size_t index = 0; index < record_.entries[chain].size(); ++index) {
        add_entry({chain, index}, record_.entries[chain][index]);
      }
    }
    for (PointId id = 0; id < record_.points.size(); ++id) {
      if (!told_.contains(id)) add_unordered(id);
    }
    for (const FaultRecord& fault : record_.faults) add_fault(fault);
    std::ranges::stable_sort(timeline_.steps, {}, [](const Step& step) { return step.at_us.value_or(INT64_MAX); });
    return std::move(timeline_);
  }

 private:
  size_t lane_named(const std::string& name) {
    std::vector<Lane>& lanes = timeline_.lanes;
    const size_t lane = std::ranges::find(lanes, name, &Lane::name) - lanes.begin();
    if (lane == lanes.size()) lanes.push_back({name});
    return lane;
  }

  void add_stall(const Stall& stall) {
    const std::string entry = printable(spelling_.entry(stall.entry()));
    const bool skipped = record_.entries[stall.chain][stall.index].fate == Fate::kSkipped;
    std::string why = cat("every thread was blocked, so ", entry, " could not happen");
    if (stall.ground != Ground::kBlocked) {
      const Duration hold(record_.entries[stall.chain][stall.index].wait->hold_us);
      const bool is_usual = hold == patience_for(scenario_, stall.entry(), record_.is_fixture);
      why = cat(entry, " did not happen within ", is_usual ? "the patience" : "a hold", " of ", format_duration(hold));
    }
    timeline_.steps.push_back({.kind = Step::Kind::kStall,
                               .mark = "--",
                               .at_us = stall.at_us,
                               .what = why + (skipped ? "; skipped" : "; holds lifted"),
                               .notes = list_waiters(record_, stall.waiters)});
  }

  void add_entry(EntryId id, const EntryRecord& what) {
    constexpr std::array kMarks = {"...", "ok", "late", "skip", "lost"};
    // An entry may be a whole shell line, and its column is as wide as the longest.
    constexpr size_t kLongestEntry = 60;
    Step step{.mark = kMarks[static_cast<size_t>(what.fate)],
              .entry = printable(shorten(spelling_.entry(id), kLongestEntry))};
    if (what.fate != Fate::kPending) step.at_us = what.at_us;
    if (const auto* moment = std::get_if<Moment>(&scenario_.order[id.chain][id.index])) {
      describe_point(moment->point, moment->stage, step);
    } else if (what.fate == Fate::kPending && what.detail.empty()) {
      step.entry += "  its turn never came";
    }
    step.notes += indented(phrases_.text(what.detail), "");
    timeline_.steps.push_back(std::move(step));
  }

  void add_unordered(PointId id) {
    const Point& point = scenario_.points[id];
    const PointRecord& seen = record_.points[id];
    Step step{.mark = seen.matched ? "ok" : point.optional ? "skip" : "...", .entry = printable(point.name)};
    if (seen.matched) step.at_us = seen.at_us;
    describe_point(id, Stage::kDone, step);
    timeline_.steps.push_back(std::move(step));
  }

  void add_fault(const FaultRecord& one) {
    const Agent& agent = scenario_.agents[one.agent];
    const Fault& fault = agent.faults[one.fault];
    // A hold that is a point is among the entries already.
    const bool is_told = std::ranges::count(scenario_.points, fault.name, &Point::name) > 0;
    if (one.fired ? is_told : record_.unforced) return;
    Step step{.kind = Step::Kind::kFault, .mark = one.fired ? "ok" : "..."};
    step.what = printable(cat(fault.key, fault.name.empty() ? "" : " ", fault.name, " in ", agent.name, " (",
                              file_.path, ":", fault.place.line, one.fired ? ") fired" : ") never fired: ", one.why));
    if (one.fired) {
      const auto its = std::ranges::find_if(record_.points, [&one](const PointRecord& point) {
        return point.matched && point.operation.actor.pid == one.pid;
      });
      step.lane = lane_named(its != record_.points.end() ? actor_of(its->operation) : printable(agent.name));
      step.at_us = one.at_us;
    }
    timeline_.steps.push_back(std::move(step));
  }

  void describe_point(PointId id, Stage stage, Step& step) {
    const Point& point = scenario_.points[id];
    const PointRecord& seen = record_.points[id];
    const bool is_first = told_.insert(id).second;
    if (!seen.matched) {
      step.what = is_first ? "never matched " + printable(spelling_.selector(point)) : "never matched";
      if (is_first) step.notes = why_not(point, seen);
      return;
    }
    OperationRecord operation = seen.operation;
    if (stage < Stage::kDone) operation.result.clear();
    step.lane = lane_named(actor_of(operation));
    step.what = phrases_.operation(operation);
    if (!is_first) return;
    int64_t held_us = 0;
    for (const Span& hold : seen.holds) {
      held_us += hold.to_us - hold.from_us;
      timeline_.lanes[*step.lane].holds.push_back(hold);
    }
    if (held_us >= kNoticeableHoldUs) step.what += cat("  (held ", format_duration(Duration(held_us)), ")");
    if (point.inject && !seen.injected) {
      step.mark = "...";
      const auto* fault = point.fault_of<SyscallSelector>();
      step.notes = fault != nullptr && fault->most_bytes && !operation.result.empty()
                       ? "\"short\" cut nothing: the call asked for no more than that\n"
                       : cat("its \"inject\" never took effect", seen.detail.empty() ? "" : ": ", seen.detail, "\n");
    }
  }

  /// With its id, if another point took an actor that looks the same.
  [[nodiscard]] std::string actor_of(const OperationRecord& operation) const {
    std::string name = phrases_.process(operation.process, operation.thread);
    const auto [pid, thread, task] = told_apart(operation);
    if (actors_.at(name).size() == 1) return name;
    return cat(name, " (pid ", pid, thread != 0 ? cat(", thread ", thread) : "", task != 0 ? cat(", task ", task) : "",
               ")");
  }

  [[nodiscard]] std::string why_not(const Point& point, const PointRecord& seen) const {
    std::string text = indented(phrases_.text(seen.detail), "");
    if (seen.fitting > 0) text += cat(counted(seen.fitting, "operation"), " fitted, and nth is ", point.nth, "\n");
    if (point.result() && !seen.operation.result.empty()) {
      text += cat("the last that fitted had another result: ", seen.operation.result, "\n");
    }
    for (const Relation& relation : kRelations) {
      const std::optional<PointId>& other = point.*relation.relative;
      if (other && !record_.points[*other].matched) text += cat("it depends on ", scenario_.points[*other].name, "\n");
    }
    std::vector<Strings> closest;
    for (const OperationRecord& near : seen.closest) {
      closest.push_back(
          {closest.empty() ? "closest:" : "", phrases_.process(near.process, near.thread), phrases_.operation(near)});
    }
    if (closest.empty() && point.as<SyscallSelector>() != nullptr && seen.detail.empty())
      closest.push_back({"nothing like it was seen; \"miscue trace\" lists every operation"});
    return text + table(closest, "");
  }

  const ScenarioFile& file_;
  const Scenario& scenario_;
  const Spelling& spelling_;
  const RunRecord& record_;
  Phrases phrases_;
  Timeline timeline_;
  std::set<PointId> told_;
  /// The actors that points took, by how they are shown.
  std::map<std::string, std::set<std::tuple<pid_t, pid_t, uint32_t>>> actors_;
};

}  // namespace

Timeline timeline_of(const ScenarioFile& file, const Spelling& spelling, const RunRecord& record) {
  return TimelineBuilder(file, spelling, record).build();
}

std::string list_waiters(const RunRecord& record, const std::vector<Waiter>& waiters) {
  // A program with many processes must not bury the timeline.
  constexpr size_t kMostRows = 12;
  const Phrases phrases(record);
  // A runtime's pool of idle threads is one line.
  std::vector<std::pair<Strings, size_t>> kinds;
  for (const Waiter& waiter : waiters) {
    const Strings kind = {phrases.process(waiter.process) + (waiter.thread.empty() ? "" : " [threads]"),
                          printable(phrases.text(waiter.waits_in))};
    const auto known = std::ranges::find(kinds, kind, &std::pair<Strings, size_t>::first);
    ++(known == kinds.end() ? kinds.emplace_back(kind, 0) : *known).second;
  }
  std::vector<Strings> rows;
  for (const auto& [kind, count] : kinds) {
    if (rows.size() < kMostRows) rows.push_back({kind[0], count > 1 ? cat(kind[1], " (", count, ")") : kind[1]});
  }
  if (kinds.size() > kMostRows) rows.push_back({cat("and ", kinds.size() - kMostRows, " more")});
  return table(rows, "  ");
}

}  // namespace miscue
