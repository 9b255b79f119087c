// An A64 instruction that depends on its own address is replaced by others that have the address written out. No
// register is free for a long jump, and one through a register would need a landing pad in code that is built with BTI.
// So a jump that is too far for `b` is a trap, with the target behind it, and the tracer makes the jump.
#include <cstring>

#include "runner/linux/aarch64/instruction.h"
#include "runner/linux/aarch64/registers.h"
#include "runner/linux/memory.h"
#include "runner/linux/processor.h"

namespace miscue::processor {
namespace {

/// brk, with a number that neither compilers nor the kernel use.
constexpr uint32_t kJumpTrap = Instruction::kBreak | 0x6d63U << 5U;
constexpr uint32_t kJump = 0x14000000;
/// As the register that is loaded, this number means none.
constexpr unsigned kNoRegister = 31;

/// Puts a detour together. Nothing that it adds changes a flag.
class Assembler {
 public:
  explicit Assembler(uint64_t address) : begin_(address) {}

  [[nodiscard]] const std::string& code() const { return code_; }

  Assembler& add(uint32_t word) {
    code_.append(reinterpret_cast<const char*>(&word), sizeof word);
    return *this;
  }

  /// A movz and three of movk.
  Assembler& set(unsigned number, uint64_t value) {
    for (uint32_t part = 0; part < 4; ++part, value >>= 16U)
      add((part == 0 ? 0xd2800000 : 0xf2800000) | part << 21U | static_cast<uint32_t>(value & 0xffffU) << 5U | number);
    return *this;
  }

  [[nodiscard]] bool reaches(uint64_t target) const { return jump_for(target).target(here()) == target; }

  /// Always takes this many instructions.
  static constexpr uint32_t kJumpLength = 3;
  Assembler& jump_to(uint64_t target) {
    add(reaches(target) ? jump_for(target).word : kJumpTrap);
    return add(static_cast<uint32_t>(target)).add(static_cast<uint32_t>(target >> 32U));
  }

 private:
  [[nodiscard]] uint64_t here() const { return begin_ + code_.size(); }
  [[nodiscard]] Instruction jump_for(uint64_t target) const {
    return {kJump | (static_cast<uint32_t>((target - here()) / kInstructionSize) & 0x3ffffffU)};
  }

  uint64_t begin_;
  std::string code_;
};

/// A trap there would make the store behind it fail each time that it is tried.
bool is_inside_atomic_sequence(std::string_view code) {
  for (Instruction one; code.size() >= kInstructionSize; code.remove_prefix(kInstructionSize)) {
    std::memcpy(&one.word, code.data(), kInstructionSize);
    if (one.stores_exclusively()) return true;
    if (one.loads_exclusively() || one.is_jump() || one.is_call() || one.goes_to_register()) break;
  }
  return false;
}

/// ldr, ldrsw or prfm from an address near the instruction.
void add_load_of_literal(Assembler& out, Instruction load, uint64_t from) {
  const uint64_t address = from + kInstructionSize * load.signed_bits(5, 19);
  const unsigned target = load.bits(0, 5);
  const unsigned kind = load.bits(30, 2);
  if (load.bits(26, 1) == 1) {
    // ldr of s, d or q from [x0], between "str x0, [sp, #-16]!" and "ldr x0, [sp], #16". There is no red zone.
    constexpr std::array<uint32_t, 3> kLoads = {0xbd400000, 0xfd400000, 0x3dc00000};
    out.add(0xf81f0fe0).set(0, address).add(kLoads.at(kind) | target).add(0xf84107e0);
  } else if (kind != 3 && target != kNoRegister) {
    // ldr of w, ldr of x, or ldrsw, from the address in the register itself.
    constexpr std::array<uint32_t, 3> kLoads = {0xb9400000, 0xf9400000, 0xb9800000};
    out.set(target, address).add(kLoads.at(kind) | target << 5U | target);
  }
}

/// adr or adrp.
uint64_t address_made_by(Instruction one, uint64_t from) {
  constexpr uint64_t kPage = 4096;
  const uint64_t distance = 4 * one.signed_bits(5, 19) + one.bits(29, 2);
  return one.bits(31, 1) == 1 ? (from / kPage + distance) * kPage : from + distance;
}

/// A call must leave its own return address, or no exception could pass it. From our memory, which is not guarded, `br`
/// is taken by every landing pad that takes `blr`.
void add_call_of_register(Assembler& out, unsigned number, uint64_t next) {
  // The calling convention lets any call change x17. This is "mov x17, x30".
  constexpr unsigned kScratch = 17;
  if (number == kLink) out.add(0xaa1e03e0 | kScratch);
  out.set(kLink, next).add(0xd61f0000 | (number == kLink ? kScratch : number) << 5U);
}

}  // namespace

const size_t kCodeForDetour = kLongestAtomicSequence * kInstructionSize;
// The longest is the load of a floating-point literal, with 7 instructions and a jump.
const size_t kLongestDetour = 64;
const uint64_t kReach = UINT64_MAX;

std::optional<std::string> detour(std::string_view code, uint64_t from, uint64_t to) {
  if (code.size() < kInstructionSize || is_inside_atomic_sequence(code)) return std::nullopt;
  Instruction first;
  std::memcpy(&first.word, code.data(), kInstructionSize);
  const uint64_t next = from + kInstructionSize;
  Assembler out(to);

  if (first.is_call()) out.set(kLink, next);
  if (first.is_call() || first.is_jump()) return out.jump_to(first.target(from)).code();
  if (const unsigned width = first.branch_width()) {
    // The copy keeps its condition, and branches over one jump to another.
    out.add((first.word ^ first.bits(5, width) << 5U) | (1 + Assembler::kJumpLength) << 5U);
    return out.jump_to(next).jump_to(first.target(from)).code();
  }
  if (first.is(0xfffffc1f, 0xd63f0000)) {
    add_call_of_register(out, first.bits(5, 5), next);
    return out.code();
  }
  // blraa and its like, which no compiler for Linux makes by default.
  if (first.is(0xfefff800, 0xd63f0800)) return std::nullopt;

  if (first.is(0x1f000000, 0x10000000)) {
    out.set(first.bits(0, 5), address_made_by(first, from));
  } else if (first.is(0x3b000000, 0x18000000)) {
    add_load_of_literal(out, first, from);
  } else {
    out.add(first.word);
  }
  if (first.loads_exclusively() && !out.reaches(next)) return std::nullopt;
  return out.jump_to(next).code();
}

std::optional<uint64_t> target_of_trap(pid_t thread, uint64_t address) {
  if (Instruction::at(thread, address).word != kJumpTrap) return std::nullopt;
  return read_value<uint64_t>(thread, address + kInstructionSize);
}

}  // namespace miscue::processor
