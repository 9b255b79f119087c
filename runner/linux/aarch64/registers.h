#pragma once

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <optional>

/// On arm64, ptrace has only whole sets of registers, each named by the number of its ELF note.
namespace miscue::processor {

/// x30, in which a call leaves its return address.
constexpr unsigned kLink = 30;

/// Nothing if the thread is gone, or its set has another size, as that of a 32-bit program has.
template <typename Set>
std::optional<Set> read_set(pid_t thread, int note) {
  Set set{};
  iovec room{&set, sizeof set};
  const bool is_read = ptrace(PTRACE_GETREGSET, thread, note, &room) == 0 && room.iov_len == sizeof set;
  return is_read ? std::optional(set) : std::nullopt;
}

template <typename Set>
bool write_set(pid_t thread, int note, Set set, size_t size = sizeof(Set)) {
  iovec part{&set, size};
  return ptrace(PTRACE_SETREGSET, thread, note, &part) == 0;
}

inline std::optional<user_regs_struct> read_registers(pid_t thread) {
  return read_set<user_regs_struct>(thread, NT_PRSTATUS);
}

}  // namespace miscue::processor
