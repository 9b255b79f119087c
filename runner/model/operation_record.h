#pragma once

#include <cstdint>
#include <string>

#include "runner/points/point.h"

namespace miscue {

/// An operation that was seen, as plain data for reports.
struct OperationRecord {
  static constexpr int kNone = -1;

  int pid = 0;
  /// The command line. Empty for the runner's own shell, which no `process` filter matches.
  std::string process;
  /// Empty for the main thread.
  std::string thread;
  /// A family; a system call that is in none; or "point", "function", "line", or what passed on a link.
  std::string call;
  /// Absolute, as typed. For a place in code, or on a link, what it is called.
  Strings paths;
  int fd = kNone;
  int port = kNone;
  /// For `open`: `read`, `write` or `create`.
  std::string mode;
  /// The first bytes written.
  std::string data;
  /// `ok`, a count, or an errno's name. Empty if it has not ended.
  std::string result;

  bool operator==(const OperationRecord&) const = default;
};

/// Whether a write of these bytes looks like an event loop waking itself through a pipe or a counter.
bool is_wake_up(int fd, std::string_view data);

/// Whether this program is one that runs the script which it is given.
bool is_interpreter(std::string_view program);

/// Whether the path belongs to the system or to a language's runtime, which every program reads as it starts.
bool is_system_path(std::string_view path);

}  // namespace miscue
