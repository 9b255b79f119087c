#include "runner/linux/memory.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>

namespace miscue {

std::string read_bytes(pid_t thread, uint64_t address, size_t size) {
  std::string bytes(size, '\0');
  const iovec here{bytes.data(), size};
  const iovec there{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr): not our address.
  bytes.resize(std::max<ssize_t>(process_vm_readv(thread, &here, 1, &there, 1, 0), 0));
  return bytes;
}

std::string read_string(pid_t thread, uint64_t address) {
  // Most paths fit in one piece. No piece crosses into the next page, which may not be there.
  constexpr size_t kPiece = 256;
  constexpr size_t kSmallestPage = 4096;
  std::string text;
  while (text.size() < PATH_MAX) {
    const uint64_t from = address + text.size();
    const std::string piece = read_bytes(thread, from, std::min(kPiece, kSmallestPage - from % kSmallestPage));
    const size_t end = piece.find('\0');
    text.append(piece, 0, end);
    if (piece.empty() || end != std::string::npos) break;
  }
  return text;
}

void write_code(pid_t thread, uint64_t address, std::string_view bytes) {
  while (!bytes.empty()) {
    // A whole word is written each time, and one that is aligned lies in one page.
    const size_t skipped = address % sizeof(uint64_t);
    const size_t size = std::min(bytes.size(), sizeof(uint64_t) - skipped);
    std::optional<uint64_t> word = read_value<uint64_t>(thread, address - skipped);
    if (!word) return;
    std::memcpy(reinterpret_cast<char*>(&*word) + skipped, bytes.data(), size);
    ptrace(PTRACE_POKETEXT, thread, address - skipped, *word);
    address += size;
    bytes.remove_prefix(size);
  }
}

}  // namespace miscue
