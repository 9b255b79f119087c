#pragma once

#include <sys/types.h>

#include <cstdint>

namespace miscue {

/// The inode of the pipe or the stream socket behind a thread's descriptor; 0 for anything else.
uint32_t stream_behind(pid_t thread, int fd);

/// The inode at which the bytes that are written to this descriptor come out: a pipe's own, or that of a Unix socket's
/// peer. 0 if that is not known.
uint32_t far_end_of(pid_t thread, int fd);

}  // namespace miscue
