#include "runner/linux/blocked/sleeping_thread.h"

#include <linux/futex.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/tracer/operation.h"

namespace miscue {
namespace {

/// More descriptors than this in one wait are not worth proving anything about.
constexpr uint32_t kMostWatched = 4096;

/// Nothing if the thread's memory cannot be read.
std::optional<std::vector<int>> polled(const RawCall& call) {
  std::vector<int> fds;
  for (uint32_t i = 0; i < static_cast<uint32_t>(call.args[1]); ++i) {
    const auto entry = read_value<pollfd>(call.thread, call.args[0] + i * sizeof(pollfd));
    if (!entry) return std::nullopt;
    if (entry->fd >= 0) fds.push_back(entry->fd);
  }
  return fds;
}

std::optional<std::vector<int>> selected(const RawCall& call) {
  std::vector<int> fds;
  const auto count = static_cast<uint32_t>(call.args[0]);
  for (const int set : {1, 2, 3}) {
    if (call.args[set] == 0) continue;
    const std::string bits = read_bytes(call.thread, call.args[set], (count + 7) / 8);
    if (bits.size() < (count + 7) / 8) return std::nullopt;
    for (uint32_t fd = 0; fd < count; ++fd) {
      if ((static_cast<unsigned char>(bits[fd / 8]) >> (fd % 8) & 1U) != 0) fds.push_back(static_cast<int>(fd));
    }
  }
  return fds;
}

/// After a stop, or a signal with no handler, four calls go on as `restart_syscall`, with their arguments in place:
/// `poll`, and `nanosleep`, `clock_nanosleep` and a `futex` wait, all three of which have a time-out. The second
/// argument is a count for `poll`; for the others it is a pointer or null, flags of 0, and a command.
bool is_restarted_poll(const RawCall& call) {
  const uint64_t command = call.args[1] & FUTEX_CMD_MASK;
  return call.args[1] <= kMostWatched && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET;
}

}  // namespace

SleepingThread::SleepingThread(pid_t pid, pid_t thread, char state, WakeSources::Bounds bounds)
    : pid_(pid), state_(state), horizon_(bounds.horizon), sources_(pid, thread, bounds) {
  call_.thread = thread;
  if (state != 'S' && state != 'D') return;
  // The call's number and its six arguments; or "running"; or -1 for a thread that waits for a page.
  const std::string text = proc::read(thread, "syscall");
  is_hidden_ = text.empty();
  const std::vector<std::string_view> words = split(text, ' ');
  const int64_t number = words.size() > call_.args.size() ? parse_integer(words[0]).value_or(-1) : -1;
  if (number < 0) return;
  call_.number = static_cast<int>(number);
  for (size_t i = 0; i < call_.args.size(); ++i) call_.args[i] = std::strtoull(words[i + 1].data(), nullptr, 16);
  if (call_.number == SYS_restart_syscall && is_restarted_poll(call_)) call_.number = SCMP_SYS(poll);
  name_ = call_.number == SYS_restart_syscall ? "a timed wait" : syscall_name(call_.number);
}

std::optional<uint64_t> SleepingThread::futex() const {
  return is_one_of({"futex", "a timed wait"}) ? std::optional(call_.args[0]) : std::nullopt;
}

bool SleepingThread::is_one_of(std::initializer_list<std::string_view> names) const {
  return std::ranges::find(names, name_) != names.end();
}

const SyscallSpec* SleepingThread::spec() const {
  return specs_of(call_.number).empty() ? nullptr : specs_of(call_.number).front();
}

bool SleepingThread::is_stuck() const {
  // Only a vfork sleeps uninterruptibly for long: until its child calls exec. So it must have a child.
  if (is_one_of({"vfork", "clone", "clone3"}))
    return !proc::read(pid_, cat("task/", call_.thread, "/children")).empty();
  if (state_ != 'S' || name_.empty()) return false;
  if (is_one_of({"wait4", "waitid", "pause", "rt_sigsuspend"})) return true;
  if (name_ == "rt_sigtimedwait") {
    const auto signals = read_value<uint64_t>(call_.thread, call_.args[0]);
    return call_.args[2] == 0 && signals && !sources_.may_raise_any(*signals);
  }
  if (name_ == "futex") return is_endless_futex_wait();
  if (const auto fds = watched_for_ever())
    return std::ranges::all_of(*fds, [this](int fd) { return sources_.is_inside(fd); });

  const Caller caller{pid_, call_.thread};
  const Descriptors none;
  const std::vector<Operation> meanings = Operation::decode(call_, caller, none);
  return std::ranges::all_of(meanings, [this](const Operation& operation) {
    switch (operation.family()) {
      case Family::kLock:
        return sources_.is_locked_inside(*operation.fd());
      case Family::kOpen:
        return !operation.paths().empty() && sources_.is_own_pipe(operation.paths().front());
      case Family::kRead:
      case Family::kWrite:
      case Family::kAccept:
        return sources_.is_inside(*operation.fd()) && !sources_.may_time_out(*operation.fd());
      default:
        return false;
    }
  });
}

bool SleepingThread::is_endless(int milliseconds) const {
  return milliseconds < 0 || (horizon_ && std::chrono::milliseconds(milliseconds) > *horizon_);
}

bool SleepingThread::is_endless_at(uint64_t address, std::optional<clockid_t> clock) const {
  if (address == 0 || !horizon_) return address == 0;
  const std::optional<timespec> limit = read_value<timespec>(call_.thread, address);
  timespec now{};
  if (clock) clock_gettime(*clock, &now);
  return limit && limit->tv_sec - now.tv_sec - 1 > std::chrono::ceil<std::chrono::seconds>(*horizon_).count();
}

// futex(2): only FUTEX_WAIT counts from now. The commands for priority inheritance have clocks of their own.
bool SleepingThread::is_endless_futex_wait() const {
  const uint64_t command = call_.args[1] & FUTEX_CMD_MASK;
  if (command == FUTEX_WAIT) return is_endless_at(call_.args[3]);
  if (command != FUTEX_WAIT_BITSET) return call_.args[3] == 0;
  return is_endless_at(call_.args[3], (call_.args[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC);
}

std::optional<std::vector<int>> SleepingThread::watched_for_ever() const {
  const auto& args = call_.args;
  if ((is_one_of({"epoll_wait", "epoll_pwait"}) && is_endless(static_cast<int>(args[3]))) ||
      (name_ == "epoll_pwait2" && is_endless_at(args[3]))) {
    return std::vector{static_cast<int>(args[0])};
  }
  const bool polls =
      (name_ == "poll" && is_endless(static_cast<int>(args[2]))) || (name_ == "ppoll" && is_endless_at(args[2]));
  if (polls && static_cast<uint32_t>(args[1]) <= kMostWatched) return polled(call_);
  const bool selects = is_one_of({"select", "pselect6"}) && args[4] == 0;
  if (selects && static_cast<uint32_t>(args[0]) <= kMostWatched) return selected(call_);
  return std::nullopt;
}

std::string SleepingThread::describe() const {
  if (is_hidden_) return "asleep, in a call that /proc does not show";
  if (name_.empty()) return state_ == 'T' ? "stopped" : "running";
  std::string text = name_;
  if (const SyscallSpec* row = spec(); row != nullptr && row->fd != SyscallSpec::kNone) {
    const std::string file = sources_.file_behind(static_cast<int>(call_.args[row->fd]));
    text += " " + (file.starts_with('/') ? file : file.substr(0, file.find(":[")));
  }
  if (is_stuck()) return text;
  return cat(text, ", which may end by itself", sources_.doubt().empty() ? "" : cat(" (", sources_.doubt(), ")"));
}

}  // namespace miscue
