#include "runner/model/operation_record.h"

namespace miscue {

const Strings& family_names() {
  static const Strings names = {"open",   "stat",   "read",   "write",    "close", "list",   "rename", "link",
                                "unlink", "mkdir",  "rmdir",  "truncate", "chmod", "sync",   "lock",   "unlock",
                                "bind",   "listen", "accept", "connect",  "spawn", "thread", "exec",   "exit",
                                "wait",   "kill",   "sleep",  "chdir",    "umask"};
  return names;
}

const Strings& mode_names() {
  static const Strings names = {"read", "write", "create"};
  return names;
}

bool is_wake_up(int fd, std::string_view data) {
  return fd > 2 && (data.size() <= 1 || (data.size() <= 16 && contains(data, {"\0", 1})));
}

bool is_interpreter(std::string_view program) {
  const std::string_view name = base_name(program);
  const std::string without_version(name.substr(0, name.find_first_of("0123456789")));
  return contains(" sh bash dash zsh python node nodejs perl ruby ", " " + without_version + " ");
}

bool is_system_path(std::string_view path) {
  constexpr std::array kStarts = {"/usr/",          "/lib",        "/bin/",       "/sbin/",
                                  "/etc/",          "/sys/",       "/selinux",    "/nix/store/",
                                  "/var/run/nscd/", "/var/cache/", "/proc/self/", "/proc/thread-self/",
                                  "/proc/sys/",     "/proc/net/",  "/dev/",       "/tmp/hsperfdata_"};
  constexpr std::array kParts = {"/node_modules", "/__pycache__",    "/lib/python",    "/site-packages",
                                 "/pyvenv.cfg",   "/pybuilddir.txt", "/glibc-hwcaps/", "/.pyenv/",
                                 "/.nvm/",        "/.rustup/",       "/.sdkman/"};
  if (path.starts_with("/dev/shm/") || path.starts_with("/usr/src/")) return false;
  const bool is_machine_wide = path.starts_with("/proc/") && path.find('/', 6) == std::string::npos &&
                               path.find_first_of("0123456789") == std::string::npos;
  return is_machine_wide || path.ends_with(".so") || contains(path, ".so.") ||
         std::ranges::any_of(kStarts, [path](const char* start) { return path.starts_with(start); }) ||
         std::ranges::any_of(kParts, [path](const char* part) { return contains(path, part); });
}

}  // namespace miscue
