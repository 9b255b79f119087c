#include "runner/linux/tracer/syscall_table.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/file.h>

#include <csignal>
#include <map>
#include <memory>

#include "runner/linux/memory.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

using enum Family;
using Bytes = SyscallSpec::Bytes;

constexpr uint32_t kWhole = UINT32_MAX;
constexpr SyscallSpec::PathArg kFirst{.text = 0};
constexpr SyscallSpec::PathArg kAt{0, 1};
constexpr SyscallSpec::PathArg kLinkText{.text = 0, .is_link_text = true};

bool unlocks(const RawCall& call) {
  const auto lock = read_value<struct flock>(call.thread, call.args[2]);
  return lock && lock->l_type == F_UNLCK;
}
bool locks(const RawCall& call) { return !unlocks(call); }

bool clones_thread(const RawCall& call) {
  return (read_value<uint64_t>(call.thread, call.args[0]).value_or(0) & CLONE_THREAD) != 0;
}
bool clones_process(const RawCall& call) { return !clones_thread(call); }

bool is_last_thread(const RawCall& call) { return proc::threads(call.thread).size() == 1; }

/// Go's runtime preempts its own threads with SIGURG, many times a second.
bool is_not_preemption(const RawCall& call) { return call.args[2] != SIGURG; }

/// A wait for nothing but a signal is no sleep. On arm64, that is how the C library does `pause`.
template <size_t kArgument>
bool has_time_limit(const RawCall& call) {
  return call.args[kArgument] != 0;
}
bool poll_has_time_limit(const RawCall& call) { return static_cast<int>(call.args[2]) >= 0; }

void add_path_calls(std::vector<SyscallSpec>& rows) {
  // With AT_EMPTY_PATH the question is about a descriptor, which is how the C library does fstat.
  const auto by_path = [](int8_t flags) { return SyscallSpec::ArgTest{flags, AT_EMPTY_PATH, 0}; };
  rows.insert(rows.end(), {
                              {"open", kOpen, {}, nullptr, kFirst, {}, true, 1},
                              {"openat", kOpen, {}, nullptr, kAt, {}, true, 2},
                              {"openat2", kOpen, {}, nullptr, kAt, {}, true, 2},
                              {"creat", kOpen, {}, nullptr, kFirst, {}, true},
                              {"newfstatat", kStat, by_path(3), nullptr, kAt, {}, true, 3},
                              {"statx", kStat, by_path(2), nullptr, kAt, {}, true, 2},
                              {"faccessat2", kStat, by_path(3), nullptr, kAt, {}, true, 3},
                              {"unlinkat", kUnlink, {2, AT_REMOVEDIR, 0}, nullptr, kAt},
                              {"unlinkat", kRmdir, {2, AT_REMOVEDIR, AT_REMOVEDIR}, nullptr, kAt},
                              {"rename", kRename, {}, nullptr, kFirst, {.text = 1}},
                              {"renameat", kRename, {}, nullptr, kAt, {2, 3}},
                              {"renameat2", kRename, {}, nullptr, kAt, {2, 3}},
                              {"link", kLink, {}, nullptr, kFirst, {.text = 1}},
                              {"linkat", kLink, {}, nullptr, kAt, {2, 3}},
                              {"symlink", kLink, {}, nullptr, kLinkText, {.text = 1}},
                              {"symlinkat", kLink, {}, nullptr, kLinkText, {1, 2}},
                          });
  const auto add = [&rows](std::initializer_list<std::pair<const char*, Family>> calls, SyscallSpec::PathArg path,
                           bool follows) {
    for (const auto& [name, family] : calls)
      rows.push_back({.name = name, .family = family, .path = path, .follows_links = follows});
  };
  add({{"stat", kStat},
       {"access", kStat},
       {"statfs", kStat},
       {"truncate", kTruncate},
       {"chmod", kChmod},
       {"execve", kExec},
       {"chdir", kChdir},
       {"chown", kOther},
       {"utimes", kOther},
       {"getxattr", kOther},
       {"setxattr", kOther}},
      kFirst, true);
  add({{"faccessat", kStat},
       {"fchmodat", kChmod},
       {"fchmodat2", kChmod},
       {"execveat", kExec},
       {"fchownat", kOther},
       {"utimensat", kOther}},
      kAt, true);
  add({{"lstat", kStat},
       {"readlink", kStat},
       {"unlink", kUnlink},
       {"mkdir", kMkdir},
       {"rmdir", kRmdir},
       {"mknod", kOther},
       {"lchown", kOther}},
      kFirst, false);
  add({{"readlinkat", kStat}, {"mkdirat", kMkdir}, {"mknodat", kOther}}, kAt, false);
  add({{"inotify_add_watch", kOther}}, {.text = 1}, true);
}

void add_transfers(std::vector<SyscallSpec>& rows) {
  const auto add = [&rows](Family family, Bytes bytes, std::initializer_list<const char*> names) {
    for (const char* name : names) rows.push_back({.name = name, .family = family, .fd = 0, .bytes = bytes});
  };
  add(kRead, Bytes::kBuffer, {"read", "pread64", "recvfrom"});
  add(kRead, Bytes::kVector, {"readv", "preadv", "preadv2"});
  add(kRead, Bytes::kMessage, {"recvmsg"});
  add(kRead, Bytes::kMessages, {"recvmmsg"});
  add(kWrite, Bytes::kBuffer, {"write", "pwrite64", "sendto"});
  add(kWrite, Bytes::kVector, {"writev", "pwritev", "pwritev2", "vmsplice"});
  add(kWrite, Bytes::kMessage, {"sendmsg"});
  add(kWrite, Bytes::kMessages, {"sendmmsg"});
  const auto add_copy = [&rows](const char* name, int8_t from, int8_t offset, int8_t to, int8_t count) {
    rows.push_back({.name = name,
                    .family = kWrite,
                    .fd = to,
                    .bytes = Bytes::kCopy,
                    .count = count,
                    .source = from,
                    .source_offset = offset});
    rows.push_back({.name = name, .family = kRead, .fd = from, .bytes = Bytes::kCopy, .count = count});
  };
  add_copy("sendfile", 1, 2, 0, 3);
  add_copy("splice", 0, 1, 2, 4);
  add_copy("copy_file_range", 0, 1, 2, 4);
}

