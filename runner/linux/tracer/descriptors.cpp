#include "runner/linux/tracer/descriptors.h"

#include <sys/stat.h>

#include <utility>

#include "runner/linux/proc.h"

namespace miscue {
namespace {

std::optional<struct stat> file_behind(pid_t thread, int fd) {
  struct stat file {};
  return stat(proc::path(thread, cat("fd/", fd)).c_str(), &file) == 0 ? std::optional(file) : std::nullopt;
}

}  // namespace

void Descriptors::enter(pid_t thread, int fd, Origin origin) {
  const auto file = file_behind(thread, fd);
  if (!file) return;
  const std::pair id(file->st_dev, file->st_ino);
  const bool matters = !origin.path.empty() || origin.port;
  // Looking through all descriptors is slow, so it waits until it is needed, or until the table has doubled.
  constexpr size_t kSlack = 64;
  if ((!matters && entries_.contains(id)) || entries_.size() > 2 * open_when_last_counted_ + kSlack)
    forget_closed(thread, fd);
  if (!matters && !entries_.contains(id)) return;
  has_files_ = has_files_ || !S_ISSOCK(file->st_mode);
  Entry& entry = entries_[id];
  if (matters) entry.latest = origin;
  if (!S_ISSOCK(file->st_mode)) {
    entry.by_number[fd] = std::move(origin);
  } else if (matters) {
    // As many as there are ports, in at most 15 MB.
    constexpr size_t kMostSockets = 65536;
    auto& [newer, older] = *sockets_;
    if (newer.size() == kMostSockets) older = std::exchange(newer, {});
    newer[file->st_ino] = std::move(origin);
  }
}

void Descriptors::forget_closed(pid_t thread, int new_fd) {
  decltype(entries_) still_open;
  const std::vector<int> fds = proc::numbers_in(thread, "fd");
  for (const int fd : fds) {
    const auto file = fd == new_fd ? std::nullopt : file_behind(thread, fd);
    if (file) still_open.insert(entries_.extract({file->st_dev, file->st_ino}));
  }
  entries_ = std::move(still_open);
  open_when_last_counted_ = fds.size();
}

const Descriptors::Origin* Descriptors::find(pid_t thread, int fd) const {
  const auto file = entries_.empty() && sockets_->front().empty() ? std::nullopt : file_behind(thread, fd);
  if (!file) return nullptr;
  for (const auto& sockets : *sockets_) {
    const auto socket = S_ISSOCK(file->st_mode) ? sockets.find(file->st_ino) : sockets.end();
    if (socket != sockets.end()) return &socket->second;
  }
  const auto found = entries_.find({file->st_dev, file->st_ino});
  if (found == entries_.end()) return nullptr;
  const auto own = found->second.by_number.find(fd);
  return own == found->second.by_number.end() ? &found->second.latest : &own->second;
}

}  // namespace miscue
