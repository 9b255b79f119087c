#include "runner/linux/tracer/go_self_tests.h"

#include <arpa/inet.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <utility>

#include "runner/linux/breakpoints/binary.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/streams.h"

namespace miscue {
namespace {

bool is_go_program(pid_t thread) { return Binary(proc::path(thread, "exe"), false).has_section(".go.buildinfo"); }

/// Port 0 on [::1] or [::ffff:127.0.0.1], for TCP. A Go listener would have SO_REUSEADDR.
bool tries_ipv6(const RawCall& call, pid_t pid) {
  const auto address = read_value<sockaddr_in6>(call.thread, call.args[1]);
  if (!address || address->sin6_family != AF_INET6 || address->sin6_port != 0) return false;
  const in6_addr& host = address->sin6_addr;
  const bool is_loopback =
      IN6_IS_ADDR_LOOPBACK(&host) || (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr32[3] == htonl(INADDR_LOOPBACK));
  if (!is_loopback || !is_go_program(call.thread)) return false;
  const Fd socket = borrow_descriptor(pid, static_cast<int>(call.args[0]));
  return socket_option<int>(socket, SO_TYPE) == SOCK_STREAM && socket_option<int>(socket, SO_REUSEADDR) == 0;
}

}  // namespace

bool GoSelfTests::claims(const RawCall& call, pid_t pid) {
  if (is_clone_) return true;
  if (call.number == SYS_bind) return tries_ipv6(call, pid);
  if (call.number == SYS_pidfd_open)
    return !has_begun_ && proc::own_id(pid) == static_cast<pid_t>(call.args[0]) && !std::exchange(has_opened_, true) &&
           is_go_program(call.thread);
  const auto fd = static_cast<int>(call.args[1]);
  if (!has_begun_ && call.number == SYS_waitid && call.args[0] == P_PIDFD &&
      proc::process_behind(call.thread, fd) == pid) {
    own_pidfd_ = fd;
    return has_begun_ = true;
  }
  // Its close is seen only if a point could match it.
  if (own_pidfd_ && proc::process_behind(call.thread, *own_pidfd_) != pid) own_pidfd_.reset();
  return own_pidfd_ && claims_in_pidfd_test(call);
}

bool GoSelfTests::claims_in_pidfd_test(const RawCall& call) {
  const auto first = static_cast<int>(call.args[0]);
  switch (call.number) {
    case SYS_pidfd_send_signal:
      return first == own_pidfd_ && call.args[1] == 0;
    case SYS_clone:
      // A signal may make the kernel restart it.
      if ((call.args[0] & ~CSIGNAL) != kCloneFlags || clone_ == Clone::kDone) return false;
      clone_ = Clone::kUnderWay;
      return true;
    case SYS_waitid:
      if (first != P_PIDFD || clone_ != Clone::kDone) return false;
      childs_pidfd_ = childs_pidfd_.value_or(static_cast<int>(call.args[1]));
      return childs_pidfd_ == static_cast<int>(call.args[1]);
    case SYS_close:
      return first == childs_pidfd_ || (first == own_pidfd_ && std::exchange(own_pidfd_, std::nullopt));
    default:
      return false;
  }
}

GoSelfTests GoSelfTests::for_child() {
  GoSelfTests child;
  child.is_clone_ = clone_ == Clone::kUnderWay;
  if (child.is_clone_) clone_ = Clone::kDone;
  return child;
}

}  // namespace miscue
