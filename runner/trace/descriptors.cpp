#include "runner/trace/descriptors.h"

#include <sys/stat.h>

#include "runner/trace/proc.h"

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
  if (!matters) return;
  has_files_ = has_files_ || !S_ISSOCK(file->st_mode);
  entries_[id] = std::move(origin);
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
  const auto file = entries_.empty() ? std::nullopt : file_behind(thread, fd);
  const auto found = file ? entries_.find({file->st_dev, file->st_ino}) : entries_.end();
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace miscue
