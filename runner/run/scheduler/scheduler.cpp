#include "runner/run/scheduler/scheduler.h"

#include <algorithm>

#include "runner/log/log.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

std::vector<bool> optional_points(const Scenario& scenario) {
  std::vector<bool> optional;
  for (const Point& point : scenario.points) optional.push_back(point.optional);
  return optional;
}

}  // namespace

/// A call that has to wait is asleep within some tens of microseconds, so the first look for that comes soon.
Scheduler::Scheduler(RunContext& run, const Request& request, Phrases phrases, Clock::time_point start)
    : run_(run),
      phrases_(phrases),
      scenario_(run.scenario),
      request_(request),
      order_(chains_of(scenario_.order), optional_points(scenario_)),
      stall_watch_(scenario_.order.size()),
      block_checks_(50us, 2ms),
      log_(scenario_, start) {}

void Scheduler::tell(const Arrival& arrival, std::string_view what) const {
  if (!log::is_debugging()) return;
  const OperationRecord& seen = arrival.operation;
  log::debug(cat("point ", quote(scenario_.points[arrival.point].name), ": ", phrases_.operation(seen), " by ",
                 phrases_.process(seen.process, seen.thread), " ", what));
}

Scheduler::Pending* Scheduler::find(const Arrival& arrival) {
  const auto found =
      std::ranges::find(pending_, &arrival, [](const Pending& pending) { return pending.arrival.get(); });
  return found == pending_.end() ? nullptr : &*found;
}

Scheduler::Pending* Scheduler::find_ordered(PointId point) {
  const auto found =
      std::ranges::find_if(pending_, [point](const Pending& p) { return p.ordered && p.arrival->point == point; });
  return found == pending_.end() ? nullptr : &*found;
}

void Scheduler::begin() { carry_out(order_.begin()); }

void Scheduler::arrive(const std::shared_ptr<Arrival>& arrival) {
  const PointId point = arrival->point;
  const bool is_later = scenario_.points[point].every && log_.process_of(point);
  Pending& pending = pending_.emplace_back(Pending{arrival, order_.names(point) && !concluded_ && !is_later});
  log_.arrive(*arrival);
  tell(*arrival, "matches");
  const Pending* first = is_later ? find_ordered(point) : nullptr;
  if (first != nullptr && first->state == Pending::State::kHeld) return tell(*arrival, "is held with the first");
  if (!pending.ordered) return start(pending);
  log_.begin_hold(point);
  carry_out(order_.arrive(point));
  if (!order_.is_held(point)) return;
  tell(*arrival, "is held until its turn");
  if (arrival->holds_thread) finish_deliveries_to(arrival->operation.actor);
}

void Scheduler::start_later_arrivals(PointId point) {
  std::vector<std::shared_ptr<Arrival>> later;
  for (const Pending& pending : pending_) {
    if (pending.arrival->point == point && !pending.ordered && pending.state == Pending::State::kHeld)
      later.push_back(pending.arrival);
  }
  for (const std::shared_ptr<Arrival>& one : later) {
    if (Pending* pending = find(*one)) start(*pending);
  }
}

bool Scheduler::has_come_to_rest(const Pending& pending) const {
  const OperationRecord& own = pending.arrival->operation;
  const auto holds_its_actor = [&own](const Pending& other) {
    return other.is_held() && other.arrival->holds_thread && other.arrival->operation.actor.is_same_thread(own.actor);
  };
  return pending.arrival->is_asleep() || (own.is_in_code() && std::ranges::any_of(pending_, holds_its_actor));
}

void Scheduler::finish_deliveries_to(const Actor& held) {
  std::vector<std::shared_ptr<Arrival>> delivered;
  for (const Pending& pending : pending_) {
    const Arrival& other = *pending.arrival;
    if (pending.state == Pending::State::kRunning && other.operation.actor.thread == held.thread &&
        other.is_delivered())
      delivered.push_back(pending.arrival);
  }
  for (const std::shared_ptr<Arrival>& one : delivered) done(*one, true);
}

