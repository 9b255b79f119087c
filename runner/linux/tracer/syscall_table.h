#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "runner/model/operation_record.h"

namespace miscue {

/// A system call as a thread has made it.
struct RawCall {
  pid_t thread = 0;
  int number = 0;
  std::array<uint64_t, 6> args{};
};

/// What one system call means as a member of one family, and where its arguments are. A call that can mean several
/// things has a row for each.
struct SyscallSpec {
  static constexpr int8_t kNone = -1;

  /// `args[index] & mask == value`, which a seccomp filter can ask too.
  struct ArgTest {
    int8_t index = kNone;
    uint32_t mask = 0;
    uint32_t value = 0;
  };
  struct PathArg {
    /// The descriptor that a relative path starts from; the working folder if there is none.
    int8_t folder = kNone;
    int8_t text = kNone;
    /// It is what a new symbolic link will say, so it starts from the folder of that link, which is the second path.
    bool is_link_text = false;
  };
  /// How the bytes of a read or a write are given. Argument 1 points to them, and `count` says how many there are.
  enum class Bytes : uint8_t { kNone, kBuffer, kVector, kMessage, kMessages, kCopy };

  const char* name = "";
  Family family = Family::kOther;
  ArgTest only;
  /// What a filter cannot ask, since it lies in memory or in /proc.
  bool (*only_if)(const RawCall&) = nullptr;

  PathArg path;
  PathArg second_path;
  /// Whether the call acts on what a link points to, unless `flags` say otherwise.
  bool follows_links = false;
  int8_t flags = kNone;
  int8_t fd = kNone;
  /// Whether argument 1 is a socket's address.
  bool has_address = false;

  Bytes bytes = Bytes::kNone;
  int8_t count = 2;
  /// For a copy: the descriptor read from, and the pointer to its offset.
  int8_t source = kNone;
  int8_t source_offset = kNone;

  int number = -1;
};

/// Every row for a call that this machine has.
std::span<const SyscallSpec> syscall_table();

/// The rows for one call.
std::span<const SyscallSpec* const> specs_of(int number);

/// The family that covers a call of this name, even if only other processors have the call.
Family family_of_syscall(std::string_view name);

/// Negative if this machine has no such call.
int syscall_number(const std::string& name);
std::string syscall_name(int number);
Strings syscall_names();

}  // namespace miscue
