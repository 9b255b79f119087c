#include "runner/linux/processor.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <utility>

#include "fixture/base/posix.h"
#include "fixture/base/scope_exit.h"
#include "runner/linux/memory.h"

namespace miscue::processor {
namespace {

void poke(pid_t thread, size_t offset, uint64_t value) { ptrace(PTRACE_POKEUSER, thread, offset, value); }

std::optional<user_regs_struct> read_registers(pid_t thread) {
  user_regs_struct all{};
  return ptrace(PTRACE_GETREGS, thread, nullptr, &all) == 0 ? std::optional(all) : std::nullopt;
}

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// None of these sequences changes a register or a flag, and each works at any address.

/// jmp *0(%rip), with the target behind it.
std::string jump_to(uint64_t target) { return std::string("\xff\x25\0\0\0\0", 6) + bytes_of(target); }

/// Two of movl $half, offset(%rsp).
std::string store_on_stack(uint64_t value, char offset) {
  const std::string move = "\xc7\x44\x24";
  return move + offset + bytes_of(value).substr(0, 4) + move + static_cast<char>(offset + 4) +
         bytes_of(value).substr(4);
}

/// A call must leave its own return address, or no exception could pass it.
std::string displaced_call(const cs_x86& call, std::string copy, uint64_t next) {
  const cs_x86_op& target = call.operands[0];
  // push %rax only makes room.
  if (target.type == X86_OP_IMM) return '\x50' + store_on_stack(next, 0) + jump_to(target.imm);
  // "call *X" is FF /2 and "push X" is FF /6. Then: push (%rsp); the return address over the first copy; ret.
  constexpr char kCallToPush = (0x2 ^ 0x6) << 3;
  copy[call.encoding.modrm_offset] ^= kCallToPush;
  return copy + "\xff\x34\x24" + store_on_stack(next, 8) + "\xc3";
}

/// The copy keeps its condition, and branches over one jump to another.
std::string displaced_branch(const cs_x86& branch, std::string copy, uint64_t next) {
  const uint8_t opcode = branch.opcode[0];
  const size_t width = opcode == 0x0f || opcode == 0xe9 || opcode == 0xc7 ? 4 : 1;
  const std::string not_taken = jump_to(next);
  copy.replace(copy.size() - width, width, bytes_of(not_taken.size()), 0, width);
  return copy + not_taken + jump_to(branch.operands[0].imm);
}

}  // namespace

const int kTrapCode = SI_KERNEL;
// The longest instruction.
const size_t kCodeForDetour = 15;
// The longest is a branch: its copy, and two jumps of 14 bytes each.
const size_t kLongestDetour = 64;
// A displacement has 32 bits, with a sign.
const uint64_t kReach = uint64_t{1} << 31U;
const bool kEndsCallsBeforeSignals = false;
const bool kPassesWatches = true;

void skip_call(pid_t thread, int64_t result) {
  poke(thread, offsetof(user_regs_struct, orig_rax), UINT64_MAX);
  poke(thread, offsetof(user_regs_struct, rax), result);
}

void set_argument(pid_t thread, int index, uint64_t value) {
  constexpr std::array kOffsets = {offsetof(user_regs_struct, rdi), offsetof(user_regs_struct, rsi),
                                   offsetof(user_regs_struct, rdx), offsetof(user_regs_struct, r10),
                                   offsetof(user_regs_struct, r8),  offsetof(user_regs_struct, r9)};
  poke(thread, kOffsets.at(index), value);
}

std::optional<int64_t> last_result(pid_t thread, uint64_t /*first_argument*/) {
  const auto all = read_registers(thread);
  if (!all) return std::nullopt;
  // The kernel puts -ENOSYS there on entry.
  const auto result = static_cast<int64_t>(all->rax);
  return result == -ENOSYS ? std::nullopt : std::optional(result);
}

std::optional<BrokenCall> broken_call(pid_t thread) {
  constexpr uint64_t kCodeSegmentOf64Bits = 0x33;
  const auto all = read_registers(thread);
  if (!all || static_cast<int64_t>(all->rax) != -EINTR || static_cast<int>(all->orig_rax) < 0 ||
      all->cs != kCodeSegmentOf64Bits) {
    return std::nullopt;
  }
  return BrokenCall{static_cast<int>(all->orig_rax), {all->rdi, all->rsi, all->rdx, all->r10, all->r8, all->r9}};
}

void restart_call(pid_t thread, const BrokenCall& /*call*/) { set_result(thread, kRestartUnlessHandled); }

bool is_native(uint16_t machine) { return machine == EM_X86_64; }

std::optional<Position> position(pid_t thread) {
  const auto all = read_registers(thread);
  return all ? std::optional(Position{all->rip, all->rsp}) : std::nullopt;
}

void jump(pid_t thread, uint64_t address) { poke(thread, offsetof(user_regs_struct, rip), address); }

void set_result(pid_t thread, std::variant<int64_t, double> value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return poke(thread, offsetof(user_regs_struct, rax), *whole);
  user_fpregs_struct floats{};
  if (ptrace(PTRACE_GETFPREGS, thread, nullptr, &floats) != 0) return;
  std::memcpy(floats.xmm_space, &std::get<double>(value), sizeof(double));
  ptrace(PTRACE_SETFPREGS, thread, nullptr, &floats);
}

std::string_view trap_instruction() { return "\xcc"; }
uint64_t trap_address(Position stopped) { return stopped.code - trap_instruction().size(); }
std::string_view system_call_instruction() { return "\x0f\x05"; }
std::string_view return_instruction() { return "\xc3"; }

std::optional<std::string> detour(std::string_view code, uint64_t from, uint64_t to) {
  csh decoder = 0;
  if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK) return std::nullopt;
  cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);
  cs_insn* first = nullptr;
  const size_t count = cs_disasm(decoder, reinterpret_cast<const uint8_t*>(code.data()), code.size(), from, 1, &first);
  const ScopeExit close([&] {
    cs_free(first, count);
    cs_close(&decoder);
  });
  if (count == 0 || first->id == X86_INS_LCALL) return std::nullopt;

  const cs_x86& parts = first->detail->x86;
  std::string copy(code.substr(0, first->size));
  for (const cs_x86_op& operand : std::span(parts.operands, parts.op_count)) {
    if (operand.type != X86_OP_MEM || operand.mem.base != X86_REG_RIP) continue;
    const int64_t distance = operand.mem.disp + static_cast<int64_t>(from - to);
    if (!std::in_range<int32_t>(distance)) return std::nullopt;
    copy.replace(parts.encoding.modrm_offset + 1, 4, bytes_of(static_cast<int32_t>(distance)));
  }
  const uint64_t next = from + first->size;
  if (first->id == X86_INS_CALL) return displaced_call(parts, copy, next);
  const bool branches =
      cs_insn_group(decoder, first, CS_GRP_JUMP) || cs_insn_group(decoder, first, CS_GRP_BRANCH_RELATIVE);
  if (branches && parts.operands[0].type == X86_OP_IMM) return displaced_branch(parts, copy, next);
  return copy + jump_to(next);
}

