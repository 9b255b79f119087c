#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fixture/base/strings.h"

/// What /proc says of a process or a thread. Either may be gone at any moment, and then the answer is empty. If
/// we have no descriptor or memory left to ask with, these throw, since an empty answer would be a wrong one.
namespace miscue::proc {

/// After a call that has failed: throws if it did for lack of descriptors or memory.
void throw_if_exhausted(const std::string& what);

/// This very program, even if its file has since been rebuilt.
constexpr const char* kOwnProgram = "/proc/self/exe";

std::string path(pid_t id, std::string_view entry);
std::string read(pid_t id, std::string_view entry);
/// The same, but tells an empty file from one that is gone or refused.
std::optional<std::string> try_read(pid_t id, std::string_view entry);

/// Arguments on one line, joined by spaces.
std::string one_line(std::string arguments);
std::string command_line(pid_t id);

std::string thread_name(pid_t id);

/// The program's file, and the name that it was started by.
Strings program_paths(pid_t id);

/// The file that it runs, with links resolved: the script if it is a known interpreter, and else its own program.
std::string file_run_by(pid_t id);

/// The value after `key:` in a file of such lines.
std::string_view field(std::string_view text, std::string_view key);

/// The same for a process id, or 0.
pid_t id_in(std::string_view text, std::string_view key);

/// A set of signals from `status`, such as `SigCgt`, or from a signalfd's `fdinfo`.
uint64_t signals_in(std::string_view text, std::string_view key);
constexpr uint64_t signal_bit(unsigned signal) { return uint64_t{1} << (signal - 1); }

pid_t parent(pid_t id);
/// The id that a process or a thread has in its own PID namespace, or 0.
pid_t own_id(pid_t id);
/// The thread of that process that has this id in its own PID namespace.
std::optional<pid_t> thread_known_as(pid_t pid, int64_t own);
/// The process that a pidfd stands for; negative once that has been reaped.
pid_t process_behind(pid_t id, int fd);
/// The variables that it was started with, each as `NAME=value` and a null byte.
inline std::string environment(pid_t id) { return read(id, "environ"); }

/// The clock tick at which it started, which tells it from a later process with the same id.
std::optional<int64_t> start_time(pid_t id);

/// `R`, `S`, `D`, `t`, `Z` and so on, or 0.
char state(pid_t id);

/// Whether the thread is running, or is stopped only until its disk or its tracer has answered.
bool is_busy(pid_t thread);

/// The entries of a folder such as `task` or `fd`.
std::vector<int> numbers_in(pid_t id, std::string_view folder);
inline std::vector<pid_t> threads(pid_t pid) { return numbers_in(pid, "task"); }

/// Whether the descriptor has a flag such as O_NONBLOCK.
std::optional<bool> has_flag(pid_t id, int fd, unsigned flag);

/// One line of `maps`.
struct Mapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  /// Executable, and private, so that a write to it changes no file.
  bool is_code = false;
  uint64_t inode = 0;
  std::string file;
};

/// From the lowest address up.
std::vector<Mapping> mappings(pid_t id);

std::vector<pid_t> children(pid_t pid);

/// Every process below `pid`, each after its parent.
std::vector<pid_t> descendants(pid_t pid);

/// Whether any thread of the process has not ended.
bool is_alive(pid_t pid);

}  // namespace miscue::proc
