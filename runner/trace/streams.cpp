#include "runner/trace/streams.h"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>

#include "fixture/base/posix.h"
#include "runner/trace/proc.h"

namespace miscue {
namespace {

/// sock_diag(7). The peer is the first attribute of the answer, since it is the only one asked for.
uint32_t unix_peer_of(uint32_t inode) {
  const struct {
    nlmsghdr header;
    unix_diag_req body;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
             {.sdiag_family = AF_UNIX, .udiag_ino = inode, .udiag_show = UDIAG_SHOW_PEER, .udiag_cookie = {~0U, ~0U}}};
  struct {
    nlmsghdr header;
    unix_diag_msg about;
    nlattr attribute;
    uint32_t peer;
  } answer{};
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const bool answered = send(kernel.get(), &question, sizeof question, 0) > 0 &&
                        recv(kernel.get(), &answer, sizeof answer, 0) == sizeof answer;
  return answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.attribute.nla_type == UNIX_DIAG_PEER
             ? answer.peer
             : 0;
}

}  // namespace

uint32_t stream_behind(pid_t thread, int fd) {
  const std::string path = proc::path(thread, cat("fd/", fd));
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))) return 0;
  if (S_ISFIFO(file.st_mode)) return file.st_ino;
  std::array<char, 32> name{};
  getxattr(path.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
  const std::string_view protocol = name.data();
  return protocol.starts_with("TCP") || protocol == "UNIX-STREAM" ? file.st_ino : 0;
}

uint32_t far_end_of(pid_t thread, int fd) {
  struct stat file {};
  if (stat(proc::path(thread, cat("fd/", fd)).c_str(), &file) != 0) return 0;
  return S_ISFIFO(file.st_mode) ? file.st_ino : S_ISSOCK(file.st_mode) ? unix_peer_of(file.st_ino) : 0;
}

}  // namespace miscue
