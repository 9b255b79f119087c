#include "runner/director/director.h"

#include <algorithm>

namespace miscue {
namespace {

using namespace std::chrono_literals;

std::vector<bool> optional_points(const Scenario& scenario) {
  std::vector<bool> optional;
  for (const Point& point : scenario.points) optional.push_back(point.optional);
  return optional;
}

}  // namespace

Director::Director(Stage& stage, Clock::time_point start)
    : stage_(stage),
      scenario_(stage.scenario),
      start_(start),
      order_(chains_of(scenario_.order), optional_points(scenario_)),
      stall_watch_(scenario_.order.size(), scenario_.patience),
      block_checks_(50us, 2ms),
      points_(scenario_.points.size()) {
  for (const std::vector<Entry>& list : scenario_.order) entries_.emplace_back(list.size());
}

int64_t Director::now() const { return std::chrono::duration_cast<Duration>(Clock::now() - start_).count(); }

Director::Passage* Director::find(const Arrival& arrival) {
  const auto found =
      std::ranges::find(passages_, &arrival, [](const Passage& passage) { return passage.arrival.get(); });
  return found == passages_.end() ? nullptr : &*found;
}

Director::Passage* Director::find_ordered(PointId point) {
  const auto found =
      std::ranges::find_if(passages_, [point](const Passage& p) { return p.ordered && p.arrival->point == point; });
  return found == passages_.end() ? nullptr : &*found;
}

void Director::begin() { carry_out(order_.begin()); }

void Director::arrive(const std::shared_ptr<Arrival>& arrival) {
  const PointId point = arrival->point;
  Passage& passage = passages_.emplace_back(Passage{arrival, order_.names(point) && !concluded_});
  passage.since = Clock::now();
  if (!points_[point].matched) {
    points_[point].operation = arrival->sighting;
    points_[point].at_us = now();
  }
  // A point that asks for a result has not matched until it gets it.
  points_[point].matched = points_[point].matched || !scenario_.points[point].result;
  times_[{point, Phase::kReached}] = now();
  if (!passage.ordered) return start(passage);
  carry_out(order_.arrive(point));
}

void Director::done(const Arrival& arrival, bool counts) {
  Passage* passage = find(arrival);
  if (passage == nullptr) return;
  passage->state = Passage::State::kDone;
  PointRecord& record = points_[arrival.point];
  if (!record.matched || record.operation.result.empty()) record.operation = arrival.sighting;
  record.matched = record.matched || counts;
  if (!passage->ordered) return;
  if (!counts) {
    passage->ordered = false;
    return order_.rearm(arrival.point);
  }
  times_.try_emplace({arrival.point, Phase::kBlocked}, now());
  times_[{arrival.point, Phase::kDone}] = now();
  carry_out(order_.finish(arrival.point));
}

void Director::leave(const Arrival& arrival) {
  Passage* passage = find(arrival);
  if (passage == nullptr) return;
  passage->state = Passage::State::kHeldOnReturn;
  passage->since = Clock::now();
  if (!passage->ordered) return resume(*passage);
  carry_out(order_.leave(arrival.point));
}

void Director::lose(const Arrival& arrival) {
  const Passage* passage = find(arrival);
  if (passage == nullptr) return;
  const PointId point = arrival.point;
  const bool ordered = passage->ordered;
  end_hold(*passage);
  passages_.remove_if([passage](const Passage& other) { return &other == passage; });
  if (ordered && !concluded_) carry_out(order_.die(point));
}

void Director::carry_out(const Moves& moves) {
  note_fates();
  stall_watch_.note_progress();
  // A move may lead to more, which wait until the earlier ones have been made.
  const bool is_nested = !moves_.empty();
  moves_.insert(moves_.end(), moves.begin(), moves.end());
  for (; !is_nested && !moves_.empty(); moves_.pop_front()) make(moves_.front());
}

void Director::make(Move move) {
  if (move.kind == Move::Kind::kAct) {
    if (concluded_) return;
    const Action::View view{[this](PointId point) {
                              return points_[point].matched ? std::optional(points_[point].operation.pid)
                                                            : std::nullopt;
                            },
                            [this] {
                              std::vector<pid_t> held;
                              for (const Passage& passage : passages_) {
                                if (passage.is_held()) held.push_back(passage.arrival->sighting.pid);
                              }
                              return held;
                            }};
    actions_[move.id] = Action::begin(scenario_.order[move.id][order_.cursor(move.id)], stage_, view);
  } else if (Passage* passage = find_ordered(move.id)) {
    move.kind == Move::Kind::kStart ? start(*passage) : resume(*passage);
  }
}

void Director::end_hold(const Passage& passage) {
  if (!passage.is_held() || !passage.ordered) return;
  const int64_t since = std::chrono::duration_cast<Duration>(passage.since - start_).count();
  points_[passage.arrival->point].holds.push_back({since, now()});
}

void Director::start(Passage& passage) {
  end_hold(passage);
  const PointId point = passage.arrival->point;
  const Inject inject = concluded_ ? Inject() : scenario_.points[point].inject.value_or(Inject());
  if (inject.delay > Duration::zero() && passage.state != Passage::State::kDelayed) {
    passage.state = Passage::State::kDelayed;
    passage.since = Clock::now() + inject.delay;
    // A delay alone has had its effect even if the thread does not outlive it.
    points_[point].injected = points_[point].injected || inject.only_delays();
    return;
  }
  passage.state = Passage::State::kRunning;
  points_[point].injected = passage.arrival->start(inject) || points_[point].injected;
  block_checks_.reset();
}

void Director::resume(Passage& passage) {
  end_hold(passage);
  const Passage over = passage;
  passages_.remove_if([&passage](const Passage& other) { return &other == &passage; });
  const PointId point = over.arrival->point;
  const bool is_alive = over.arrival->resume();
  if (!over.ordered) return;
  times_[{point, Phase::kReturned}] = now();
  carry_out(is_alive ? order_.returned(point) : order_.die(point));
}

void Director::note_fates() {
  for (size_t chain = 0; chain < entries_.size() && !concluded_; ++chain) {
    for (size_t index = 0; index < entries_[chain].size(); ++index) {
      EntryRecord& entry = entries_[chain][index];
      const Fate fate = order_.fate({chain, index});
      if (std::exchange(entry.fate, fate) == fate) continue;
      // Once a list is lifted, its cursor may come to an entry long after that happened.
      const auto* moment = std::get_if<Moment>(&scenario_.order[chain][index].what);
      entry.at_us = fate == Fate::kLate && moment != nullptr ? times_[{moment->point, moment->phase}] : now();
      if (fate != Fate::kLost || moment == nullptr) continue;
      const char* loss =
          scenario_.points[moment->point].traffic ? "its connection ended first" : "its thread died first";
      entry.detail = find_ordered(moment->point) == nullptr ? loss : "its thread was let go early, to take a signal";
    }
  }
}

void Director::turn(Poller& poller) {
  // Whatever changed may have started something that has not yet said what it waits for.
  if (step_actions(poller) || step_passages(poller) || watch_for_stall(poller)) poller.hurry();
}

bool Director::step_actions(Poller& poller) {
  for (auto entry = actions_.begin(); entry != actions_.end(); ++entry) {
    const Action::State state = entry->second->step(poller, closed_);
    if (state == Action::State::kRunning) continue;
    const size_t chain = entry->first;
    const std::unique_ptr<Action> action = std::move(actions_.extract(entry).mapped());
    if (state == Action::State::kFailed) entries_[chain][order_.cursor(chain)].detail = action->detail();
    carry_out(order_.finish_action(chain, state == Action::State::kDone));
    for (const pid_t pid : action->signalled()) {
      for (PointId point = 0; point < points_.size(); ++point) {
        const Passage* passage = find_ordered(point);
        if (passage != nullptr && passage->is_held() && passage->arrival->sighting.pid == pid)
          carry_out(order_.let_go(point));
      }
    }
    return true;
  }
  return false;
}

bool Director::step_passages(Poller& poller) {
  const auto may_block = [this](const Passage& passage) {
    return passage.ordered && passage.state == Passage::State::kRunning && order_.awaits_block(passage.arrival->point);
  };
  // The kernel gives no sign when a thread goes to sleep.
  const bool looks = std::ranges::any_of(passages_, may_block) && block_checks_.is_due(poller);
  for (Passage& passage : passages_) {
    if (passage.state == Passage::State::kDelayed && poller.is_due(passage.since)) {
      start(passage);
      return true;
    }
    if (looks && may_block(passage) && passage.arrival->is_asleep()) {
      times_[{passage.arrival->point, Phase::kBlocked}] = now();
      carry_out(order_.block(passage.arrival->point));
      return true;
    }
  }
  return false;
}

bool Director::is_delaying(size_t chain) const {
  const std::vector<Entry>& list = scenario_.order[chain];
  const auto* next =
      order_.cursor(chain) < list.size() ? std::get_if<Moment>(&list[order_.cursor(chain)].what) : nullptr;
  return next != nullptr && std::ranges::any_of(passages_, [next](const Passage& passage) {
           return passage.state == Passage::State::kDelayed && passage.arrival->point == next->point;
         });
}

bool Director::watch_for_stall(Poller& poller) {
  if (closed_ || entries_.empty()) return false;
  std::vector<StallWatch::List> lists;
  for (size_t chain = 0; chain < entries_.size(); ++chain) {
    lists.push_back({order_.cursor(chain), order_.holds(chain), actions_.contains(chain) || is_delaying(chain),
                     order_.would_skip(chain)});
  }
  const auto finding = stall_watch_.check(poller, lists, [this]() -> std::optional<Survey::Look> {
    // A call that is asleep may be all that "x.blocked" waits for, and the runner may have more to do itself.
    const bool is_our_turn = std::ranges::any_of(passages_, [this](const Passage& passage) {
      return passage.state == Passage::State::kDelayed ||
             (passage.ordered && order_.awaits_block(passage.arrival->point));
    });
    std::optional<Survey::Look> look = is_our_turn ? std::nullopt : survey().look_if_all_stuck();
    const auto is_stuck = [](const auto& entry) { return entry.second->waits_in_vain(); };
    return look && std::ranges::all_of(actions_, is_stuck) ? look : std::nullopt;
  });
  if (!finding) return false;
  stalls_.push_back({finding->chain, order_.cursor(finding->chain), finding->ground, now(), waiters()});
  carry_out(order_.give_up(finding->chain));
  return true;
}

Survey Director::survey() const {
  Survey::Run run{.folder = stage_.workspace.root()};
  run.has_alarm = [this](pid_t pid) { return stage_.tracer != nullptr ? stage_.tracer->has_alarm(pid) : std::nullopt; };
  for (const Passage& passage : passages_) {
    if (passage.is_held()) run.held_threads.insert(passage.arrival->thread);
  }
  return Survey(std::move(run));
}

bool Director::has_forced_all() const {
  for (PointId id = 0; id < points_.size(); ++id) {
    if (!points_[id].matched || (scenario_.points[id].inject && !points_[id].injected)) return false;
  }
  return stalls_.empty() && std::ranges::all_of(entries_, [](const std::vector<EntryRecord>& list) {
           return std::ranges::count(list, Fate::kInTurn, &EntryRecord::fate) == std::ssize(list);
         });
}

std::optional<Survey::Look> Director::look_if_all_stuck() const {
  const bool is_our_turn =
      std::ranges::any_of(passages_, [](const Passage& passage) { return passage.state != Passage::State::kRunning; });
  return is_our_turn ? std::nullopt : survey().look_if_all_stuck();
}

void Director::close() {
  closed_ = true;
  carry_out(order_.close());
}

bool Director::is_settled(Poller& poller) const {
  // The program may have seen an operation's effect, and ended, before we have heard of that operation's end.
  const bool is_busy = std::ranges::any_of(passages_, [](const Passage& passage) {
    const bool runs = passage.state == Passage::State::kRunning && !passage.arrival->is_asleep();
    return passage.ordered && (runs || passage.state == Passage::State::kDelayed);
  });
  if (is_busy && poller.is_due(Clock::now() + 1ms)) poller.hurry();
  return !is_busy && actions_.empty();
}

void Director::conclude(RunRecord& record) {
  for (const auto& [chain, action] : actions_) entries_[chain][order_.cursor(chain)].detail = action->detail();
  for (size_t chain = 0; chain < entries_.size(); ++chain) {
    for (size_t index = 0; index < entries_[chain].size(); ++index) {
      // Behind an entry that never came, a lifted list's cursor has not been over those that did.
      EntryRecord& entry = entries_[chain][index];
      const auto* moment = std::get_if<Moment>(&scenario_.order[chain][index].what);
      if (entry.fate != Fate::kPending || moment == nullptr || !points_[moment->point].matched) continue;
      if (const auto time = times_.find({moment->point, moment->phase}); time != times_.end()) {
        entry = {Fate::kLate, time->second};
      } else if (const Passage* passage = find_ordered(moment->point)) {
        entry.detail = passage->is_held() ? "it was still held at the end" : "it had not finished at the end";
      }
    }
  }
  for (const Passage& passage : passages_) end_hold(passage);
  record.points = points_;
  record.entries = entries_;
  record.stalls = stalls_;
  closed_ = concluded_ = true;
  actions_.clear();
}

void Director::release_all() {
  for (auto passage = passages_.begin(); passage != passages_.end();) {
    Passage& one = *passage++;
    one.ordered = false;
    if (one.state == Passage::State::kHeld) start(one);
    if (one.state == Passage::State::kHeldOnReturn) resume(one);
  }
}

}  // namespace miscue
