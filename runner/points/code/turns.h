#pragma once

#include <functional>

#include "runner/linux/poller.h"
#include "runner/model/turn_picker.h"

namespace miscue {

/// Lets the steps of a run go one at a time, for `hunt`.
///
/// Each step waits until the program has come to rest, which means that none of its threads is running. By then the
/// last step has done all that it can, and every thread that it has woken or started stands at a step of its own. No
/// runtime's locks need be known for that. A thread that computes for long, or spins, is not waited for.
class Turns {
 public:
  struct Waiter {
    TurnPicker::Waiting step;
    Actor actor;
    /// Otherwise only a result is kept back.
    bool holds_thread = true;
    std::function<bool()> is_alive;
    /// Takes the case for a `select`, or 0.
    std::function<void(int)> go;
  };

  /// `start` is when the run began.
  Turns(const Schedule& schedule, Clock::time_point start) : picker_(schedule), start_(start) {}

  /// Whether a step that has just come must wait for its turn.
  [[nodiscard]] bool stops(const TurnPicker::Waiting& step, pid_t process) const;
  void add(Waiter waiter);
  void note_passing(StepKey step);
  void turn(Poller& poller);

 private:
  bool is_at_rest(Poller& poller);
  [[nodiscard]] bool has_running_thread();

  /// A thread that has been started or woken takes some tens of microseconds to come to a line. One that takes this
  /// long is doing something else, such as compiling for a JVM.
  static constexpr Duration kLongestRest = std::chrono::milliseconds(16);
  static constexpr Duration kShortestRest = std::chrono::milliseconds(1);

  TurnPicker picker_;
  Clock::time_point start_;
  std::vector<Waiter> waiters_;
  std::set<pid_t> processes_;
  Backoff looks_{std::chrono::microseconds(20), std::chrono::microseconds(400)};
  /// Since when it has been waiting for the program to come to rest, and how long it will.
  Clock::time_point since_;
  Duration rest_limit_ = kLongestRest;
  int quiet_looks_ = 0;
};

}  // namespace miscue
