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

Director::Director(Stage& stage, const Request& request, Clock::time_point start)
    : stage_(stage),
      scenario_(stage.scenario),
      request_(request),
      order_(chains_of(scenario_.order), optional_points(scenario_)),
      stall_watch_(scenario_.order.size()),
      block_checks_(50us, 2ms),
      logbook_(scenario_, start) {}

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
  logbook_.arrive(*arrival);
  if (!passage.ordered) return start(passage);
  logbook_.begin_hold(point);
  carry_out(order_.arrive(point));
}

void Director::done(const Arrival& arrival, bool counts) {
  Passage* passage = find(arrival);
  if (passage == nullptr) return;
  passage->state = Passage::State::kDone;
  logbook_.done(arrival, counts);
  if (!passage->ordered) return;
  if (!counts) {
    passage->ordered = false;
    const Moves moves = order_.rearm(arrival.point);
    note_fates("the operation that stood there ended with another result; say which one is meant with other filters");
    return carry_out(moves);
  }
  logbook_.pass(arrival.point, Phase::kDone);
  carry_out(order_.finish(arrival.point));
}

void Director::leave(const Arrival& arrival) {
  Passage* passage = find(arrival);
  if (passage == nullptr) return;
  passage->state = Passage::State::kHeldOnReturn;
  if (!passage->ordered) return resume(*passage);
  logbook_.begin_hold(arrival.point);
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
    const Action::View view{[this](PointId point) { return logbook_.process_of(point); },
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
  if (passage.is_held() && passage.ordered) logbook_.end_hold(passage.arrival->point);
}

void Director::start(Passage& passage) {
  end_hold(passage);
  const PointId point = passage.arrival->point;
  const Inject inject = concluded_ ? Inject() : scenario_.points[point].inject.value_or(Inject());
  if (inject.delay > Duration::zero() && passage.state != Passage::State::kDelayed) {
    passage.state = Passage::State::kDelayed;
    passage.delayed_until = Clock::now() + inject.delay;
    logbook_.note_delay(*passage.arrival, inject.delay);
    // A delay alone has had its effect even if the thread does not outlive it.
    if (inject.only_delays()) logbook_.note_injection(point);
    return;
  }
  passage.state = Passage::State::kRunning;
  if (inject.signal) stage_.services.note_signal(stage_.children.owner_of(passage.arrival->sighting.pid));
  if (passage.arrival->start(inject)) logbook_.note_injection(point);
  block_checks_.reset();
}

void Director::resume(Passage& passage) {
  end_hold(passage);
  const Passage over = passage;
  passages_.remove_if([&passage](const Passage& other) { return &other == &passage; });
  const PointId point = over.arrival->point;
  const bool is_alive = over.arrival->resume();
  if (!over.ordered) return;
  logbook_.pass(point, Phase::kReturned);
  carry_out(is_alive ? order_.returned(point) : order_.die(point));
}

void Director::note_fates(const char* loss) {
  if (concluded_) return;
  for (const EntryId entry : order_.take_settled()) {
    logbook_.settle(entry, order_.fate(entry));
    const auto* moment = std::get_if<Moment>(&scenario_.order[entry.chain][entry.index].what);
    if (order_.fate(entry) != Fate::kLost || moment == nullptr) continue;
    const char* end = scenario_.points[moment->point].traffic ? "its connection ended first" : "its thread died first";
    const char* why = find_ordered(moment->point) == nullptr ? end : "its thread was let go early, to take a signal";
    logbook_.explain(entry, loss != nullptr ? loss : why);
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
    if (state == Action::State::kFailed) logbook_.explain({chain, order_.cursor(chain)}, action->detail());
    carry_out(order_.finish_action(chain, state == Action::State::kDone));
    for (const pid_t pid : action->signalled()) {
      for (PointId point = 0; point < scenario_.points.size(); ++point) {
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
    if (passage.state == Passage::State::kDelayed && poller.is_due(passage.delayed_until)) {
      start(passage);
      return true;
    }
    if (looks && may_block(passage) && passage.arrival->is_asleep()) {
      logbook_.pass(passage.arrival->point, Phase::kBlocked);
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

std::optional<Duration> Director::hold_for_next(size_t chain) const {
  const EntryId next{chain, order_.cursor(chain)};
  if (next.index == scenario_.order[chain].size() || is_delaying(chain)) return std::nullopt;
  const auto given = request_.holds.find(next);
  return given != request_.holds.end() ? given->second : patience_for(scenario_, next, request_.attached);
}

bool Director::watch_for_stall(Poller& poller) {
  if (closed_ || scenario_.order.empty()) return false;
  std::vector<StallWatch::List> lists;
  for (size_t chain = 0; chain < scenario_.order.size(); ++chain) {
    lists.push_back({order_.cursor(chain), order_.holds(chain), hold_for_next(chain), order_.would_skip(chain)});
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
  for (size_t chain = 0; chain < lists.size(); ++chain) {
    if (const auto& timer = stall_watch_.timer(chain))
      logbook_.note_wait({chain, timer->cursor}, timer->since, *lists[chain].hold, stall_watch_.starved(*timer));
  }
  if (!finding) return false;
  logbook_.give_up({finding->chain, order_.cursor(finding->chain)}, finding->ground, waiters());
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
  for (const auto& [chain, action] : actions_) logbook_.explain({chain, order_.cursor(chain)}, action->detail());
  for (const Passage& passage : passages_) end_hold(passage);
  logbook_.conclude(record, [this](PointId point) {
    const Passage* passage = find_ordered(point);
    return passage == nullptr   ? ""
           : passage->is_held() ? "it was still held at the end"
                                : "it had not finished at the end";
  });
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
