#pragma once

#include "runner/commands/hunt/code/course.h"
#include "runner/commands/hunt/focus.h"

namespace miscue {

/// A line in front of which a thread may be overtaken.
struct Opening {
  /// One pass at that line.
  StepKey pass = 0;
  /// Those that came to it.
  std::vector<StepKey> parties;
  /// Only their order matters.
  int promise = 0;
  /// For a `select`, another case than the one that it took.
  int choice = 0;
};

/// The lines that threads run side by side, the most promising first.
///
/// Most races need one switch in the right place: between two accesses of one thread to what another changes, after an
/// unlock, or between two locks. miscue sees no memory, so it takes a word of the source for a variable. A wrong guess
/// only changes the order in which the lines are tried.
std::vector<Opening> find_openings(const Course& course, const Focus& focus, uint64_t seed);

/// Whether it is a line that a thread can be held at by a schedule.
bool is_thread_step(const Course& course, const CodeStep& step);
/// Whether the line seems to start, wait for or speak to another thread.
bool synchronises(const std::string& line);

}  // namespace miscue
