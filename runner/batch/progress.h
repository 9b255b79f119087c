#pragma once

#include <unistd.h>

#include "fixture/base/strings.h"

namespace miscue {

/// Whether the descriptor is a terminal that understands escape sequences.
bool is_smart_terminal(int fd);

/// Says on standard error how long work is going, and nothing of short work. A terminal gets one line that changes; a
/// log gets a new one now and then.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const std::string& state);

  /// Makes way for other output.
  void clear();

 private:
  bool is_terminal_ = is_smart_terminal(STDERR_FILENO);
  bool is_showing_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_logged_ = start_;
};

}  // namespace miscue
