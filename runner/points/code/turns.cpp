#include "runner/points/code/turns.h"

#include <algorithm>

#include "runner/linux/proc.h"
#include "runner/model/run_clock.h"

namespace miscue {

// A program often runs many lines before it starts a second thread, and until then there is nothing to decide.
bool Turns::stops(const TurnPicker::Waiting& step, pid_t process) const {
  const auto is_alone = [&] {
    return processes_.empty() && proc::threads(process).size() == 1 && proc::children(process).empty() &&
           proc::children(proc::parent(process)).size() == 1;
  };
  return picker_.names(step) || (picker_.stops_all() && !is_alone());
}

void Turns::add(Waiter waiter) {
  if (waiters_.empty() || quiet_looks_ > 0) since_ = Clock::now();
  quiet_looks_ = 0;
  looks_.reset();
  processes_.insert(waiter.actor.pid);
  waiters_.push_back(std::move(waiter));
}

void Turns::note_passing(StepKey step) { picker_.note_passing(step, micros_since(start_)); }

bool Turns::has_running_thread() {
  std::set<pid_t> held;
  for (const Waiter& waiter : waiters_) held.insert(waiter.holds_thread ? waiter.actor.thread : 0);
  for (auto pid = processes_.begin(); pid != processes_.end();) {
    const std::vector<pid_t> threads = proc::threads(*pid);
    // A traced thread that is stopped, and not by us, waits for the keeper's next turn.
    const auto runs = [&held](pid_t thread) { return !held.contains(thread) && proc::is_busy(thread); };
    if (std::ranges::any_of(threads, runs)) return true;
    pid = threads.empty() ? processes_.erase(pid) : std::next(pid);
  }
  return false;
}

// The second look comes after a turn of the keeper's loop, in which it has heard of all that fell asleep to tell it
// something.
bool Turns::is_at_rest(Poller& poller) {
  constexpr int kLooks = 2;
  if (quiet_looks_ >= kLooks) return true;
  if (poller.is_due(since_ + rest_limit_)) {
    rest_limit_ = std::max(rest_limit_ / 2, kShortestRest);
    quiet_looks_ = kLooks;
    return true;
  }
  if (quiet_looks_ == 0 && !looks_.is_due(poller)) return false;
  quiet_looks_ = has_running_thread() ? 0 : quiet_looks_ + 1;
  poller.hurry();
  if (quiet_looks_ == kLooks) rest_limit_ = std::min(2 * rest_limit_, kLongestRest);
  return quiet_looks_ == kLooks;
}

void Turns::turn(Poller& poller) {
  if (waiters_.empty() || !is_at_rest(poller)) return;
  std::erase_if(waiters_, [](const Waiter& waiter) { return !waiter.is_alive(); });
  std::vector<TurnPicker::Waiting> ready;
  std::vector<size_t> indexes;
  for (const Waiter& waiter : waiters_) {
    // A result cannot be delivered while its loop's thread is held.
    const auto stalls_it = [&](const Waiter& other) {
      return other.holds_thread && other.actor.thread == waiter.actor.thread;
    };
    if (!waiter.holds_thread && std::ranges::any_of(waiters_, stalls_it)) continue;
    ready.push_back(waiter.step);
    indexes.push_back(&waiter - waiters_.data());
  }
  if (ready.empty()) return;
  const TurnPicker::Pick pick = picker_.pick(ready, micros_since(start_));
  if (pick.index || poller.is_due(start_ + Duration(pick.wake_us))) poller.hurry();
  if (!pick.index) return;
  const auto chosen = waiters_.begin() + static_cast<ptrdiff_t>(indexes[*pick.index]);
  const std::function<void(int)> go = std::move(chosen->go);
  waiters_.erase(chosen);
  go(pick.choice);
  since_ = Clock::now();
  quiet_looks_ = 0;
  looks_.reset();
}

}  // namespace miscue
