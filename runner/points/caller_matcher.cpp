#include "runner/points/caller_matcher.h"

#include <fnmatch.h>

#include <algorithm>

#include "runner/linux/proc.h"

namespace miscue {

CallerMatcher::CallerMatcher(PointId id, const SourceContext& run) : id_(id), counter_(run.counter) {
  const Point& point = run.points[id];
  if (point.process) process_ = point.process->bind(run.lookup);
  if (point.exe) exe_.emplace(*point.exe, run.lookup);
  if (point.thread) thread_ = point.thread->expand(run.lookup);
}

const char* CallerMatcher::mismatch(const Caller& caller) const {
  // What Linux keeps of a thread's name.
  constexpr size_t kThreadNameLength = 15;
  if (const char* relative = counter_.refusal(id_, caller.actor())) return relative;
  if (!matches_command(caller)) return "process";
  if (thread_) {
    const std::string name = caller.name ? std::string(*caller.name) : proc::thread_name(caller.thread);
    if (name != thread_->substr(0, kThreadNameLength) && fnmatch(thread_->c_str(), name.c_str(), 0) != 0)
      return "thread";
  }
  return matches_program(caller) ? nullptr : "exe";
}

bool CallerMatcher::matches_command(const Caller& caller) const {
  // A program may have given itself another title since it started, and the user may know it by either.
  return !process_ || (!caller.command.empty() && (names(caller.command) || names(proc::command_line(caller.thread))));
}

bool CallerMatcher::matches_program(const Caller& caller) const {
  return !exe_ || std::ranges::any_of(proc::program_paths(caller.thread),
                                      [this](const std::string& path) { return exe_->matches(path); });
}

}  // namespace miscue