void Scheduler::done(const Arrival& arrival, bool counts) {
  Pending* pending = find(arrival);
  if (pending == nullptr || pending->state == Pending::State::kDone) return;
  pending->state = Pending::State::kDone;
  log_.done(arrival, counts);
  tell(arrival, counts ? "is done" : "has another result than the point asks for");
  if (!pending->ordered) return;
  if (!counts) {
    pending->ordered = false;
    const Moves moves = order_.rearm(arrival.point);
    note_fates("the operation that stood there ended with another result; say which one is meant with other filters");
    return carry_out(moves);
  }
  log_.pass(arrival.point, Stage::kDone);
  carry_out(order_.finish(arrival.point));
}

void Scheduler::leave(const Arrival& arrival) {
  Pending* pending = find(arrival);
  if (pending == nullptr) return;
  pending->state = Pending::State::kHeldOnReturn;
  if (!pending->ordered) return resume(*pending);
  log_.begin_hold(arrival.point);
  const std::shared_ptr<Arrival> kept = pending->arrival;
  carry_out(order_.leave(kept->point));
  if (order_.is_held(kept->point)) tell(*kept, "is held on its way back");
}

void Scheduler::lose(const Arrival& arrival) {
  const Pending* pending = find(arrival);
  if (pending == nullptr) return;
  const PointId point = arrival.point;
  const bool ordered = pending->ordered;
  // A line that ends its process, as a failed assertion does, has gone as far as it can.
  const bool has_stopped = pending->state == Pending::State::kRunning && arrival.operation.is_in_code();
  tell(arrival, "is lost");
  end_hold(*pending);
  pending_.remove_if([pending](const Pending& other) { return &other == pending; });
  if (!ordered || concluded_) return;
  if (has_stopped) {
    log_.pass(point, Stage::kBlocked);
    carry_out(order_.block(point));
  }
  carry_out(order_.die(point));
  start_later_arrivals(point);
}

void Scheduler::carry_out(const Moves& moves) {
  note_fates();
  stall_watch_.note_progress();
  // A move may lead to more, which wait until the earlier ones have been made.
  const bool is_nested = !moves_.empty();
  moves_.insert(moves_.end(), moves.begin(), moves.end());
  for (; !is_nested && !moves_.empty(); moves_.pop_front()) make(moves_.front());
}

void Scheduler::make(Move move) {
  if (move.kind == Move::Kind::kAct) {
    if (concluded_) return;
    const Action::View view{[this](PointId point) { return log_.process_of(point); },
                            [this] {
                              std::vector<pid_t> held;
                              for (const Pending& pending : pending_) {
                                if (pending.is_held()) held.push_back(pending.arrival->operation.actor.pid);
                              }
                              return held;
                            }};
    actions_[move.id] = Action::begin(scenario_.order[move.id][order_.cursor(move.id)], run_, view);
  } else if (Pending* pending = find_ordered(move.id)) {
    move.kind == Move::Kind::kStart ? start(*pending) : resume(*pending);
    if (scenario_.points[move.id].every) start_later_arrivals(move.id);
  }
}

void Scheduler::end_hold(const Pending& pending) {
  if (pending.is_held() && pending.ordered) log_.end_hold(pending.arrival->point);
}

void Scheduler::start(Pending& pending) {
  end_hold(pending);
  const PointId point = pending.arrival->point;
  const Inject inject = concluded_ ? Inject() : scenario_.points[point].inject.value_or(Inject());
  if (inject.delay > Duration::zero() && pending.state != Pending::State::kDelayed) {
    pending.state = Pending::State::kDelayed;
    pending.delayed_until = Clock::now() + inject.delay;
    log_.note_delay(*pending.arrival, inject.delay);
    // A delay alone has had its effect even if the thread does not outlive it.
    if (inject.only_delays()) log_.note_injection(point);
    return;
  }
  pending.state = Pending::State::kRunning;
  tell(*pending.arrival, "goes ahead");
  if (inject.signal) run_.services.note_signal(run_.children.owner_of(pending.arrival->operation.actor.pid));
  if (pending.arrival->start(inject)) log_.note_injection(point);
  block_checks_.reset();
}

