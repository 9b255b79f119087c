#include "runner/linux/streams.h"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runner/linux/proc.h"

namespace miscue {
namespace {

template <typename T>
T value_at_start(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace

// sock_diag(7).
std::optional<UnixSocket> UnixSocket::find(uint32_t inode) {
  const struct {
    nlmsghdr header;
    unix_diag_req body;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
             {.sdiag_family = AF_UNIX,
              .udiag_ino = inode,
              .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
              .udiag_cookie = {~0U, ~0U}}};
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (!kernel) proc::throw_if_exhausted("cannot ask the kernel about a socket");
  std::array<char, 512> buffer;
  const ssize_t size =
      send(kernel.get(), &question, sizeof question, 0) > 0 ? recv(kernel.get(), buffer.data(), buffer.size(), 0) : 0;
  const std::string_view answer(buffer.data(), std::max<ssize_t>(size, 0));
  if (value_at_start<nlmsghdr>(answer).nlmsg_type != SOCK_DIAG_BY_FAMILY) return std::nullopt;

  const auto about = value_at_start<unix_diag_msg>(answer.substr(sizeof(nlmsghdr)));
  UnixSocket found{.is_stream = about.udiag_type == SOCK_STREAM, .listens = about.udiag_state == TCP_LISTEN};
  for (size_t at = sizeof(nlmsghdr) + sizeof about; at + sizeof(nlattr) <= answer.size();) {
    const auto attribute = value_at_start<nlattr>(answer.substr(at));
    if (attribute.nla_len < sizeof attribute) break;
    const std::string_view value = answer.substr(at + sizeof attribute, attribute.nla_len - sizeof attribute);
    if (attribute.nla_type == UNIX_DIAG_PEER) found.peer = value_at_start<uint32_t>(value);
    if (attribute.nla_type == UNIX_DIAG_NAME) found.path = value.substr(0, value.find('\0'));
    at += NLMSG_ALIGN(attribute.nla_len);
  }
  return found;
}

Fd borrow_descriptor(pid_t pid, int fd) {
  const Fd process = open_process(pid);
  return Fd(process ? static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), fd, 0)) : -1);
}

uint32_t stream_behind(pid_t thread, int fd) {
  const std::string path = proc::path(thread, cat("fd/", fd));
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))) return 0;
  if (S_ISFIFO(file.st_mode)) return file.st_ino;
  std::array<char, 32> name{};
  getxattr(path.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
  const std::string_view protocol = name.data();
  // Before Linux 5.15, Unix sockets of every type are called "UNIX".
  const bool is_stream = protocol.starts_with("TCP") || protocol.starts_with("MPTCP") || protocol == "UNIX-STREAM" ||
                         (protocol == "UNIX" && UnixSocket::find(file.st_ino).value_or(UnixSocket()).is_stream);
  return is_stream ? file.st_ino : 0;
}

uint32_t far_end_of(pid_t thread, int fd) {
  struct stat file {};
  if (stat(proc::path(thread, cat("fd/", fd)).c_str(), &file) != 0) return 0;
  if (S_ISFIFO(file.st_mode)) return file.st_ino;
  return S_ISSOCK(file.st_mode) ? UnixSocket::find(file.st_ino).value_or(UnixSocket()).peer.value_or(0) : 0;
}

}  // namespace miscue
