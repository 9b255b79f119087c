#include "runner/batch/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "fixture/base/surroundings.h"

namespace miscue {
namespace {

constexpr std::chrono::seconds kLogPause{20};

}  // namespace

bool is_smart_terminal(int fd) { return isatty(fd) == 1 && find_variable("TERM") != "dumb"; }

Progress::Progress()
    : is_terminal_(is_smart_terminal(STDERR_FILENO)), next_(is_terminal_ ? start_ : start_ + kLogPause) {}

void Progress::show(const std::string& state) {
  const Clock::time_point now = Clock::now();
  if (now < next_) return;
  const std::string line =
      printable(cat("miscue: ", std::chrono::duration_cast<std::chrono::seconds>(now - start_).count(), "s, ", state));
  if (!is_terminal_) {
    next_ = now + kLogPause;
    fprintf(stderr, "%s\n", line.c_str());
    return;
  }
  // A line that wraps could not be taken back.
  winsize size{};
  const size_t room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 4 ? size.ws_col - 4 : 76;
  fprintf(stderr, "\r%s\x1b[K", shorten(line, room).c_str());
  is_showing_ = true;
}

void Progress::clear() {
  if (std::exchange(is_showing_, false)) fputs("\r\x1b[K", stderr);
}

}  // namespace miscue
