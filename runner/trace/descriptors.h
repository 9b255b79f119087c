#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace miscue {

/// What a process's descriptors were opened by, which /proc does not keep: the path before links were followed or the
/// file renamed, and a socket's address.
///
/// Entries are found by the file itself and not by number, so `dup`, `close` and `exec` need no tracing. A number that
/// the file system gives to a new file cannot mislead, because the latest entry for a file wins, and once a process has
/// an entry for any file, all of its opens are entered.
class Descriptors {
 public:
  struct Origin {
    std::string path;
    std::optional<uint16_t> port;
  };

  void enter(pid_t thread, int fd, Origin origin);
  [[nodiscard]] const Origin* find(pid_t thread, int fd) const;
  [[nodiscard]] bool has_files() const { return has_files_; }

 private:
  struct Entry {
    std::pair<dev_t, ino_t> file;
    uint64_t serial;
    Origin origin;
  };

  std::map<int, Entry> entries_;
  uint64_t serial_ = 0;
  bool has_files_ = false;
};

}  // namespace miscue
