#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace miscue::processor {

constexpr uint64_t kInstructionSize = 4;

/// One A64 instruction, with the encodings of the Arm Architecture Reference Manual, chapter C4. Only the few kinds
/// that matter to a tracer are told apart.
struct Instruction {
  uint32_t word = 0;

  static constexpr uint32_t kSystemCall = 0xd4000001;  // svc #0
  static constexpr uint32_t kBreak = 0xd4200000;       // brk #0

  /// One that is undefined, if the address cannot be read.
  static Instruction at(pid_t thread, uint64_t address);

  [[nodiscard]] bool is(uint32_t mask, uint32_t value) const { return (word & mask) == value; }
  [[nodiscard]] uint32_t bits(unsigned lowest, unsigned count) const { return word >> lowest & ((1U << count) - 1); }
  [[nodiscard]] int64_t signed_bits(unsigned lowest, unsigned count) const;

  [[nodiscard]] bool is_system_call() const { return is(0xffe0001f, kSystemCall); }
  [[nodiscard]] bool uses_memory() const { return is(0x0a000000, 0x08000000); }
  /// Any branch, call, trap or system call. Hints and barriers are in the same group, with 0xd5 for their high byte.
  [[nodiscard]] bool may_go_elsewhere() const { return is(0x1c000000, 0x14000000) && !is(0xff000000, 0xd5000000); }
  /// b and bl.
  [[nodiscard]] bool is_jump() const { return is(0xfc000000, 0x14000000); }
  [[nodiscard]] bool is_call() const { return is(0xfc000000, 0x94000000); }
  /// br, blr and ret, with or without authentication.
  [[nodiscard]] bool goes_to_register() const { return is(0xfe000000, 0xd6000000); }
  /// How many bits from bit 5 up hold the distance of a b.cond, cbz, cbnz, tbz or tbnz. For others it is 0.
  [[nodiscard]] unsigned branch_width() const;
  /// Where a jump, a call or such a branch at this address leads.
  [[nodiscard]] uint64_t target(uint64_t address) const;

  /// The ends of an atomic sequence, such as ldaxr and stlxr. Any stop between them makes the store fail.
  [[nodiscard]] bool loads_exclusively() const { return is_exclusive() && bits(22, 1) == 1; }
  [[nodiscard]] bool stores_exclusively() const { return is_exclusive() && bits(22, 1) == 0; }

  /// A load or a store of the link register, at a fixed distance from another register.
  struct LinkAccess {
    bool is_load = false;
    /// 31 is the stack pointer.
    unsigned base = 0;
    int64_t offset = 0;
  };
  [[nodiscard]] std::optional<LinkAccess> link_access() const;

 private:
  /// casp lies among the pairs, with bit 31 clear.
  [[nodiscard]] bool is_exclusive() const { return is(0x3fa00000, 0x08000000) || is(0xbfa00000, 0x88200000); }
};

/// No compiler makes an atomic sequence of more instructions than this, and gdb looks no further either.
constexpr size_t kLongestAtomicSequence = 16;

/// Where a thread may come out of the atomic sequence that begins at this address. Empty if none does.
std::vector<uint64_t> ways_out_of_atomic_sequence(pid_t thread, uint64_t address);

}  // namespace miscue::processor
