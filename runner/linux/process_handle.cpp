#include "runner/linux/process_handle.h"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "runner/linux/proc.h"

namespace miscue {

std::optional<ProcessHandle> ProcessHandle::of(pid_t pid) {
  if (const std::optional<int64_t> start_time = proc::start_time(pid)) return ProcessHandle(pid, *start_time);
  // With hidepid, /proc leaves out a process that has become another user.
  if (kill(pid, 0) != 0 && errno == EPERM) throw_errno(cat("cannot look at process ", pid));
  return std::nullopt;
}

Fd ProcessHandle::open() const {
  Fd process = open_process(pid_);
  const int error = errno;
  // If the id is still that of our process now, then it was when the descriptor was opened.
  if (proc::start_time(pid_) != start_time_ || (!process && error == ESRCH)) return {};
  if (!process) throw std::system_error(error, std::generic_category(), cat("pidfd_open of process ", pid_));
  return process;
}

int ProcessHandle::fd() const {
  if (!watch_) watch_ = open();
  if (!watch_) watch_ = adopt(eventfd(1, EFD_CLOEXEC), "cannot make a descriptor");
  return watch_.get();
}

bool ProcessHandle::signal(int number) const {
  const Fd process = open();
  if (!process) return false;
  if (syscall(SYS_pidfd_send_signal, process.get(), number, nullptr, 0) == 0) return true;
  // If the process could be signalled, it is a seccomp filter that has refused the call.
  if (errno != ESRCH && kill(pid_, 0) == 0) throw_errno(cat("pidfd_send_signal to process ", pid_));
  return false;
}

}  // namespace miscue