std::optional<uint64_t> target_of_trap(pid_t /*thread*/, uint64_t /*address*/) { return std::nullopt; }

std::vector<uint64_t> ways_out_of(pid_t thread, uint64_t code) {
  const std::string_view call = system_call_instruction();
  return read_bytes(thread, code, call.size()) == call ? std::vector{code + call.size()} : std::vector<uint64_t>();
}

void set_watches(pid_t thread, std::span<const Watch> watches) {
  const auto set = [thread](size_t number, uint64_t value) {
    if (ptrace(PTRACE_POKEUSER, thread, offsetof(user, u_debugreg) + number * sizeof value, value) != 0 &&
        errno != ESRCH) {
      throw_errno(kNoWatches);
    }
  };
  // DR7 has a bit that switches each of DR0 to DR3 on, and two for its kind. The length is left at one byte.
  constexpr size_t kMostWatches = 4;
  constexpr size_t kControl = 7;
  constexpr uint64_t kReadOrWrite = 3;
  uint64_t control = 0;
  for (size_t i = 0; i < std::min(watches.size(), kMostWatches); ++i) {
    set(i, watches[i].address);
    control |= uint64_t{1} << (2 * i) | (watches[i].is_code ? 0 : kReadOrWrite << (16 + 4 * i));
  }
  set(kControl, control);
}

void forget_watch_stop(pid_t thread) {
  constexpr uint64_t kResumeFlag = 1U << 16U;
  if (const auto all = read_registers(thread))
    poke(thread, offsetof(user_regs_struct, eflags), all->eflags & ~kResumeFlag);
}

std::string prepare_call(pid_t thread, uint64_t address, int number, std::span<const uint64_t, 6> args) {
  std::string saved = bytes_of(read_registers(thread).value_or(user_regs_struct{}));
  jump(thread, address);
  poke(thread, offsetof(user_regs_struct, rax), number);
  for (int i = 0; i < std::ssize(args); ++i) set_argument(thread, i, args[i]);
  return saved;
}

void restore(pid_t thread, const std::string& saved) { ptrace(PTRACE_SETREGS, thread, nullptr, saved.data()); }

}  // namespace miscue::processor
