#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

/// Reads and writes another thread's memory. What is not mapped is left out, as the kernel would refuse it too.
namespace miscue {

std::string read_bytes(pid_t thread, uint64_t address, size_t size);

/// Up to the terminator, or PATH_MAX.
std::string read_string(pid_t thread, uint64_t address);

/// Writes even where the thread itself may not. It must be stopped under ptrace.
void write_code(pid_t thread, uint64_t address, std::string_view bytes);

template <typename T>
std::optional<T> read_value(pid_t thread, uint64_t address) {
  const std::string bytes = read_bytes(thread, address, sizeof(T));
  if (bytes.size() != sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace miscue
