#pragma once

#include <string>
#include <vector>

#include "runner/linux/tracer/syscall_table.h"

/// The bytes of a read or a write, in whichever of its forms the call gives them.
namespace miscue {

/// At most `limit` of the bytes that the call is about to write.
std::string bytes_written(const SyscallSpec& spec, const RawCall& call, size_t limit);

/// All the bytes that the call could write. A descriptor that does not block takes no more than fits in its buffer, and
/// the program offers the rest again.
std::string all_bytes_written(const SyscallSpec& spec, const RawCall& call);

/// The socket addresses to which a write sends, if it names any.
Strings destinations_of(const SyscallSpec& spec, const RawCall& call);

/// Makes a call ask for fewer bytes, and puts its arguments back afterwards, since a program may count on finding its
/// registers and its vectors as it left them.
class Shortening {
 public:
  Shortening() = default;
  Shortening(const SyscallSpec& spec, const RawCall& call, uint64_t most);

  /// False if the call asked for no more than that anyway.
  [[nodiscard]] bool is_shorter() const { return !arguments_.empty() || !words_.empty(); }

  void undo() const;

 private:
  void set_argument(const RawCall& call, int index, uint64_t value);
  void set_word(uint64_t address, uint64_t value);

  pid_t thread_ = 0;
  std::vector<std::pair<int, uint64_t>> arguments_;
  std::vector<std::pair<uint64_t, uint64_t>> words_;
};

}  // namespace miscue
