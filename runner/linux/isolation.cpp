#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"
#include "runner/linux/launch.h"

namespace miscue {
namespace {

void enter_as_user() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) throw_errno("unshare");
  for (const auto& [name, text] : {std::pair<std::string, std::string>("setgroups", "deny"),
                                   {"uid_map", cat(user, " ", user, " 1")},
                                   {"gid_map", cat(group, " ", group, " 1")}}) {
    write_all(open_file("/proc/self/" + name, O_WRONLY).get(), text, name);
  }
}

}  // namespace

void isolate_network() {
  try {
    if (unshare(CLONE_NEWNET) != 0) enter_as_user();
    ifreq loopback{.ifr_ifrn = {"lo"}};
    loopback.ifr_flags = IFF_UP;
    if (ioctl(adopt(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket").get(), SIOCSIFFLAGS, &loopback) != 0)
      throw_errno("bringing up loopback");
  } catch (const std::system_error& error) {
    throw std::runtime_error(cat("\"isolate: network\" is not allowed here (", error.what(),
                                 "); it needs root or user namespaces. See the sysctls user.max_user_namespaces and "
                                 "kernel.apparmor_restrict_unprivileged_userns, or the container's seccomp profile"));
  }
}

}  // namespace miscue
