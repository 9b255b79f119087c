#pragma once

#include <optional>
#include <vector>

#include "runner/linux/processor.h"

namespace miscue::processor {

/// One call of a function, from its entry until it has returned or has been abandoned.
///
/// It has returned when the thread is at the return address with the stack as it was, which tells it from a recursive
/// call. A watch on that code shows it.
///
/// An exception or a `longjmp` never comes there. To see those, the function is stepped until it saves its return
/// address on the stack, and that slot is watched too:
/// - If the function loads it again, it is about to return or to jump to another function, so the search starts anew.
/// - Other code that reads it may be an unwinder. It is stepped, but not what it calls, to see if it drops the frame.
/// - If it is overwritten, the frame is gone. A `longjmp` is seen only so.
class FollowedCall {
 public:
  enum class Progress { kNeedsStep, kRuns, kReturned, kAbandoned };

  FollowedCall(pid_t thread, Position entry);

  /// Takes note of where the thread has stopped.
  Progress look(Position now);

  /// What must stop the thread while it runs.
  [[nodiscard]] std::vector<Watch> watches() const;

 private:
  Progress find_slot(Position now, std::optional<uint64_t> store);
  Progress follow_reader(Position now);
  Progress step_if_possible(Position now);

  pid_t thread_;
  Position end_;
  /// Where the return address lies, and its value there, which may be signed.
  std::optional<uint64_t> slot_;
  uint64_t saved_ = 0;
  /// Where the instruction of the latest step stores the link register.
  std::optional<uint64_t> store_;
  /// The address of that instruction.
  uint64_t stepped_ = 0;
  int steps_left_;
  /// Where the slot's reader comes back from a call of its own.
  std::optional<Position> reader_resumes_;
};

/// Whether the link register has this return address. Pointer authentication changes only its high bits.
inline bool links_to(Position now, uint64_t address) {
  return static_cast<uint32_t>(now.link) == static_cast<uint32_t>(address);
}

/// Whether the instruction at `stepped`, which has brought the thread here, was a call.
bool has_called(uint64_t stepped, Position now);

}  // namespace miscue::processor
