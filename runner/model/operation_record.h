#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "fixture/base/strings.h"
#include "runner/model/actor.h"

namespace miscue {

/// What a system call means to the user, whichever one the runtime picks.
enum class Family : uint8_t {
  kOpen,
  kStat,
  kRead,
  kWrite,
  kClose,
  kList,
  kRename,
  kLink,
  kUnlink,
  kMkdir,
  kRmdir,
  kTruncate,
  kChmod,
  kSync,
  kLock,
  kUnlock,
  kBind,
  kListen,
  kAccept,
  kConnect,
  kSpawn,
  kThread,
  kExec,
  kExit,
  kWait,
  kKill,
  kSleep,
  kChdir,
  kUmask,
  /// A call that is in no family, and that only `syscall:` can name.
  kOther,
};

enum class OpenMode : uint8_t { kRead, kWrite, kCreate };

/// Their names, in the order of each enumeration.
const Strings& family_names();
const Strings& mode_names();
inline const std::string& family_name(Family family) { return family_names()[static_cast<size_t>(family)]; }

inline bool is_among(Family family, std::initializer_list<Family> list) { return std::ranges::count(list, family) > 0; }

/// An operation that was seen, as plain data for reports.
struct OperationRecord {
  static constexpr int kNone = -1;

  Actor actor;
  /// The command line. Empty for the runner's own shell, which no `process` filter matches.
  std::string process;
  /// The name of the thread or the task. Empty for the main thread.
  std::string thread;
  /// A family; a system call that is in none; or "point", "function", "line", "await", or what passed on a link.
  std::string call;
  /// Absolute, as typed. For a place in code, or on a link, what it is called.
  Strings paths;
  int fd = kNone;
  int port = kNone;
  /// For `open`: `read`, `write` or `create`.
  std::string mode;
  /// The first bytes written, or the text of a line.
  std::string data;
  /// `ok`, a count, or an errno's name. Empty if it has not ended.
  std::string result;

  [[nodiscard]] bool is_in_code() const { return call == "line" || call == "function" || call == "await"; }
  bool operator==(const OperationRecord&) const = default;
};

/// Whether a write of these bytes looks like an event loop waking itself through a pipe or a counter.
bool is_wake_up(int fd, std::string_view data);

/// Whether this program is one that runs the script which it is given.
bool is_interpreter(std::string_view program);

/// Whether the path belongs to the system or to a language's runtime, which every program reads as it starts.
bool is_system_path(std::string_view path);

}  // namespace miscue
