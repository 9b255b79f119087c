#include "runner/linux/blocked/block_watch.h"

#include <algorithm>

#include "runner/linux/blocked/sleeping_thread.h"
#include "runner/linux/breakpoints/binary.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

/// From 3.7 on, CPython keeps the mutexes and condition variables of its global lock inside `_PyRuntime`, which the
/// program or its libpython exports. The locks that Python code makes are on the heap.
std::pair<uint64_t, uint64_t> python_runtime_in(pid_t thread) {
  const std::string program = read_link(proc::path(thread, "exe"));
  for (const proc::Mapping& mapping : proc::mappings(thread)) {
    const bool is_program = mapping.file == program;
    if (mapping.offset != 0 || !(is_program || base_name(mapping.file).starts_with("libpython"))) continue;
    const Binary file(proc::path(thread, is_program ? "exe" : "root" + mapping.file), false);
    if (const auto place = file.exported_variable("_PyRuntime"))
      return {mapping.begin + place->first, mapping.begin + place->second};
  }
  return {};
}

}  // namespace

bool BlockWatch::is_blocked() const {
  if (proc::state(thread_) != 'S') return false;
  if (!interpreter_) interpreter_ = python_runtime_in(thread_);
  const auto [begin, end] = *interpreter_;
  if (begin == end) return true;
  const SleepingThread sleeper(pid_, thread_, 'S', {});
  if (sleeper.is_hidden()) return sleeps_with_all_others();
  const uint64_t futex = sleeper.futex().value_or(0);
  return sleeper.is_in_call() && (futex < begin || futex >= end);
}

// Under Yama, /proc does not show the calls of a fixture's test, which is not below the keeper. But a thread waits for
// the lock only while another runs, and is woken before that one sleeps.
bool BlockWatch::sleeps_with_all_others() const {
  const auto switches = [this] {
    const std::string status = proc::read(thread_, "status");
    return cat(proc::field(status, "State"), proc::field(status, "voluntary_ctxt_switches"));
  };
  const std::string before = switches();
  const auto runs = [](pid_t thread) { return proc::state(thread) != 'S'; };
  return before.starts_with('S') && std::ranges::none_of(proc::threads(pid_), runs) && switches() == before;
}

}  // namespace miscue
