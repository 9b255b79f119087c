#pragma once

#include <sys/types.h>

#include <deque>

namespace miscue {

/// Takes what `waitpid` has to say of all children and tracees, a round at a time. The kernel always starts at the same
/// one, so if each were let go before the next was asked for, a few busy threads would keep all others stopped for
/// ever.
///
/// After a stop it stays awake for a moment. The next is often only microseconds away, and going to sleep and being
/// woken costs more than that. Where that does not pay, as on a busy processor, it is tried ever more rarely.
class WaitQueue {
 public:
  struct Status {
    pid_t id = 0;
    int status = 0;
  };

  /// Its id is 0 if there is none.
  Status next();

  [[nodiscard]] bool is_between_rounds() const { return round_.empty(); }

  /// For a round that an error has broken off: kills the threads that are stopped, since the kernel will not tell of
  /// them again.
  void abandon_round();

 private:
  void gather();
  void stay_awake();

  std::deque<Status> round_;
  bool follows_stop_ = false;
  int rests_left_ = 0;
  int next_rest_ = 0;
};

}  // namespace miscue
