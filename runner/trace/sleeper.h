#pragma once

#include <span>
#include <string>
#include <vector>

#include "runner/trace/shapes.h"

namespace miscue {

/// One thread, and the system call that it sleeps in, if any.
class Sleeper {
 public:
  /// What is inside the run.
  struct Bounds {
    std::span<const pid_t> processes;
    std::string_view folder;
  };

  Sleeper(pid_t pid, pid_t thread, char state, Bounds bounds);

  /// Whether only another thread of the run could wake it.
  [[nodiscard]] bool is_stuck() const;
  [[nodiscard]] bool is_reading() const { return name_ == "read"; }
  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] const Shape* shape() const;
  [[nodiscard]] std::optional<std::vector<int>> watched_for_ever() const;
  [[nodiscard]] std::string file_behind(int fd) const;
  [[nodiscard]] bool is_inside(int fd, int depth = 0) const;
  [[nodiscard]] bool is_inside_socket(int fd) const;
  [[nodiscard]] bool is_own_pipe(const std::string& path) const;
  [[nodiscard]] bool is_locked_inside(int fd) const;
  [[nodiscard]] bool has_process(int64_t pid) const;

  pid_t pid_;
  char state_;
  Bounds bounds_;
  RawCall call_;
  /// Empty if it is in no call.
  std::string name_;
};

}  // namespace miscue
