#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace miscue {

/// What a process's descriptors were opened by, which /proc does not keep: the path before links were followed or the
/// file renamed, and a socket's address.
///
/// Entries are found by the file itself and not by the descriptor's number, so `dup`, `close` and `exec` need no
/// tracing. A file system may give an old inode to a new file, so once a process has an entry for any file, this must
/// hear of all its opens. A socket's inode is not used again, so all copies of a table share what they know of recent
/// sockets, and one that is sent to another process keeps its address.
class Descriptors {
 public:
  struct Origin {
    std::string path;
    std::optional<uint16_t> port;
  };

  /// An empty origin is that of a descriptor which no point cares about.
  void enter(pid_t thread, int fd, Origin origin);
  [[nodiscard]] const Origin* find(pid_t thread, int fd) const;
  [[nodiscard]] bool has_files() const { return has_files_; }

 private:
  /// A file can be open under several names at once. A descriptor that `open` did not make is taken for a copy of the
  /// latest.
  struct Entry {
    Origin latest;
    std::map<int, Origin> by_number;
  };

  void forget_closed(pid_t thread, int new_fd);

  std::map<std::pair<dev_t, ino_t>, Entry> entries_;
  /// The newer first. When that is full, the older is forgotten.
  using Sockets = std::array<std::map<ino_t, Origin>, 2>;
  std::shared_ptr<Sockets> sockets_ = std::make_shared<Sockets>();
  size_t open_when_last_counted_ = 0;
  bool has_files_ = false;
};

}  // namespace miscue
