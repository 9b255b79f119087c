#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "fixture/base/posix.h"

namespace miscue {

/// What the kernel tells anybody of a Unix socket.
struct UnixSocket {
  bool is_stream = false;
  bool listens = false;
  /// The inode of the other end. It is 0 until that end has been accepted, and after it has been closed.
  std::optional<uint32_t> peer;
  /// As it was given to `bind`, by this socket or by the listener that accepted it. Empty for an abstract name.
  std::string path;

  /// Nothing for another kind of socket, for one in another network namespace, or on a kernel without `unix_diag`.
  static std::optional<UnixSocket> find(uint32_t inode);
};

/// A copy of another process's descriptor. Empty, with `errno` set, if that is refused, as it is by default in Docker.
Fd borrow_descriptor(pid_t pid, int fd);

template <typename T>
std::optional<T> socket_option(const Fd& socket, int option) {
  T value{};
  socklen_t size = sizeof value;
  return getsockopt(socket.get(), SOL_SOCKET, option, &value, &size) == 0 ? std::optional(value) : std::nullopt;
}

/// The inode of the pipe or the stream socket behind a thread's descriptor; 0 for anything else.
uint32_t stream_behind(pid_t thread, int fd);

/// The inode at which the bytes that are written to this descriptor come out: a pipe's own, or that of a Unix socket's
/// peer. 0 if that is not known.
uint32_t far_end_of(pid_t thread, int fd);

}  // namespace miscue
