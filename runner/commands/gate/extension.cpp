#include "runner/commands/gate/extension.h"

#include <algorithm>
#include <set>

#include "fixture/base/units.h"

namespace miscue {
namespace {

Node& part_of(Node& map, std::string_view key) {
  return map.items[std::ranges::find(map.keys, key, &Node::text) - map.keys.begin()];
}

void set_time(Node& map, const std::string& key, Duration duration) {
  map.take(key);
  map.add(key, Node::scalar(in_milliseconds(std::min<Duration>(duration, kLongestWait))));
}

/// The value of the `delayed_ownership` at this place, if it has a `delay`.
template <typename Tree>
Tree* find_ownership(Tree& node, Place place) {
  for (size_t i = 0; i < node.items.size(); ++i) {
    const bool is_it = i < node.keys.size() && node.keys[i].text == "delayed_ownership" && node.keys[i].place == place;
    if (is_it && node.items[i].find("delay") != nullptr) return &node.items[i];
    if (Tree* found = find_ownership(node.items[i], place)) return found;
  }
  return nullptr;
}

void insert_sleep(Node& order, EntryId entry, Duration length) {
  if (order.kind != Node::Kind::kList) order = {.kind = Node::Kind::kList, .items = {order}};
  std::vector<Node>& list =
      order.items.front().kind == Node::Kind::kList ? order.items[entry.chain].items : order.items;
  list.insert(list.begin() + static_cast<ptrdiff_t>(entry.index),
              Node::map("sleep", Node::scalar(in_milliseconds(length))));
}

bool only_looks(const Trace::Op& op) {
  using enum Family;
  return op.family == kOpen ? op.mode == OpenMode::kRead
                            : std::ranges::count(std::array{kStat, kRead, kList, kConnect, kClose}, op.family) > 0;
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
    const Node* ownership = find_ownership(task.request.scenario, agent.faults[passed.faults[id].fault].place);
    const Duration delay = ownership != nullptr ? *parse_duration(ownership->find("delay")->text) : Duration();
    if (!passed.faults[id].fired || delay == Duration::zero()) continue;
    all.push_back({task, passed, Kind::kOwnership, id, "the delayed ownership of " + agent.name});
    all.back().delay_ = delay;
  }
  return all;
}

void Extension::add_holds(const Task& task, const RunRecord& passed, size_t chain, std::vector<Extension>& all) {
  const std::vector<Entry>& list = task.file.scenario.order[chain];
  const std::vector<EntryRecord>& entries = passed.entries[chain];
  if (std::ranges::count(entries, Fate::kLate, &EntryRecord::fate) > 0) return;
  const Chain spec = chains_of(task.file.scenario.order)[chain];
  std::map<size_t, PointId> releases;
  for (size_t index = 0; index < spec.size(); ++index) {
    if (!spec[index]) continue;
    const PointId point = spec[index]->point;
    const size_t release = spec[index]->stage == Stage::kReturned ? index : entries_before_start(spec, point);
    if (release == 0 || (spec[release - 1] && spec[release - 1]->point == point)) continue;
    // There the program was already shown to be blocked, or to wait.
    if (entries[release - 1].fate == Fate::kSkipped && std::ranges::count(passed.stalls, chain, &Stall::chain) > 0)
      continue;
    // A thread that came late by itself was not held, and the order says nothing of how late it may be.
    const int64_t due_us = entries[release - 1].at_us;
    const auto covers = [due_us](Span hold) { return hold.from_us < due_us && due_us < hold.to_us; };
    if (std::ranges::any_of(passed.points[point].holds, covers)) releases.emplace(release, point);
  }
  for (const auto& [release, point] : releases) {
    all.push_back(
        {task, passed, Kind::kHold, point,
         release < list.size() ? "the hold before " + list[release].text : "the hold after " + list.back().text});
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
  Node& tree = task.request.scenario;
  const Scenario& scenario = task_->file.scenario;
  if (kind_ == Kind::kHold) {
    insert_sleep(part_of(tree, "order"), entry_, more);
  } else if (kind_ == Kind::kDelay) {
    set_time(part_of(part_of(part_of(tree, "points"), scenario.points[id_].name), "inject"), "delay", delay_ + more);
  } else {
    const FaultRecord& fault = passed_->faults[id_];
    set_time(*find_ownership(tree, scenario.agents[fault.agent].faults[fault.fault].place), "delay", delay_ + more);
  }
  // A longer delay may come more often, as when it is in a loop that waits.
  set_time(tree, "timeout", scenario.timeout + 2 * more * times());
  task.request.holds = holds(more);
  reparse(task);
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
  const pid_t thread = kind_ == Kind::kOwnership ? fault_in(run)->pid : run.points[id_].thread;
  const auto thing_of = [](const Trace::Op& op) {
    return op.port > 0 ? -int64_t{op.port} : int64_t{op.second_path != 0 ? op.second_path : op.path};
  };
  std::set<int64_t> changed;
  for (const Trace::Op& op : run.trace.ops) {
    if (op.thread == thread && op.done_us() >= release_us && !only_looks(op)) changed.insert(thing_of(op));
  }
  changed.erase(0);
  for (const Trace::Op& op : run.trace.ops) {
    if (op.thread != thread && op.began_us >= release_us && changed.contains(thing_of(op))) return op.began_us;
  }
  return std::nullopt;
}

}  // namespace miscue
