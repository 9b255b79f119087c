#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// All that depends on the processor, which has a folder of its own here. Each works on a thread that is stopped under
/// ptrace, and does nothing if the thread has been killed meanwhile.
namespace miscue::processor {

/// At a call's entry: has the kernel skip it and return `result`.
void skip_call(pid_t thread, int64_t result);

/// Sets an argument other than the first.
void set_argument(pid_t thread, int index, uint64_t value);

/// What the call that the thread was last in has returned. Nothing if it may never have run.
std::optional<int64_t> last_result(pid_t thread, uint64_t first_argument);

/// A system call that has failed with EINTR.
struct BrokenCall {
  int number = 0;
  std::array<uint64_t, 6> args{};
};

/// Nothing unless the thread is on its way back from such a call, and that is a 64-bit one that really ran.
std::optional<BrokenCall> broken_call(pid_t thread);

/// Has that call made again, unless a signal's handler runs first.
void restart_call(pid_t thread, const BrokenCall& call);
/// The kernel's ERESTARTNOHAND, which asks it for that.
constexpr int64_t kRestartUnlessHandled = -514;

/// Whether the kernel has finished with a call by the time that it stops the thread for a signal. At such a stop,
/// `broken_call` then also takes any EINTR that is still in place for a new one, as after a handler has returned, and
/// `restart_call` sets the thread back in front of the call, whether or not a handler runs.
extern const bool kEndsCallsBeforeSignals;

/// Whether code for this ELF machine number is code that we can stop in.
bool is_native(uint16_t machine);

/// Where a thread stands.
struct Position {
  uint64_t code = 0;
  uint64_t stack = 0;
  /// The register in which a call leaves its return address, if it does not put that on the stack.
  uint64_t link = 0;
};

std::optional<Position> position(pid_t thread);
void jump(pid_t thread, uint64_t address);

/// Puts a value where a function or a system call leaves its result.
void set_result(pid_t thread, std::variant<int64_t, double> value);

/// No instruction is shorter, and each begins at a multiple of this length.
std::string_view trap_instruction();
/// The `si_code` of a trap's SIGTRAP, and where the trap is for a thread that it has stopped.
extern const int kTrapCode;
uint64_t trap_address(Position stopped);
std::string_view system_call_instruction();
std::string_view return_instruction();

/// How many bytes of code `detour` may look at.
extern const size_t kCodeForDetour;
extern const size_t kLongestDetour;
/// How far a detour can be from what its instruction refers to.
extern const uint64_t kReach;

/// Code to put at `to`, which does what the first instruction of `code` would do at `from`, and goes on where that
/// would. Nothing if the instruction is unknown, or what it refers to is out of reach from there.
std::optional<std::string> detour(std::string_view code, uint64_t from, uint64_t to);

/// A detour may leave a jump to the tracer, by a trap of its own. Where that jump leads, if this is such a trap.
std::optional<uint64_t> target_of_trap(pid_t thread, uint64_t address);

/// Empty if the thread can be taken through the instruction at `code` by a single step. If it must run freely instead,
/// these are the addresses at which it may come out.
std::vector<uint64_t> ways_out_of(pid_t thread, uint64_t code);

/// An address at which the processor stops one thread: in front of the code there, or at a read or write of it.
struct Watch {
  uint64_t address = 0;
  bool is_code = false;

  bool operator==(const Watch&) const = default;
};

/// Replaces the thread's watches by the first of these that it has room for. Throws if the machine has none to give.
void set_watches(pid_t thread, std::span<const Watch> watches);
constexpr const char* kNoWatches =
    "function and line points need the processor's debug registers, which this machine refuses";

/// Whether a thread that a watch has stopped gets past that watch when it goes on. If not, it has stopped in front of
/// the instruction, and would stop there again.
extern const bool kPassesWatches;

/// A thread that a watch on code has stopped is let past that watch once. This takes that back.
void forget_watch_stop(pid_t thread);

/// Sets the thread in front of a system call, made by the instruction at `address`. Returns what `restore` takes.
std::string prepare_call(pid_t thread, uint64_t address, int number, std::span<const uint64_t, 6> args);
void restore(pid_t thread, const std::string& saved);

}  // namespace miscue::processor
