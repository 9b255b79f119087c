#include "runner/trace/transfer.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/trace/memory.h"
#include "runner/trace/proc.h"
#include "runner/trace/registers.h"

namespace miscue {
namespace {

using Bytes = Shape::Bytes;

struct Vector {
  uint64_t address = 0;
  std::vector<iovec> pieces;
};

/// The call's vector; of several messages, that of the one at `message`.
Vector vector_of(const Shape& shape, const RawCall& call, size_t message = 0) {
  Vector vector{call.args[1]};
  size_t count = call.args[2];
  if (shape.bytes != Bytes::kVector) {
    const msghdr header = read_value<msghdr>(call.thread, call.args[1] + message * sizeof(mmsghdr)).value_or(msghdr{});
    vector.address = reinterpret_cast<uint64_t>(header.msg_iov);
    count = header.msg_iovlen;
  }
  const std::string bytes = read_bytes(call.thread, vector.address, std::min<size_t>(count, IOV_MAX) * sizeof(iovec));
  vector.pieces.resize(bytes.size() / sizeof(iovec));
  bytes.copy(reinterpret_cast<char*>(vector.pieces.data()), vector.pieces.size() * sizeof(iovec));
  return vector;
}

/// Only a plain file can be looked into without taking its bytes.
std::string bytes_copied(const Shape& shape, const RawCall& call, size_t limit) {
  const auto fd = static_cast<int>(call.args[shape.source]);
  const std::string path = proc::path(call.thread, cat("fd/", fd));
  struct stat about {};
  if (stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode)) return {};
  const uint64_t pointer = call.args[shape.source_offset];
  const auto offset = pointer != 0 ? read_value<int64_t>(call.thread, pointer)
                                   : parse_integer(proc::field(proc::read(call.thread, cat("fdinfo/", fd)), "pos"));
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(std::min<size_t>(limit, call.args[shape.count]), '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), offset.value_or(0)), 0));
  return bytes;
}

}  // namespace

std::string bytes_written(const Shape& shape, const RawCall& call, size_t limit) {
  if (shape.bytes == Bytes::kCopy) return bytes_copied(shape, call, limit);
  if (shape.bytes == Bytes::kBuffer)
    return read_bytes(call.thread, call.args[1], std::min<size_t>(call.args[2], limit));
  std::string bytes;
  const size_t messages = shape.bytes == Bytes::kMessages ? std::min<uint32_t>(call.args[2], IOV_MAX) : 1;
  for (size_t message = 0; message < messages; ++message) {
    for (const iovec& piece : vector_of(shape, call, message).pieces) {
      if (bytes.size() == limit) return bytes;
      bytes += read_bytes(call.thread, reinterpret_cast<uint64_t>(piece.iov_base),
                          std::min(piece.iov_len, limit - bytes.size()));
    }
  }
  return bytes;
}

Shortening::Shortening(const Shape& shape, const RawCall& call, uint64_t most) : thread_(call.thread) {
  if (shape.bytes == Bytes::kNone) return;
  if (shape.bytes == Bytes::kBuffer || shape.bytes == Bytes::kCopy) {
    if (call.args[shape.count] > most) set_argument(call, shape.count, most);
    return;
  }
  if (shape.bytes == Bytes::kMessages && static_cast<uint32_t>(call.args[2]) > 1) set_argument(call, 2, 1);
  const Vector vector = vector_of(shape, call);
  for (size_t i = 0; i < vector.pieces.size(); most -= vector.pieces[i++].iov_len) {
    if (vector.pieces[i].iov_len <= most) continue;
    set_word(vector.address + i * sizeof(iovec) + offsetof(iovec, iov_len), most);
    if (shape.bytes == Bytes::kVector) {
      set_argument(call, 2, i + 1);
    } else {
      set_word(call.args[1] + offsetof(msghdr, msg_iovlen), i + 1);
    }
    return;
  }
}

void Shortening::set_argument(const RawCall& call, int index, uint64_t value) {
  arguments_.emplace_back(index, call.args[index]);
  registers::set_argument(thread_, index, value);
}

void Shortening::set_word(uint64_t address, uint64_t value) {
  words_.emplace_back(address, read_value<uint64_t>(thread_, address).value_or(0));
  // Unlike process_vm_writev, this can write to a vector that the program keeps in read-only memory.
  ptrace(PTRACE_POKEDATA, thread_, address, value);
}

void Shortening::undo() const {
  for (const auto& [index, value] : arguments_) registers::set_argument(thread_, index, value);
  for (const auto& [address, value] : words_) ptrace(PTRACE_POKEDATA, thread_, address, value);
}

}  // namespace miscue