void Scheduler::resume(Pending& pending) {
  end_hold(pending);
  const Pending over = pending;
  pending_.remove_if([&pending](const Pending& other) { return &other == &pending; });
  const PointId point = over.arrival->point;
  if (over.ordered) tell(*over.arrival, "returns");
  const bool is_alive = over.arrival->resume();
  if (!over.ordered) return;
  log_.pass(point, Stage::kReturned);
  carry_out(is_alive ? order_.returned(point) : order_.die(point));
}

void Scheduler::note_fates(const char* loss) {
  if (concluded_) return;
  for (const EntryId entry : order_.take_settled()) {
    log_.settle(entry, order_.fate(entry));
    const auto* moment = std::get_if<Moment>(&scenario_.order[entry.chain][entry.index]);
    if (order_.fate(entry) != Fate::kLost || moment == nullptr) continue;
    const char* end =
        scenario_.points[moment->point].traits().has_actor ? "its thread died first" : "its connection ended first";
    const char* why = find_ordered(moment->point) == nullptr ? end : "its thread was let go early, to take a signal";
    log_.explain(entry, loss != nullptr ? loss : why);
  }
}

void Scheduler::turn(Poller& poller) {
  // Whatever changed may have started something that has not yet said what it waits for.
  if (step_actions(poller) || step_pending(poller) || watch_for_stall(poller)) poller.hurry();
}

bool Scheduler::step_actions(Poller& poller) {
  for (auto entry = actions_.begin(); entry != actions_.end(); ++entry) {
    const Action::State state = entry->second->step(poller, closed_);
    if (state == Action::State::kRunning) continue;
    const size_t chain = entry->first;
    const std::unique_ptr<Action> action = std::move(actions_.extract(entry).mapped());
    if (state == Action::State::kFailed) log_.explain({chain, order_.cursor(chain)}, action->detail());
    carry_out(order_.finish_action(chain, state == Action::State::kDone));
    for (const pid_t pid : action->signalled()) {
      for (PointId point = 0; point < scenario_.points.size(); ++point) {
        const Pending* pending = find_ordered(point);
        if (pending != nullptr && pending->is_held() && pending->arrival->operation.actor.pid == pid)
          carry_out(order_.let_go(point));
      }
    }
    return true;
  }
  return false;
}

bool Scheduler::step_pending(Poller& poller) {
  const auto may_block = [this](const Pending& pending) {
    return pending.ordered && pending.state == Pending::State::kRunning && order_.awaits_block(pending.arrival->point);
  };
  // The kernel gives no sign when a thread goes to sleep.
  const bool looks = std::ranges::any_of(pending_, may_block) && block_checks_.is_due(poller);
  for (Pending& pending : pending_) {
    if (pending.state == Pending::State::kDelayed && poller.is_due(pending.delayed_until)) {
      start(pending);
      return true;
    }
    if (looks && may_block(pending) && has_come_to_rest(pending)) {
      log_.pass(pending.arrival->point, Stage::kBlocked);
      carry_out(order_.block(pending.arrival->point));
      return true;
    }
  }
  return false;
}

bool Scheduler::is_delaying(size_t chain) const {
  const std::vector<Entry>& list = scenario_.order[chain];
  const auto* next = order_.cursor(chain) < list.size() ? std::get_if<Moment>(&list[order_.cursor(chain)]) : nullptr;
  return next != nullptr && std::ranges::any_of(pending_, [next](const Pending& pending) {
           return pending.state == Pending::State::kDelayed && pending.arrival->point == next->point;
         });
}

std::optional<Duration> Scheduler::hold_for_next(size_t chain) const {
  const EntryId next{chain, order_.cursor(chain)};
  if (next.index == scenario_.order[chain].size() || is_delaying(chain)) return std::nullopt;
  const auto given = request_.holds.find(next);
  return given != request_.holds.end() ? given->second : patience_for(scenario_, next, request_.attached);
}

