#include "runner/commands/gate/extension.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/scenario/write.h"

namespace miscue {
namespace {

bool only_looks(const Trace::Op& op) {
  using enum Family;
  return op.family == kOpen ? op.mode == OpenMode::kRead : is_among(op.family, {kStat, kRead, kList, kConnect, kClose});
}

}  // namespace

std::vector<Extension> Extension::all_in(const Task& task, const RunRecord& passed) {
  const Scenario& scenario = task.file.scenario;
  std::vector<Extension> all;
  for (size_t chain = 0; chain < scenario.order.size(); ++chain) add_holds(task, passed, chain, all);
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    if (passed.points[id].delays.count == 0) continue;
    all.push_back({task, passed, Kind::kDelay, id, "the delay of " + scenario.points[id].name});
    all.back().delay_ = scenario.points[id].inject->delay;
  }
  for (size_t id = 0; id < passed.faults.size(); ++id) {
    const Agent& agent = scenario.agents[passed.faults[id].agent];
    const Duration delay = agent.faults[passed.faults[id].fault].delay;
    if (!passed.faults[id].fired || delay == Duration::zero()) continue;
    all.push_back({task, passed, Kind::kOwnership, id, "the delayed ownership of " + agent.name});
    all.back().delay_ = delay;
  }
  return all;
}

void Extension::add_holds(const Task& task, const RunRecord& passed, size_t chain, std::vector<Extension>& all) {
  const std::vector<EntryRecord>& entries = passed.entries[chain];
  if (std::ranges::count(entries, Fate::kLate, &EntryRecord::fate) > 0) return;
  const Chain moments = chains_of(task.file.scenario.order)[chain];
  std::map<size_t, PointId> releases;
  for (size_t index = 0; index < moments.size(); ++index) {
    if (!moments[index]) continue;
    const PointId point = moments[index]->point;
    const size_t release = moments[index]->stage == Stage::kReturned ? index : entries_before_start(moments, point);
    if (release == 0 || (moments[release - 1] && moments[release - 1]->point == point)) continue;
    // There the program was already shown to be blocked, or to wait.
    if (entries[release - 1].fate == Fate::kSkipped && std::ranges::count(passed.stalls, chain, &Stall::chain) > 0)
      continue;
    // A thread that came late by itself was not held, and the order says nothing of how late it may be.
    const int64_t due_us = entries[release - 1].at_us;
    const auto covers = [due_us](Span hold) { return hold.from_us < due_us && due_us < hold.to_us; };
    if (std::ranges::any_of(passed.points[point].holds, covers)) releases.emplace(release, point);
  }
  const Spelling spelling(task.file.scenario);
  for (const auto& [release, point] : releases) {
    all.push_back({task, passed, Kind::kHold, point,
                   release < moments.size() ? "the hold before " + spelling.entry({chain, release})
                                            : "the hold after " + spelling.entry({chain, release - 1})});
    all.back().entry_ = {chain, release};
  }
}

int64_t Extension::times() const { return kind_ == Kind::kDelay ? passed_->points[id_].delays.count : 1; }

Duration Extension::enough() const {
  if (!repeats()) {
    const Duration own(std::max<int64_t>(passed_->exit_us - *start_in(*passed_, {}), 0));
    return std::max(2 * own, own + kUsualPatience);
  }
  // A sleep shows as a gap between two delays, or as two or three if other timers break it up. All the delays together
  // are kept within the scenario's time-out.
  const Delays& delays = passed_->points[id_].delays;
  const Duration gap(std::max(delays.longest_gap_us, passed_->exit_us - delays.last_end_us));
  return std::min(3 * gap, task_->file.scenario.timeout / delays.count);
}

EntryId Extension::moved(EntryId entry) const {
  if (kind_ == Kind::kHold && entry.chain == entry_.chain && entry.index >= entry_.index) ++entry.index;
  return entry;
}

void Extension::copy_proofs(RunRecord& run) const {
  for (const Stall& known : passed_->stalls) {
    const auto same = std::ranges::find(run.stalls, moved(known.entry()), &Stall::entry);
    if (same != run.stalls.end()) same->proof = known.proof;
  }
}

