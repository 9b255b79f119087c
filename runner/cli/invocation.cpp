#include "runner/cli/invocation.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "fixture/base/surroundings.h"

namespace miscue::cli {
namespace {

constexpr const char* kLauncherVariable = "MISCUE_LAUNCHER";

pid_t launchers_parent = 0;

}  // namespace

void bind_to_launcher() {
  const std::string ids = variable_or_empty(kLauncherVariable);
  if (ids.empty()) return;
  // It is not about our children.
  unsetenv(kLauncherVariable);
  pid_t launcher = 0;
  if (!(std::istringstream(ids) >> launcher >> launchers_parent))
    throw std::runtime_error("MISCUE_LAUNCHER is only for the launcher of the npm package; unset it");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) throw std::runtime_error("the launcher that MISCUE_LAUNCHER names has ended");
}

pid_t invoker() { return launchers_parent != 0 ? launchers_parent : getppid(); }

std::string invoked_name() { return program_invocation_name; }

}  // namespace miscue::cli
