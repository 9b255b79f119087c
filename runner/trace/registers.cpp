#include "runner/trace/registers.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#include <array>
#include <cerrno>
#include <cstddef>

#if !defined(__x86_64__)
#error "miscue runs on x86-64 only; this file is the one to port"
#endif

namespace miscue::registers {
namespace {

void poke(pid_t thread, size_t offset, uint64_t value) { ptrace(PTRACE_POKEUSER, thread, offset, value); }

}  // namespace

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

std::optional<int64_t> last_result(pid_t thread) {
  user_regs_struct all{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &all) != 0) return std::nullopt;
  // The kernel puts -ENOSYS there on entry.
  const auto result = static_cast<int64_t>(all.rax);
  return result == -ENOSYS ? std::nullopt : std::optional(result);
}

}  // namespace miscue::registers