Holds Extension::holds(Duration more) const {
  Holds holds;
  for (size_t chain = 0; chain < passed_->entries.size(); ++chain) {
    for (EntryId entry{chain, 0}; entry.index < passed_->entries[chain].size(); ++entry.index) {
      const EntryRecord& was = passed_->entries[chain][entry.index];
      if (!patience_for(task_->file.scenario, entry)) continue;
      // What came in its turn must do so again, and what the program waited for is given up on as soon as before.
      const Duration waited(was.wait ? was.at_us - was.wait->from_us : 0);
      const bool stalled = was.wait && std::ranges::count(passed_->stalls, entry, &Stall::entry) > 0;
      holds[moved(entry)] = stalled ? Duration(was.wait->hold_us) : kLongPatience + 2 * waited + more * times();
    }
  }
  return holds;
}

Task Extension::apply(Duration more) const {
  Task task = *task_;
  Scenario& scenario = task.file.scenario;
  const auto within_limit = [](Duration duration) { return std::min<Duration>(duration, kLongestWait); };
  if (kind_ == Kind::kHold) {
    std::vector<Entry>& list = scenario.order[entry_.chain];
    list.insert(list.begin() + static_cast<ptrdiff_t>(entry_.index), action::Sleep{more});
  } else if (kind_ == Kind::kDelay) {
    scenario.points[id_].inject->delay = within_limit(delay_ + more);
  } else {
    const FaultRecord& fault = passed_->faults[id_];
    scenario.agents[fault.agent].set_delay(fault.fault, within_limit(delay_ + more));
  }
  // A longer delay may come more often, as when it is in a loop that waits.
  scenario.timeout = within_limit(scenario.timeout + 2 * more * times());
  task.holds = holds(more);
  return task;
}

const FaultRecord* Extension::fault_in(const RunRecord& run) const {
  const FaultRecord& wanted = passed_->faults[id_];
  const auto found = std::ranges::find_if(run.faults, [&wanted](const FaultRecord& one) {
    return one.fired && one.agent == wanted.agent && one.fault == wanted.fault;
  });
  return found == run.faults.end() ? nullptr : &*found;
}

std::optional<int64_t> Extension::start_in(const RunRecord& run, Duration more) const {
  if (!run.error.empty()) return std::nullopt;
  if (kind_ == Kind::kHold) {
    const EntryRecord& before = run.entries[entry_.chain][entry_.index - 1];
    return before.fate == Fate::kInTurn || before.fate == Fate::kSkipped ? std::optional(before.at_us) : std::nullopt;
  }
  if (kind_ == Kind::kDelay) {
    const Delays& delays = run.points[id_].delays;
    return delays.count > 0 ? std::optional(delays.first_end_us - more.count()) : std::nullopt;
  }
  const FaultRecord* fault = fault_in(run);
  return fault != nullptr ? std::optional(fault->at_us + delay_.count()) : std::nullopt;
}

std::optional<int64_t> Extension::next_step_in(const RunRecord& run, Duration more) const {
  const int64_t release_us = *start_in(run, more) + more.count();
  const Actor actor = kind_ == Kind::kOwnership ? Actor{fault_in(run)->pid} : run.points[id_].operation.actor;
  const auto thing_of = [](const Trace::Op& op) {
    return op.port > 0 ? -int64_t{op.port} : int64_t{op.second_path != 0 ? op.second_path : op.path};
  };
  std::set<int64_t> changed;
  for (const Trace::Op& op : run.trace.ops) {
    if (op.actor.id() == actor.id() && op.done_us() >= release_us && !only_looks(op)) changed.insert(thing_of(op));
  }
  changed.erase(0);
  for (const Trace::Op& op : run.trace.ops) {
    if (op.actor.id() != actor.id() && op.began_us >= release_us && changed.contains(thing_of(op))) return op.began_us;
  }
  return std::nullopt;
}

}  // namespace miscue
