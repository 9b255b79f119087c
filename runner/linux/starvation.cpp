#include "runner/linux/starvation.h"

#include <unistd.h>

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

/// Most waits are over sooner, and so cost nothing. The usual patience still gets twenty steps.
constexpr Duration kStarvationStep = std::chrono::milliseconds(25);

/// The second field of `schedstat`, as the kernel's sched-stats.rst describes it.
Duration run_delay(pid_t thread) {
  const std::string text = proc::read(thread, "schedstat");
  const std::vector<std::string_view> fields = split(text, ' ');
  const std::chrono::nanoseconds delay(fields.size() > 1 ? parse_integer(fields[1]).value_or(0) : 0);
  return std::chrono::duration_cast<Duration>(delay);
}

}  // namespace

void Starvation::watch(Poller& poller) {
  if (!next_) next_ = Clock::now() + kStarvationStep;
  if (!poller.is_due(*next_)) return;
  const auto lateness = std::chrono::duration_cast<Duration>(Clock::now() - *next_);
  Duration lost = lateness;
  std::unordered_map<pid_t, Duration> before = std::exchange(delays_, {});
  const bool is_first = before.empty();
  for (const pid_t pid : proc::descendants(getpid())) {
    for (const pid_t thread : proc::threads(pid)) {
      delays_[thread] = run_delay(thread);
      if (!is_first) lost = std::max(lost, delays_[thread] - before[thread]);
    }
  }
  total_ += lost;
  next_ = Clock::now() + kStarvationStep;
  if (poller.is_due(*next_)) poller.hurry();
}

void Starvation::rest() {
  next_.reset();
  delays_.clear();
}

}  // namespace miscue
