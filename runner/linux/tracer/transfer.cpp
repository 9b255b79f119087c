#include "runner/linux/tracer/transfer.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/processor.h"

namespace miscue {
namespace {

using Bytes = SyscallSpec::Bytes;

struct Vector {
  uint64_t address = 0;
  std::vector<iovec> pieces;
};

size_t count_messages(const SyscallSpec& spec, const RawCall& call) {
  return spec.bytes == Bytes::kMessages ? std::min<uint32_t>(call.args[2], IOV_MAX) : 1;
}

msghdr header_of(const RawCall& call, size_t message) {
  return read_value<msghdr>(call.thread, call.args[1] + message * sizeof(mmsghdr)).value_or(msghdr{});
}

/// The call's vector; of several messages, that of the one at `message`.
Vector vector_of(const SyscallSpec& spec, const RawCall& call, size_t message = 0) {
  Vector vector{call.args[1]};
  size_t count = call.args[2];
  if (spec.bytes != Bytes::kVector) {
    const msghdr header = header_of(call, message);
    vector.address = reinterpret_cast<uint64_t>(header.msg_iov);
    count = header.msg_iovlen;
  }
  const std::string bytes = read_bytes(call.thread, vector.address, std::min<size_t>(count, IOV_MAX) * sizeof(iovec));
  vector.pieces.resize(bytes.size() / sizeof(iovec));
  bytes.copy(reinterpret_cast<char*>(vector.pieces.data()), vector.pieces.size() * sizeof(iovec));
  return vector;
}

/// Only a plain file can be looked into without taking its bytes.
std::string bytes_copied(const SyscallSpec& spec, const RawCall& call, size_t limit) {
  const auto fd = static_cast<int>(call.args[spec.source]);
  const std::string path = proc::path(call.thread, cat("fd/", fd));
  struct stat about {};
  if (stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode)) return {};
  const uint64_t pointer = call.args[spec.source_offset];
  const auto offset = pointer != 0 ? read_value<int64_t>(call.thread, pointer)
                                   : parse_integer(proc::field(proc::read(call.thread, cat("fdinfo/", fd)), "pos"));
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) proc::throw_if_exhausted("cannot read " + path);
  // Programs ask to copy far more than there is. Files in /proc have a size of 0.
  const size_t most = std::max<int64_t>(about.st_size - offset.value_or(0), kMiB);
  std::string bytes(std::min<size_t>({limit, most, call.args[spec.count]}), '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), offset.value_or(0)), 0));
  return bytes;
}

}  // namespace

std::string bytes_written(const SyscallSpec& spec, const RawCall& call, size_t limit) {
  if (spec.bytes == Bytes::kCopy) return bytes_copied(spec, call, limit);
  if (spec.bytes == Bytes::kBuffer) return read_bytes(call.thread, call.args[1], std::min<size_t>(call.args[2], limit));
  std::string bytes;
  for (size_t message = 0; message < count_messages(spec, call); ++message) {
    for (const iovec& piece : vector_of(spec, call, message).pieces) {
      if (bytes.size() == limit) return bytes;
      bytes += read_bytes(call.thread, reinterpret_cast<uint64_t>(piece.iov_base),
                          std::min(piece.iov_len, limit - bytes.size()));
    }
  }
  return bytes;
}

std::string all_bytes_written(const SyscallSpec& spec, const RawCall& call) {
  // By default a pipe can be made to hold 1 MiB, and a TCP socket grows to 4 MiB. No call writes more than 2 GiB.
  constexpr size_t kLargestPipe = kMiB;
  constexpr size_t kLargestSocket = 8 * kMiB;
  std::string bytes = bytes_written(spec, call, kLargestPipe);
  if (bytes.size() < kLargestPipe) return bytes;
  const auto fd = static_cast<int>(call.args[spec.fd]);
  struct stat file {};
  if (!proc::has_flag(call.thread, fd, O_NONBLOCK).value_or(false) ||
      stat(proc::path(call.thread, cat("fd/", fd)).c_str(), &file) != 0 || S_ISREG(file.st_mode)) {
    return bytes_written(spec, call, INT_MAX);
  }
  return S_ISSOCK(file.st_mode) ? bytes_written(spec, call, kLargestSocket) : bytes;
}

Strings destinations_of(const SyscallSpec& spec, const RawCall& call) {
  Strings addresses;
  const auto add = [&](uint64_t address, uint32_t size) {
    if (address != 0)
      addresses.push_back(read_bytes(call.thread, address, std::min<size_t>(size, sizeof(sockaddr_un))));
  };
  if (call.number == SYS_sendto) add(call.args[4], call.args[5]);
  if (spec.family != Family::kWrite || (spec.bytes != Bytes::kMessage && spec.bytes != Bytes::kMessages))
    return addresses;
  for (size_t message = 0; message < count_messages(spec, call); ++message) {
    const msghdr header = header_of(call, message);
    add(reinterpret_cast<uint64_t>(header.msg_name), header.msg_namelen);
  }
  return addresses;
}

Shortening::Shortening(const SyscallSpec& spec, const RawCall& call, uint64_t most) : thread_(call.thread) {
  if (spec.bytes == Bytes::kNone) return;
  if (spec.bytes == Bytes::kBuffer || spec.bytes == Bytes::kCopy) {
    if (call.args[spec.count] > most) set_argument(call, spec.count, most);
    return;
  }
  if (spec.bytes == Bytes::kMessages && static_cast<uint32_t>(call.args[2]) > 1) set_argument(call, 2, 1);
  const Vector vector = vector_of(spec, call);
  for (size_t i = 0; i < vector.pieces.size(); most -= vector.pieces[i++].iov_len) {
    if (vector.pieces[i].iov_len <= most) continue;
    set_word(vector.address + i * sizeof(iovec) + offsetof(iovec, iov_len), most);
    if (spec.bytes == Bytes::kVector) {
      set_argument(call, 2, i + 1);
    } else {
      set_word(call.args[1] + offsetof(msghdr, msg_iovlen), i + 1);
    }
    return;
  }
}

void Shortening::set_argument(const RawCall& call, int index, uint64_t value) {
  arguments_.emplace_back(index, call.args[index]);
  processor::set_argument(thread_, index, value);
}

void Shortening::set_word(uint64_t address, uint64_t value) {
  words_.emplace_back(address, read_value<uint64_t>(thread_, address).value_or(0));
  // Unlike process_vm_writev, this can write to a vector that the program keeps in read-only memory.
  ptrace(PTRACE_POKEDATA, thread_, address, value);
}

void Shortening::undo() const {
  for (const auto& [index, value] : arguments_) processor::set_argument(thread_, index, value);
  for (const auto& [address, value] : words_) ptrace(PTRACE_POKEDATA, thread_, address, value);
}

}  // namespace miscue
