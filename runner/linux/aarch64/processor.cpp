#include "runner/linux/processor.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstring>

#include "fixture/base/posix.h"
#include "runner/linux/aarch64/instruction.h"
#include "runner/linux/aarch64/registers.h"

namespace miscue::processor {
namespace {

/// x8 has the number of a system call. x0 has its first argument, and then its result.
constexpr size_t kCallNumber = 8;
constexpr int kNoCall = -1;

template <typename Change>
void change_registers(pid_t thread, const Change& change) {
  std::optional<user_regs_struct> all = read_registers(thread);
  if (!all) return;
  change(*all);
  write_set(thread, NT_PRSTATUS, *all);
}

/// The kernel keeps the number of the call that a thread is in apart from its registers.
void set_call_number(pid_t thread, int number) { write_set(thread, NT_ARM_SYSTEM_CALL, number); }

bool is_at_exit_of_call(pid_t thread) {
  __ptrace_syscall_info info{};
  return ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) > 0 && info.op == PTRACE_SYSCALL_INFO_EXIT;
}

/// The result has taken its register. The kernel keeps a copy, `orig_x0`, which is in no set of registers. It shows the
/// copy at a stop of seccomp's, and it knows the kind of a stop by the `si_code`, so that is changed for a moment. See
/// ptrace_get_syscall_info in its kernel/ptrace.c.
std::optional<uint64_t> first_argument_of_last_call(pid_t thread) {
  siginfo_t real{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &real) != 0) return std::nullopt;
  siginfo_t of_seccomp{};
  of_seccomp.si_signo = SIGTRAP;
  of_seccomp.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
  __ptrace_syscall_info info{};
  ptrace(PTRACE_SETSIGINFO, thread, nullptr, &of_seccomp);
  ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info);
  ptrace(PTRACE_SETSIGINFO, thread, nullptr, &real);
  return info.op == PTRACE_SYSCALL_INFO_SECCOMP ? std::optional(info.seccomp.args[0]) : std::nullopt;
}

/// The registers of SVE, which any system call clears. Empty if the thread or the processor does not use them.
std::string read_vectors(pid_t thread) {
  // The kernel's `user_sve_header`. See sve.rst in its documentation.
  struct Header {
    uint32_t size;
    uint32_t largest_size;
    uint16_t length;
    uint16_t largest_length;
    uint16_t flags;
    uint16_t reserved;
  };
  constexpr uint16_t kInUse = 1;
  const std::optional<Header> header = read_set<Header>(thread, NT_ARM_SVE);
  if (!header || (header->flags & kInUse) == 0) return "";
  std::string vectors(header->size, '\0');
  iovec room{vectors.data(), vectors.size()};
  return ptrace(PTRACE_GETREGSET, thread, NT_ARM_SVE, &room) == 0 ? vectors : "";
}

void write_vectors(pid_t thread, std::string vectors) {
  iovec all{vectors.data(), vectors.size()};
  if (!vectors.empty() && ptrace(PTRACE_SETREGSET, thread, NT_ARM_SVE, &all) != 0 && errno != ESRCH)
    throw_errno("cannot give a thread its vector registers back");
}

/// The kernel's `user_hwdebug_state`, whose header cannot be included beside the C library's.
struct DebugRegisters {
  struct Pair {
    uint64_t address;
    uint32_t control;
    uint32_t padding;
  };
  /// The low byte says how many pairs the processor has.
  uint32_t info;
  uint32_t padding;
  std::array<Pair, 16> pairs;
};

void set_watches_of_kind(pid_t thread, std::span<const Watch> watches, bool is_code) {
  // Switched on, for user code; then a bit for loads and one for stores; then a bit for each byte.
  constexpr uint32_t kOn = 1U | 2U << 1U;
  const uint32_t control = kOn | (is_code ? 0xfU << 5U : 3U << 3U | 0xffU << 5U);
  const int note = is_code ? NT_ARM_HW_BREAK : NT_ARM_HW_WATCH;
  const std::optional<DebugRegisters> old = read_set<DebugRegisters>(thread, note);
  if (!old && errno == ESRCH) return;
  const size_t room = old ? old->info & 0xffU : 0;
  if (room == 0) throw std::runtime_error(kNoWatches);

  DebugRegisters wanted{};
  size_t count = 0;
  for (const Watch& watch : watches) {
    if (watch.is_code == is_code && count < room) wanted.pairs.at(count++) = {watch.address, control, 0};
  }
  // The kernel sets up a counter for each pair that is written, so those that were never used are left out.
  while (count < room && old->pairs.at(count).address != 0) ++count;
  const size_t size = offsetof(DebugRegisters, pairs) + count * sizeof(DebugRegisters::Pair);
  if (count > 0 && !write_set(thread, note, wanted, size) && errno != ESRCH) throw_errno(kNoWatches);
}

}  // namespace