bool Scheduler::watch_for_stall(Poller& poller) {
  if (closed_ || scenario_.order.empty()) return false;
  std::vector<StallWatch::List> lists;
  for (size_t chain = 0; chain < scenario_.order.size(); ++chain) {
    lists.push_back({order_.cursor(chain), order_.holds(chain), hold_for_next(chain), order_.would_skip(chain)});
  }
  const auto finding = stall_watch_.check(poller, lists, [this]() -> std::optional<BlockedProof::Snapshot> {
    // A call that is asleep may be all that "x.blocked" waits for, and the runner may have more to do itself.
    const bool is_our_turn = std::ranges::any_of(pending_, [this](const Pending& pending) {
      return pending.state == Pending::State::kDelayed ||
             (pending.ordered && order_.awaits_block(pending.arrival->point));
    });
    std::optional<BlockedProof::Snapshot> look = is_our_turn ? std::nullopt : blocked_proof().snapshot_if_all_stuck();
    const auto is_stuck = [](const auto& entry) { return entry.second->waits_in_vain(); };
    return look && std::ranges::all_of(actions_, is_stuck) ? look : std::nullopt;
  });
  for (size_t chain = 0; chain < lists.size(); ++chain) {
    if (const auto& timer = stall_watch_.timer(chain))
      log_.note_wait({chain, timer->cursor}, timer->since, *lists[chain].hold, stall_watch_.starved(*timer));
  }
  if (!finding) return false;
  log::debug(cat("giving up on entry ", order_.cursor(finding->chain) + 1, " of list ", finding->chain + 1, ": ",
                 finding->ground == Ground::kBlocked ? "every thread is blocked" : "its hold is over"));
  log_.give_up({finding->chain, order_.cursor(finding->chain)}, finding->ground, waiters());
  carry_out(order_.give_up(finding->chain));
  return true;
}

BlockedProof Scheduler::blocked_proof(std::optional<Duration> horizon) const {
  BlockedProof::Run run{.folder = run_.workspace.root(), .horizon = horizon};
  run.has_alarm = [this](pid_t pid) { return run_.tracer.has_alarm(pid); };
  for (const Pending& pending : pending_) {
    if (pending.is_held() && pending.arrival->holds_thread)
      run.held_threads.insert(pending.arrival->operation.actor.thread);
  }
  return BlockedProof(std::move(run));
}

std::optional<BlockedProof::Snapshot> Scheduler::snapshot_if_all_stuck(Duration horizon) const {
  const bool is_our_turn =
      std::ranges::any_of(pending_, [](const Pending& pending) { return pending.state != Pending::State::kRunning; });
  return is_our_turn ? std::nullopt : blocked_proof(horizon).snapshot_if_all_stuck();
}

void Scheduler::close() {
  closed_ = true;
  carry_out(order_.close());
}

bool Scheduler::is_settled(Poller& poller) const {
  // The program may have seen an operation's effect, and ended, before we have heard of that operation's end.
  const bool is_busy = std::ranges::any_of(pending_, [](const Pending& pending) {
    const bool runs = pending.state == Pending::State::kRunning && !pending.arrival->is_asleep();
    return pending.ordered && (runs || pending.state == Pending::State::kDelayed);
  });
  if (is_busy && poller.is_due(Clock::now() + 1ms)) poller.hurry();
  return !is_busy && actions_.empty();
}

void Scheduler::conclude(RunRecord& record) {
  for (const auto& [chain, action] : actions_) log_.explain({chain, order_.cursor(chain)}, action->detail());
  for (const Pending& pending : pending_) end_hold(pending);
  log_.conclude(record, [this](PointId point) {
    const Pending* pending = find_ordered(point);
    return pending == nullptr   ? ""
           : pending->is_held() ? "it was still held at the end"
                                : "it had not finished at the end";
  });
  closed_ = concluded_ = true;
  actions_.clear();
}

void Scheduler::release_all() {
  for (auto pending = pending_.begin(); pending != pending_.end();) {
    Pending& one = *pending++;
    one.ordered = false;
    if (one.state == Pending::State::kHeld) start(one);
    if (one.state == Pending::State::kHeldOnReturn) resume(one);
  }
}

}  // namespace miscue
