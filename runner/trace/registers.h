#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

/// All that depends on the processor. Each works on a thread that is stopped under ptrace, and does nothing if the
/// thread has been killed meanwhile.
namespace miscue::registers {

/// At a call's entry: has the kernel skip it and return `result`.
void skip_call(pid_t thread, int64_t result);

/// Sets an argument other than the first.
void set_argument(pid_t thread, int index, uint64_t value);

/// What the call that the thread was last in has returned. Nothing if it never ran.
std::optional<int64_t> last_result(pid_t thread);

}  // namespace miscue::registers
