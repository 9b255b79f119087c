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
  has_files_ = has_files_ || !S_ISSOCK(file->st_mode);
  // The file that had this number may live on under another, as after a shell's "exec 3> log".
  if (auto old = entries_.extract(fd)) {
    for (const int other : proc::numbers_in(thread, "fd")) {
      const auto its = other == fd || entries_.contains(other) ? std::nullopt : file_behind(thread, other);
      if (its && std::pair(its->st_dev, its->st_ino) == old.mapped().file) entries_[other] = old.mapped();
    }
  }
  entries_[fd] = {{file->st_dev, file->st_ino}, ++serial_, std::move(origin)};
}

const Descriptors::Origin* Descriptors::find(pid_t thread, int fd) const {
  const auto file = entries_.empty() ? std::nullopt : file_behind(thread, fd);
  if (!file) return nullptr;
  const Entry* latest = nullptr;
  for (const auto& [number, entry] : entries_) {
    if (entry.file != std::pair(file->st_dev, file->st_ino)) continue;
    if (latest == nullptr || entry.serial > latest->serial) latest = &entry;
  }
  return latest != nullptr ? &latest->origin : nullptr;
}

}  // namespace miscue
