#include "runner/linux/tracer/wait_queue.h"

#include <sys/wait.h>

#include <algorithm>

#include "runner/linux/process_tree.h"

namespace miscue {

void WaitQueue::abandon_round() {
  for (; !round_.empty(); round_.pop_front()) {
    if (WIFSTOPPED(round_.front().status)) kill_stopped(round_.front().id);
  }
}

WaitQueue::Status WaitQueue::next() {
  if (round_.empty()) gather();
  if (round_.empty() && follows_stop_) stay_awake();
  const Status news = round_.empty() ? Status() : round_.front();
  if (!round_.empty()) round_.pop_front();
  follows_stop_ = WIFSTOPPED(news.status);
  return news;
}

void WaitQueue::gather() {
  for (Status news; (news.id = waitpid(-1, &news.status, WNOHANG | __WALL)) > 0; round_.push_back(news)) {
    // Only a kill gets a thread out of a stop that we have not ended, and then that stop no longer matters.
    std::erase_if(round_, [&news](const Status& old) { return old.id == news.id && WIFSTOPPED(old.status); });
  }
}

void WaitQueue::stay_awake() {
  using namespace std::chrono_literals;
  // Several times what it takes to wake a processor that is idle.
  constexpr Duration kLongest = 80us;
  // Then a try that fails adds less than a microsecond to each stop.
  constexpr int kLongestRest = 255;
  if (rests_left_-- > 0) return;
  for (const Clock::time_point end = Clock::now() + kLongest; round_.empty() && Clock::now() < end;) gather();
  rests_left_ = round_.empty() ? next_rest_ : 0;
  next_rest_ = round_.empty() ? std::min(2 * next_rest_ + 1, kLongestRest) : 0;
}

}  // namespace miscue
