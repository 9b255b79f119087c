#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/cli/commands.h"

namespace miscue::cli {

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "to standard output"); }

Duration duration_option(const std::string& option, const std::string& text) {
  const std::optional<Duration> duration = parse_duration(text);
  if (!duration)
    throw std::runtime_error(cat(option, " needs a duration such as 500ms, 10s or 2m, but has ", quote(text)));
  return *duration;
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace miscue::cli
