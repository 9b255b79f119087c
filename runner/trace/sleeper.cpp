#include "runner/trace/sleeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/trace/memory.h"
#include "runner/trace/operation.h"
#include "runner/trace/proc.h"

namespace miscue {
namespace {

/// More descriptors than this in one wait are not worth proving anything about.
constexpr uint32_t kMostWatched = 4096;

template <typename T>
std::optional<T> socket_option(const Fd& socket, int option) {
  T value{};
  socklen_t size = sizeof value;
  return getsockopt(socket.get(), SOL_SOCKET, option, &value, &size) == 0 ? std::optional(value) : std::nullopt;
}

bool has_timeout(const Fd& socket, int option) {
  const timeval timeout = socket_option<timeval>(socket, option).value_or(timeval{1, 0});
  return timeout.tv_sec != 0 || timeout.tv_usec != 0;
}

std::vector<int> polled(const RawCall& call) {
  std::vector<int> fds;
  for (uint32_t i = 0; i < static_cast<uint32_t>(call.args[1]); ++i) {
    const auto entry = read_value<pollfd>(call.thread, call.args[0] + i * sizeof(pollfd));
    if (entry && entry->fd >= 0) fds.push_back(entry->fd);
  }
  return fds;
}

std::vector<int> selected(const RawCall& call) {
  std::vector<int> fds;
  const auto count = static_cast<uint32_t>(call.args[0]);
  for (const int set : {1, 2, 3}) {
    const std::string bits = read_bytes(call.thread, call.args[set], (count + 7) / 8);
    for (uint32_t fd = 0; fd < count && fd / 8 < bits.size(); ++fd) {
      if ((static_cast<unsigned char>(bits[fd / 8]) >> (fd % 8) & 1U) != 0) fds.push_back(static_cast<int>(fd));
    }
  }
  return fds;
}

}  // namespace

Sleeper::Sleeper(pid_t pid, pid_t thread, char state, Bounds bounds) : pid_(pid), state_(state), bounds_(bounds) {
  call_.thread = thread;
  if (state != 'S' && state != 'D') return;
  // The call's number and its six arguments; or "running"; or -1 for a thread that waits for a page.
  const std::string text = proc::read(thread, "syscall");
  const std::vector<std::string_view> words = split(text, ' ');
  const int64_t number = words.size() > call_.args.size() ? parse_integer(words[0]).value_or(-1) : -1;
  if (number < 0) return;
  call_.number = static_cast<int>(number);
  for (size_t i = 0; i < call_.args.size(); ++i) call_.args[i] = std::strtoull(words[i + 1].data(), nullptr, 16);
  name_ = syscall_name(call_.number);
}

bool Sleeper::is_one_of(std::initializer_list<std::string_view> names) const {
  return std::ranges::find(names, name_) != names.end();
}

const Shape* Sleeper::shape() const {
  return shapes_of(call_.number).empty() ? nullptr : shapes_of(call_.number).front();
}

bool Sleeper::has_process(int64_t pid) const {
  return std::ranges::find(bounds_.processes, pid) != bounds_.processes.end();
}

std::string Sleeper::file_behind(int fd) const { return read_link(proc::path(call_.thread, cat("fd/", fd))); }

bool Sleeper::is_stuck() const {
  // Only a vfork sleeps uninterruptibly for long: until its child calls exec. So it must have a child.
  if (is_one_of({"vfork", "clone", "clone3"}))
    return !proc::read(pid_, cat("task/", call_.thread, "/children")).empty();
  if (state_ != 'S' || name_.empty()) return false;
  if (is_one_of({"wait4", "waitid", "pause", "rt_sigsuspend"})) return true;
  if (name_ == "rt_sigtimedwait") return call_.args[2] == 0;
  if (name_ == "futex") return call_.args[3] == 0;
  if (const auto fds = watched_for_ever()) return std::ranges::all_of(*fds, [this](int fd) { return is_inside(fd); });

  const Actor actor{pid_, call_.thread};
  const Descriptors none;
  const std::vector<Operation> meanings = Operation::decode(call_, actor, none);
  return std::ranges::all_of(meanings, [this](const Operation& operation) {
    switch (operation.family()) {
      case Family::kLock:
        return is_locked_inside(*operation.fd());
      case Family::kOpen:
        return !operation.paths().empty() && is_own_pipe(operation.paths().front());
      case Family::kRead:
      case Family::kWrite:
      case Family::kAccept:
        return is_inside(*operation.fd());
      default:
        return false;
    }
  });
}

std::optional<std::vector<int>> Sleeper::watched_for_ever() const {
  const auto& args = call_.args;
  if ((is_one_of({"epoll_wait", "epoll_pwait"}) && static_cast<int>(args[3]) < 0) ||
      (name_ == "epoll_pwait2" && args[3] == 0)) {
    return std::vector{static_cast<int>(args[0])};
  }
  const bool polls = (name_ == "poll" && static_cast<int>(args[2]) < 0) || (name_ == "ppoll" && args[2] == 0);
  if (polls && static_cast<uint32_t>(args[1]) <= kMostWatched) return polled(call_);
  const bool selects = is_one_of({"select", "pselect6"}) && args[4] == 0;
  if (selects && static_cast<uint32_t>(args[0]) <= kMostWatched) return selected(call_);
  return std::nullopt;
}

bool Sleeper::is_inside(int fd, int depth) const {
  const std::string file = file_behind(fd);
  // The run inherits no pipe from outside.
  if (file.starts_with("pipe:") || file == "anon_inode:[eventfd]" || file == "anon_inode:[signalfd]") return true;
  if (file.starts_with("socket:")) return is_inside_socket(fd);
  if (file.starts_with('/')) return is_own_pipe(file);

  const std::string about = proc::read(call_.thread, cat("fdinfo/", fd));
  if (file == "anon_inode:[timerfd]") return proc::field(about, "it_value") == "(0, 0)";
  if (contains(file, "pidfd")) return has_process(proc::id_in(about, "Pid"));
  // epoll(7) allows five levels.
  constexpr int kDeepest = 5;
  return file == "anon_inode:[eventpoll]" && depth < kDeepest &&
         std::ranges::all_of(split(about, '\n'), [&](std::string_view line) {
           return !line.starts_with("tfd:") ||
                  is_inside(static_cast<int>(parse_integer(split(proc::field(line, "tfd"), ' ').at(0)).value_or(-1)),
                            depth + 1);
         });
}

bool Sleeper::is_own_pipe(const std::string& path) const {
  struct stat file {};
  return path.starts_with(bounds_.folder) && stat(path.c_str(), &file) == 0 && S_ISFIFO(file.st_mode);
}

// Anyone may connect to a TCP port, and TCP has timers of its own, so only Unix sockets can be inside.
bool Sleeper::is_inside_socket(int fd) const {
  const Fd socket(static_cast<int>(syscall(SYS_pidfd_getfd, open_process(pid_).get(), fd, 0)));
  if (socket_option<int>(socket, SO_DOMAIN) != AF_UNIX) return false;
  if (has_timeout(socket, SO_RCVTIMEO) || has_timeout(socket, SO_SNDTIMEO)) return false;
  if (socket_option<int>(socket, SO_ACCEPTCONN) == 0) {
    // A daemon with a handler at a hold polls the keeper's socket among its others.
    const pid_t peer = socket_option<ucred>(socket, SO_PEERCRED).value_or(ucred{}).pid;
    if (peer != getpid()) return has_process(peer);
    // The keeper is also the peer on a link, and what lies behind that may be outside.
    sockaddr_un far{};
    socklen_t size = sizeof far - 1;
    getpeername(socket.get(), reinterpret_cast<sockaddr*>(&far), &size);
    return std::string_view(far.sun_path).ends_with("/keeper.socket");
  }
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  const std::string path = address.sun_path;
  return !path.empty() &&
         (path.starts_with('/') ? path : read_link(proc::path(pid_, "cwd")) + "/").starts_with(bounds_.folder);
}

// /proc/locks names the process that took a lock, which may be gone; fdinfo shows who has it now.
bool Sleeper::is_locked_inside(int fd) const {
  const std::string wanted = file_behind(fd);
  return std::ranges::any_of(bounds_.processes, [&wanted](pid_t pid) {
    return std::ranges::any_of(proc::numbers_in(pid, "fd"), [&](int other) {
      return read_link(proc::path(pid, cat("fd/", other))) == wanted &&
             contains(proc::read(pid, cat("fdinfo/", other)), "\nlock:");
    });
  });
}

std::string Sleeper::describe() const {
  if (name_.empty()) return state_ == 'T' ? "stopped" : "running";
  std::string text = name_;
  if (const Shape* row = shape(); row != nullptr && row->fd != Shape::kNone) {
    const std::string file = file_behind(static_cast<int>(call_.args[row->fd]));
    text += " " + (file.starts_with('/') ? file : file.substr(0, file.find(":[")));
  }
  return is_stuck() ? text : text + ", which may end by itself";
}

}  // namespace miscue
