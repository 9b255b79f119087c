#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <utility>

namespace miscue {

/// Tells whether a thread sleeps in a wait of the program's own.
///
/// A Python thread that comes back from any system call must first get the interpreter's lock, and sleeps while another
/// thread has it. It has not got to its next statement then, so that sleep does not count.
class BlockWatch {
 public:
  BlockWatch(pid_t pid, pid_t thread) : pid_(pid), thread_(thread) {}

  [[nodiscard]] bool is_blocked() const;

 private:
  [[nodiscard]] bool sleeps_with_all_others() const;

  pid_t pid_;
  pid_t thread_;
  /// The addresses among which that lock lies, once they have been looked for. None if the program is not Python.
  mutable std::optional<std::pair<uint64_t, uint64_t>> interpreter_;
};

}  // namespace miscue
