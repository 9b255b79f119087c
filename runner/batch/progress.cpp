#include "runner/batch/progress.h"

#include <sys/ioctl.h>

#include <cstdio>
#include <utility>

#include "fixture/base/surroundings.h"

namespace miscue {

bool is_smart_terminal(int fd) { return isatty(fd) == 1 && find_variable("TERM") != "dumb"; }

void Progress::show(const std::string& state) {
  const Clock::time_point now = Clock::now();
  // Often enough to show in a log that the work goes on, and seldom enough not to fill it.
  constexpr std::chrono::seconds kLogPause{20};
  if (!is_terminal_ && now < last_logged_ + kLogPause) return;
  const std::string line =
      printable(cat("miscue: ", std::chrono::duration_cast<std::chrono::seconds>(now - start_).count(), "s, ", state));
  if (!is_terminal_) {
    last_logged_ = now;
    fprintf(stderr, "%s\n", line.c_str());
    return;
  }
  // A line that wraps could not be taken back. Four columns are for the dots of a cut and the cursor, out of 80 if
  // the width is not known.
  winsize size{};
  const size_t room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 4 ? size.ws_col - 4 : 76;
  fprintf(stderr, "\r%s\x1b[K", shorten(line, room).c_str());
  is_showing_ = true;
}

void Progress::clear() {
  if (std::exchange(is_showing_, false)) fputs("\r\x1b[K", stderr);
}

}  // namespace miscue