void add_descriptor_calls(std::vector<SyscallSpec>& rows) {
  const auto add = [&rows](Family family, std::initializer_list<const char*> names) {
    for (const char* name : names) rows.push_back({.name = name, .family = family, .fd = 0});
  };
  add(kClose, {"close"});
  add(kList, {"getdents", "getdents64"});
  add(kTruncate, {"ftruncate"});
  add(kChmod, {"fchmod"});
  add(kChdir, {"fchdir"});
  add(kSync, {"fsync", "fdatasync", "syncfs", "sync_file_range"});
  add(kListen, {"listen"});
  add(kAccept, {"accept", "accept4"});
  add(kOther, {"fstat", "fchown", "fallocate", "lseek", "ioctl", "dup", "dup2", "dup3", "shutdown", "setsockopt"});
  rows.push_back({.name = "bind", .family = kBind, .fd = 0, .has_address = true});
  rows.push_back({.name = "connect", .family = kConnect, .fd = 0, .has_address = true});
  rows.push_back({.name = "flock", .family = kLock, .only = {1, LOCK_UN, 0}, .fd = 0});
  rows.push_back({.name = "flock", .family = kUnlock, .only = {1, LOCK_UN, LOCK_UN}, .fd = 0});
  for (const uint32_t command : {F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW}) {
    rows.push_back({.name = "fcntl", .family = kLock, .only = {1, kWhole, command}, .only_if = locks, .fd = 0});
    rows.push_back({.name = "fcntl", .family = kUnlock, .only = {1, kWhole, command}, .only_if = unlocks, .fd = 0});
  }
}

void add_process_calls(std::vector<SyscallSpec>& rows) {
  rows.insert(rows.end(), {
                              {"umask", kUmask},
                              {"sync", kSync},
                              {"msync", kSync},
                              {"fork", kSpawn},
                              {"vfork", kSpawn},
                              {"clone", kSpawn, {0, CLONE_THREAD, 0}},
                              {"clone", kThread, {0, CLONE_THREAD, CLONE_THREAD}},
                              {"clone3", kSpawn, {}, clones_process},
                              {"clone3", kThread, {}, clones_thread},
                              {"exit_group", kExit},
                              {"exit", kExit, {}, is_last_thread},
                              {"wait4", kWait},
                              {"waitid", kWait},
                              {"kill", kKill},
                              {"tkill", kKill},
                              {"tgkill", kKill, {}, is_not_preemption},
                              {"pidfd_send_signal", kKill},
                              {"rt_sigqueueinfo", kKill},
                              {"rt_tgsigqueueinfo", kKill},
                              {"nanosleep", kSleep},
                              {"clock_nanosleep", kSleep},
                              // Some runtimes sleep by waiting on no descriptors.
                              {"select", kSleep, {0, kWhole, 0}, has_time_limit<4>},
                              {"pselect6", kSleep, {0, kWhole, 0}, has_time_limit<4>},
                              {"poll", kSleep, {1, kWhole, 0}, poll_has_time_limit},
                              {"ppoll", kSleep, {1, kWhole, 0}, has_time_limit<2>},
                          });
}

std::vector<SyscallSpec> rows_of_all_processors() {
  std::vector<SyscallSpec> rows;
  for (const auto add : {add_path_calls, add_transfers, add_descriptor_calls, add_process_calls}) add(rows);
  return rows;
}

}  // namespace

std::span<const SyscallSpec> syscall_table() {
  static const std::vector<SyscallSpec> specs = [] {
    std::vector<SyscallSpec> rows = rows_of_all_processors();
    for (SyscallSpec& row : rows) row.number = syscall_number(row.name);
    std::erase_if(rows, [](const SyscallSpec& row) { return row.number < 0; });
    return rows;
  }();
  return specs;
}

std::span<const SyscallSpec* const> specs_of(int number) {
  static const auto index = [] {
    std::map<int, std::vector<const SyscallSpec*>> rows;
    for (const SyscallSpec& spec : syscall_table()) rows[spec.number].push_back(&spec);
    return rows;
  }();
  const auto found = index.find(number);
  return found == index.end() ? std::span<const SyscallSpec* const>() : found->second;
}

Family family_of_syscall(std::string_view name) {
  const std::vector<SyscallSpec> rows = rows_of_all_processors();
  const auto found = std::ranges::find(rows, name, &SyscallSpec::name);
  // What only sometimes belongs to a family, as `poll` to `sleep`, is mostly something else.
  return found == rows.end() || found->only.index != SyscallSpec::kNone ? kOther : found->family;
}

int syscall_number(const std::string& name) { return seccomp_syscall_resolve_name(name.c_str()); }

std::string syscall_name(int number) {
  const std::unique_ptr<char, void (*)(void*)> name(seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number), free);
  return name ? name.get() : cat("system call ", number);
}

Strings syscall_names() {
  // Above this lie only the calls of the x32 ABI.
  constexpr int kHighestNumber = 512;
  Strings names;
  for (int number = 0; number < kHighestNumber; ++number) {
    if (std::string name = syscall_name(number); !contains(name, " ")) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace miscue
