#pragma once

#include <poll.h>
#include <sys/signalfd.h>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"

namespace miscue {

/// One turn of the event loop, which is the same in the runner, in a keeper and in `record`. Each part says anew in
/// every turn what it waits for, so there is nothing to cancel, and no callback outlives its object.
class Poller {
 public:
  void on_readable(int fd, std::function<void()> callback) { on_ready(fd, POLLIN, std::move(callback)); }
  void on_ready(int fd, short events, std::function<void()> callback);

  /// Returns whether that time has come. If not, the wait ends no later.
  bool is_due(Clock::time_point time);

  /// Something has changed, so take another turn at once.
  void hurry() { deadline_ = Clock::time_point(); }

  void wait();

 private:
  std::vector<pollfd> fds_;
  std::vector<std::function<void()>> callbacks_;
  std::optional<Clock::time_point> deadline_;
};

/// Blocks these signals, and returns a descriptor from which to take them.
Fd catch_signals(std::span<const int> signals);
/// Nothing if none has come.
std::optional<signalfd_siginfo> take_signal(const Fd& signals);

/// Spaces out looks at something that gives no sign when it changes: soon at first, and then less often.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest) { reset(); }

  bool is_due(Poller& poller);
  void reset();

 private:
  Duration first_;
  Duration longest_;
  Duration pause_{};
  Clock::time_point next_;
};

}  // namespace miscue
