#include "runner/linux/aarch64/instruction.h"

#include <algorithm>

#include "runner/linux/aarch64/registers.h"
#include "runner/linux/memory.h"

namespace miscue::processor {
namespace {

/// Whether the exclusive store can be reached from `address` in so many instructions. If so, this adds the first
/// addresses that lie behind a store, or on a path that leads to none.
bool leads_to_store(pid_t thread, uint64_t address, size_t most, std::vector<uint64_t>& ways_out) {
  const Instruction one = Instruction::at(thread, address);
  if (one.stores_exclusively()) {
    ways_out.push_back(address + kInstructionSize);
    return true;
  }
  const bool starts_again = one.loads_exclusively() && most < kLongestAtomicSequence;
  if (most == 0 || starts_again || one.is_call() || one.goes_to_register() || one.is_system_call()) return false;
  std::vector<uint64_t> next;
  if (!one.is_jump()) next.push_back(address + kInstructionSize);
  if (one.is_jump() || one.branch_width() != 0) next.push_back(one.target(address));
  if (std::erase_if(next, [&](uint64_t to) { return leads_to_store(thread, to, most - 1, ways_out); }) == 0)
    return false;
  ways_out.insert(ways_out.end(), next.begin(), next.end());
  return true;
}

}  // namespace

Instruction Instruction::at(pid_t thread, uint64_t address) {
  return {read_value<uint32_t>(thread, address).value_or(0)};
}

int64_t Instruction::signed_bits(unsigned lowest, unsigned count) const {
  const int64_t sign = int64_t{1} << (count - 1);
  return (bits(lowest, count) ^ sign) - sign;
}

unsigned Instruction::branch_width() const {
  if (is(0xff000000, 0x54000000) || is(0x7e000000, 0x34000000)) return 19;
  return is(0x7e000000, 0x36000000) ? 14 : 0;
}

uint64_t Instruction::target(uint64_t address) const {
  return address + kInstructionSize * (branch_width() != 0 ? signed_bits(5, branch_width()) : signed_bits(0, 26));
}

std::optional<Instruction::LinkAccess> Instruction::link_access() const {
  constexpr int64_t kWord = 8;
  const auto access = [this](int64_t offset) { return LinkAccess{bits(22, 1) == 1, bits(5, 5), offset}; };
  // ldp and stp. Where an instruction adds its offset to the base afterwards, it has none.
  if (is(0xfe000000, 0xa8000000)) {
    const int64_t offset = bits(23, 2) == 1 ? 0 : kWord * signed_bits(15, 7);
    if (bits(10, 5) == kLink) return access(offset + kWord);
    if (bits(0, 5) == kLink) return access(offset);
  }
  // ldr and str, with a scaled offset or a signed one.
  if (is(0xff80001f, 0xf9000000 | kLink)) return access(kWord * bits(10, 12));
  if (is(0xffa0001f, 0xf8000000 | kLink)) return access(bits(10, 2) == 1 ? 0 : signed_bits(12, 9));
  return std::nullopt;
}

std::vector<uint64_t> ways_out_of_atomic_sequence(pid_t thread, uint64_t address) {
  std::vector<uint64_t> ways_out;
  if (Instruction::at(thread, address).loads_exclusively())
    leads_to_store(thread, address, kLongestAtomicSequence, ways_out);
  // A sequence that branches back to its start has only spun.
  std::erase(ways_out, address);
  std::ranges::sort(ways_out);
  ways_out.erase(std::unique(ways_out.begin(), ways_out.end()), ways_out.end());
  return ways_out;
}

}  // namespace miscue::processor
