#include "runner/linux/poller.h"

#include <cerrno>

#include "fixture/base/posix.h"

namespace miscue {

void Poller::on_ready(int fd, short events, std::function<void()> callback) {
  fds_.push_back({fd, events, 0});
  callbacks_.push_back(std::move(callback));
}

bool Poller::is_due(Clock::time_point time) {
  if (Clock::now() >= time) return true;
  deadline_ = std::min(deadline_.value_or(time), time);
  return false;
}

void Poller::wait() {
  const timespec left = deadline_ ? time_until(*deadline_) : timespec{};
  if (ppoll(fds_.data(), fds_.size(), deadline_ ? &left : nullptr, nullptr) < 0 && errno != EINTR)
    throw_errno("cannot wait");
  for (size_t i = 0; i < fds_.size(); ++i) {
    if (fds_[i].revents != 0) callbacks_[i]();
  }
}

bool Backoff::is_due(Poller& poller) {
  if (!poller.is_due(next_)) return false;
  pause_ = std::min(pause_ * 2, longest_);
  next_ = Clock::now() + pause_;
  if (poller.is_due(next_)) poller.hurry();
  return true;
}

void Backoff::reset() {
  pause_ = first_;
  next_ = Clock::now() + pause_;
}

}  // namespace miscue
