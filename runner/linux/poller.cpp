#include "runner/linux/poller.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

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

Fd catch_signals(std::span<const int> signals) {
  sigset_t set{};
  for (const int signal : signals) sigaddset(&set, signal);
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return adopt(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "cannot catch signals");
}

std::optional<signalfd_siginfo> take_signal(const Fd& signals) {
  signalfd_siginfo info{};
  return read(signals.get(), &info, sizeof info) > 0 ? std::optional(info) : std::nullopt;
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
