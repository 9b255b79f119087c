#pragma once

#include <poll.h>

#include <functional>
#include <optional>
#include <vector>

#include "fixture/base/strings.h"

namespace miscue {

/// What the keeper waits for in one turn of its loop. Each part says anew every turn what it waits for, so there is
/// nothing to cancel, and no callback outlives its object.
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
