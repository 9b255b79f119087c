#include "runner/linux/blocked/wake_sources.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "fixture/base/units.h"
#include "runner/linux/proc.h"
#include "runner/linux/streams.h"

namespace miscue {
namespace {

bool has_timeout(const Fd& socket, int option) {
  const timeval timeout = socket_option<timeval>(socket, option).value_or(timeval{1, 0});
  return timeout.tv_sec != 0 || timeout.tv_usec != 0;
}

std::string descriptor_name(pid_t id, int fd) { return read_link(proc::path(id, cat("fd/", fd))); }

/// Whether one of the processes has a descriptor with this name, and with `part` in its `fdinfo`.
bool is_open_in(std::span<const pid_t> processes, const std::string& name, std::string_view part = {}) {
  return std::ranges::any_of(processes, [&](pid_t pid) {
    return std::ranges::any_of(proc::numbers_in(pid, "fd"), [&](int fd) {
      return descriptor_name(pid, fd) == name && contains(proc::read(pid, cat("fdinfo/", fd)), part);
    });
  });
}

/// A run that is attached to the user's terminal or pipeline gets the keeper's standard streams.
bool is_keepers_stream(const std::string& name) {
  return descriptor_name(getpid(), STDIN_FILENO) == name || descriptor_name(getpid(), STDERR_FILENO) == name;
}

}  // namespace

std::string WakeSources::file_behind(int fd) const { return descriptor_name(thread_, fd); }

uint64_t WakeSources::inode_behind(int fd) const {
  struct stat file {};
  return stat(proc::path(thread_, cat("fd/", fd)).c_str(), &file) == 0 ? file.st_ino : 0;
}

bool WakeSources::has_process(int64_t pid) const {
  return std::ranges::find(bounds_.processes, pid) != bounds_.processes.end();
}

bool WakeSources::may_raise_any(uint64_t signals) const {
  return !bounds_.sees_alarms && (signals & proc::signal_bit(SIGALRM)) != 0;
}

bool WakeSources::is_inside(int fd, int depth) const {
  const std::string file = file_behind(fd);
  if (file.starts_with("pipe:")) return !is_keepers_stream(file);
  if (file == "anon_inode:[eventfd]") return true;
  if (file.starts_with("socket:")) return is_inside_socket(fd);
  if (file.starts_with('/')) return is_own_pipe(file);

  const std::string about = proc::read(thread_, cat("fdinfo/", fd));
  if (about.empty()) return false;
  if (file == "anon_inode:[signalfd]") return !may_raise_any(proc::signals_in(about, "sigmask"));
  if (file == "anon_inode:[timerfd]") return proc::field(about, "it_value") == "(0, 0)";
  if (contains(file, "pidfd")) return has_process(proc::id_in(about, "Pid"));
  // epoll(7) allows five levels.
  constexpr int kDeepest = 5;
  return file == "anon_inode:[eventpoll]" && depth < kDeepest && is_inside_epoll(about, depth + 1);
}

bool WakeSources::is_inside_epoll(std::string_view about, int depth) const {
  return std::ranges::all_of(split(about, '\n'), [&](std::string_view line) {
    if (!line.starts_with("tfd:")) return true;
    const auto fd = static_cast<int>(parse_integer(split(proc::field(line, "tfd"), ' ').at(0)).value_or(-1));
    // The number is the one that the file had when it was added, and may be another file's by now.
    const size_t inode = line.find(" ino:");
    return inode != std::string::npos &&
           std::strtoull(std::string(line.substr(inode + strlen(" ino:"))).c_str(), nullptr, 16) == inode_behind(fd) &&
           is_inside(fd, depth);
  });
}

bool WakeSources::is_own_pipe(const std::string& path) const {
  struct stat file {};
  return path.starts_with(bounds_.folder) && stat(path.c_str(), &file) == 0 && S_ISFIFO(file.st_mode);
}

Fd WakeSources::borrow(int fd) const {
  Fd copy = borrow_descriptor(pid_, fd);
  if (!copy) doubt_ = cat("miscue cannot look at the socket: pidfd_getfd: ", strerror(errno));
  return copy;
}

bool WakeSources::may_time_out(int fd) const {
  if (!file_behind(fd).starts_with("socket:")) return false;
  const Fd socket = borrow(fd);
  return has_timeout(socket, SO_RCVTIMEO) || has_timeout(socket, SO_SNDTIMEO);
}

// Anyone may connect to a TCP port, and TCP has timers of its own, so only Unix sockets can be inside.
bool WakeSources::is_inside_socket(int fd) const {
  const std::optional<UnixSocket> socket = UnixSocket::find(inode_behind(fd));
  if (!socket) return false;
  if (socket->listens) {
    const std::string& path = socket->path;
    return !path.empty() &&
           (path.starts_with('/') ? path : read_link(proc::path(pid_, "cwd")) + "/").starts_with(bounds_.folder);
  }
  if (!socket->peer) return false;
  // Until the other end has been accepted, it belongs to whoever listens.
  if (socket->peer == 0) return has_process(socket_option<ucred>(borrow(fd), SO_PEERCRED).value_or(ucred{}).pid);
  const std::string peer = cat("socket:[", *socket->peer, "]");
  if (is_open_in(bounds_.processes, peer)) return true;
  // A daemon with a handler at a hold polls the keeper's socket among its others. The keeper is also the peer on a
  // link, and what lies behind that may be outside.
  return is_open_in(std::array{getpid()}, peer) &&
         UnixSocket::find(*socket->peer).value_or(UnixSocket()).path.ends_with("/keeper.socket");
}

// /proc/locks names the process that took a lock, which may be gone; fdinfo shows who has it now. Both are asked, since
// one file can have locks from inside and outside at once.
bool WakeSources::is_locked_inside(int fd) const {
  const std::string file = file_behind(fd);
  const std::optional<std::string> locks = try_read_file("/proc/locks");
  const auto is_outsiders = [this, inode = cat(":", inode_behind(fd))](std::string_view line) {
    // NUMBER KIND ADVISORY MODE PID MAJOR:MINOR:INODE. One that is only waited for has "->" after its number.
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 6 || !words[5].ends_with(inode)) return false;
    const auto pid = static_cast<pid_t>(parse_integer(words[4]).value_or(0));
    return !has_process(pid) && proc::is_alive(pid);
  };
  return !file.empty() && locks && std::ranges::none_of(split(*locks, '\n'), is_outsiders) &&
         is_open_in(bounds_.processes, file, "\nlock:");
}

bool has_background_io(pid_t thread) {
  // A ring stays alive through its mapping after its descriptor has been closed.
  const std::string maps = proc::read(thread, "maps");
  if (maps.empty() || contains(maps, "[io_uring]") || contains(maps, "/[aio]")) return true;
  return std::ranges::any_of(proc::numbers_in(thread, "fd"), [thread](int fd) {
    return proc::has_flag(thread, fd, O_ASYNC).value_or(true) || descriptor_name(thread, fd) == "anon_inode:[io_uring]";
  });
}

}  // namespace miscue
