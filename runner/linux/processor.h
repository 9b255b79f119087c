#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

/// All that depends on the processor, which has a folder of its own here. Each works on a thread that is stopped under
/// ptrace, and does nothing if the thread has been killed meanwhile.
namespace miscue::processor {

/// At a call's entry: has the kernel skip it and return `result`.
void skip_call(pid_t thread, int64_t result);

/// Sets an argument other than the first.
void set_argument(pid_t thread, int index, uint64_t value);

/// What the call that the thread was last in has returned. Nothing if it never ran.
std::optional<int64_t> last_result(pid_t thread);

/// A system call that has failed with EINTR.
struct BrokenCall {
  int number = 0;
  std::array<uint64_t, 6> args{};
};

/// Nothing unless the thread is on its way back from such a call, and that is a 64-bit one that really ran.
std::optional<BrokenCall> broken_call(pid_t thread);

/// Whether code for this ELF machine number is code that we can stop in.
bool is_native(uint16_t machine);

/// Where a thread stands. At a function's entry, the address that it will return to lies at `stack`.
struct Position {
  uint64_t code = 0;
  uint64_t stack = 0;
};

std::optional<Position> position(pid_t thread);
void jump(pid_t thread, uint64_t address);

/// Puts a value where a function or a system call leaves its result.
void set_result(pid_t thread, std::variant<int64_t, double> value);

std::string_view trap_instruction();
/// The `si_code` of a trap's SIGTRAP, and where the trap is for a thread that it has stopped.
extern const int kTrapCode;
uint64_t trap_address(Position stopped);
std::string_view system_call_instruction();
std::string_view return_instruction();

extern const size_t kLongestInstruction;
extern const size_t kLongestDetour;
/// How far from itself an instruction can refer to memory.
extern const uint64_t kReach;

/// Code to put at `to`, which does what the first instruction of `code` would do at `from`, and goes on where that
/// would. Nothing if the instruction is unknown, or what it refers to is out of reach from there.
std::optional<std::string> detour(std::string_view code, uint64_t from, uint64_t to);

/// An address at which the processor stops one thread: in front of the code there, or after a read or write of it.
struct Watch {
  uint64_t address = 0;
  bool is_code = false;

  bool operator==(const Watch&) const = default;
};

extern const size_t kMostWatches;

/// Replaces the thread's watches. Throws if the machine has none to give.
void set_watches(pid_t thread, std::span<const Watch> watches);

/// A thread that a watch on code has stopped is let past that watch once. This takes that back.
void forget_watch_stop(pid_t thread);

/// Sets the thread in front of a system call, made by the instruction at `address`. Returns what `restore` takes.
std::string prepare_call(pid_t thread, uint64_t address, int number, std::span<const uint64_t, 6> args);
void restore(pid_t thread, const std::string& saved);

}  // namespace miscue::processor
