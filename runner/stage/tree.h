#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"

/// Signals for processes below this one, and for no others.
namespace miscue {

/// Makes the orphans below this process its own children, so that none can leave the tree.
void adopt_orphans();

/// For a tracee whose stop `waitpid` has told of.
void kill_stopped(pid_t tracee);

/// Throws unless /proc lists our children, without which none of this is safe.
void require_process_listing();

/// A process below this one, held by a descriptor so that its id cannot come to mean another.
class Descendant {
 public:
  /// Those that `choose` picks, each after its parent.
  static std::vector<Descendant> find(const std::function<bool(pid_t)>& choose);

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Readable once the process is gone.
  [[nodiscard]] int fd() const { return handle_.get(); }

  [[nodiscard]] bool signal(int number) const;

 private:
  Descendant(pid_t pid, Fd handle) : pid_(pid), handle_(std::move(handle)) {}

  pid_t pid_;
  Fd handle_;
};

/// Kills and reaps every child that `is_spared` does not claim, with all below it. Returns the command lines of any
/// that would not die within a few seconds, such as one that has become another user.
Strings end_children(const std::function<bool(pid_t)>& is_spared = nullptr);

}  // namespace miscue