const int kTrapCode = TRAP_BRKPT;
// See do_signal in the kernel's arch/arm64/kernel/signal.c.
const bool kEndsCallsBeforeSignals = true;
const bool kPassesWatches = false;

void skip_call(pid_t thread, int64_t result) {
  set_call_number(thread, kNoCall);
  set_result(thread, result);
}

void set_argument(pid_t thread, int index, uint64_t value) {
  change_registers(thread, [=](user_regs_struct& all) { all.regs[index] = value; });
}

std::optional<int64_t> last_result(pid_t thread, uint64_t first_argument) {
  const auto all = read_registers(thread);
  // A call that never ran, or is to be restarted, has its argument in that place.
  if (!all || all->regs[0] == first_argument) return std::nullopt;
  return static_cast<int64_t>(all->regs[0]);
}

std::optional<BrokenCall> broken_call(pid_t thread) {
  const auto all = read_registers(thread);
  if (!all || static_cast<int64_t>(all->regs[0]) != -EINTR) return std::nullopt;
  BrokenCall call{kNoCall};
  if (is_at_exit_of_call(thread)) {
    call.number = read_set<int>(thread, NT_ARM_SYSTEM_CALL).value_or(kNoCall);
  } else if (Instruction::at(thread, all->pc - kInstructionSize).is_system_call()) {
    call.number = static_cast<int>(all->regs[kCallNumber]);
  }
  const std::optional<uint64_t> first = call.number < 0 ? std::nullopt : first_argument_of_last_call(thread);
  if (!first) return std::nullopt;
  std::copy_n(all->regs, call.args.size(), call.args.begin());
  call.args[0] = *first;
  return call;
}

void restart_call(pid_t thread, const BrokenCall& call) {
  if (is_at_exit_of_call(thread)) return set_result(thread, kRestartUnlessHandled);
  change_registers(thread, [&call](user_regs_struct& all) {
    all.regs[0] = call.args[0];
    all.pc -= kInstructionSize;
  });
}

bool is_native(uint16_t machine) { return machine == EM_AARCH64; }

std::optional<Position> position(pid_t thread) {
  const auto all = read_registers(thread);
  return all ? std::optional(Position{all->pc, all->sp, all->regs[kLink]}) : std::nullopt;
}

void jump(pid_t thread, uint64_t address) {
  // After a branch through a register, these bits make the processor refuse any instruction but a landing pad.
  constexpr uint64_t kBranchType = 3U << 10U;
  change_registers(thread, [address](user_regs_struct& all) {
    all.pc = address;
    all.pstate &= ~kBranchType;
  });
}

void set_result(pid_t thread, std::variant<int64_t, double> value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return set_argument(thread, 0, *whole);
  auto floats = read_set<user_fpsimd_struct>(thread, NT_PRFPREG);
  if (!floats) return;
  std::memcpy(floats->vregs, &std::get<double>(value), sizeof(double));
  write_set(thread, NT_PRFPREG, *floats);
}

// brk #0, svc #0 and ret.
std::string_view trap_instruction() { return {"\x00\x00\x20\xd4", kInstructionSize}; }
std::string_view system_call_instruction() { return {"\x01\x00\x00\xd4", kInstructionSize}; }
std::string_view return_instruction() { return {"\xc0\x03\x5f\xd6", kInstructionSize}; }
uint64_t trap_address(Position stopped) { return stopped.code; }

std::vector<uint64_t> ways_out_of(pid_t thread, uint64_t code) {
  if (Instruction::at(thread, code).is_system_call()) return {code + kInstructionSize};
  return ways_out_of_atomic_sequence(thread, code);
}

void set_watches(pid_t thread, std::span<const Watch> watches) {
  for (const bool is_code : {true, false}) set_watches_of_kind(thread, watches, is_code);
}

// No watch lets a thread past, so there is nothing to take back.
void forget_watch_stop(pid_t /*thread*/) {}

std::string prepare_call(pid_t thread, uint64_t address, int number, std::span<const uint64_t, 6> args) {
  const user_regs_struct saved = read_registers(thread).value_or(user_regs_struct{});
  jump(thread, address);
  change_registers(thread, [=](user_regs_struct& all) {
    all.regs[kCallNumber] = number;
    std::ranges::copy(args, all.regs);
  });
  return std::string(reinterpret_cast<const char*>(&saved), sizeof saved) + read_vectors(thread);
}

void restore(pid_t thread, const std::string& saved) {
  change_registers(thread, [&saved](user_regs_struct& all) { std::memcpy(&all, saved.data(), sizeof all); });
  // Otherwise the kernel could take what the program has in x0 for a wish to restart the call. Some kernels would also
  // drop the vectors again, as they do for a thread that is in a call.
  set_call_number(thread, kNoCall);
  write_vectors(thread, saved.substr(sizeof(user_regs_struct)));
}

}  // namespace miscue::processor
