#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "fixture/base/strings.h"
#include "runner/linux/process_handle.h"

/// Signals for processes below this one, and for no others.
namespace miscue {

/// Makes the orphans below this process its own children, so that none can leave the tree. Also sets aside a
/// descriptor, so that `end_children` works when there is no other.
void adopt_orphans();

/// For a tracee whose stop `waitpid` has told of.
void kill_stopped(pid_t tracee);

/// Throws unless /proc lists our children and there are pidfds, without which none of this is safe.
void require_process_listing();

/// A process below this one.
class Descendant : public ProcessHandle {
 public:
  /// Those that `choose` picks, each after its parent. Throws rather than leave one out.
  static std::vector<Descendant> find(const std::function<bool(pid_t)>& choose);

 private:
  explicit Descendant(ProcessHandle process) : ProcessHandle(std::move(process)) {}
};

/// Returns false if there is no such process below this one.
bool signal_descendant(pid_t pid, int signal);

/// Kills and reaps every child that `is_spared` does not claim, with all below it. Returns the command lines of any
/// that would not die within a few seconds, such as one that has become another user.
Strings end_children(const std::function<bool(pid_t)>& is_spared = nullptr);

/// Kills what a test started for the run with this state folder, and returns when it is gone.
///
/// Those processes are the test's children and not the keeper's. They are known by what only this run could have given
/// them: its folder in the environment that they started with, or one of its fakes for their program. Whatever lies
/// below such a process goes with it. The run's own processes, and those above it, are left alone.
void end_outsiders(const std::string& state_folder);

}  // namespace miscue
