#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/linux/proc.h"
#include "runner/linux/process_handle.h"
#include "runner/linux/process_tree.h"

namespace miscue {
namespace {

/// In the middle of an `exec` a process has a program but, for a moment, no environment.
std::string environment_of(pid_t pid) {
  using namespace std::chrono_literals;
  const auto is_loading = [pid] {
    // proc(5): startcode is the 24th field after the name, and the kernel sets it last.
    constexpr size_t kStartOfCode = 23;
    const std::string stat = proc::read(pid, "stat");
    const std::vector<std::string_view> fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
    return fields.size() > kStartOfCode && fields[kStartOfCode] == "0" && !read_link(proc::path(pid, "exe")).empty();
  };
  if (std::string environment = proc::environment(pid); !environment.empty()) return environment;
  for (const auto deadline = Clock::now() + 1s; is_loading() && Clock::now() < deadline;)
    await_ready(-1, 0, Clock::now() + 100us);
  return proc::environment(pid);
}

class Outsiders {
 public:
  explicit Outsiders(const std::string& state_folder)
      : variable_("MISCUE_DIR=" + state_folder), fakes_(state_folder.substr(0, state_folder.rfind('/')) + "/bin/") {
    for (pid_t pid = getpid(); pid > 0; pid = proc::parent(pid)) ours_.insert(pid);
  }

  /// Each was still an outsider after its handle was made.
  [[nodiscard]] std::map<pid_t, ProcessHandle> find() const {
    std::map<pid_t, ProcessHandle> found;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
      const auto pid = static_cast<pid_t>(parse_integer(entry.path().filename().string()).value_or(0));
      if (!has(pid)) continue;
      std::optional<ProcessHandle> handle = ProcessHandle::of(pid);
      if (handle && has(pid) && proc::is_alive(pid)) found.emplace(pid, *std::move(handle));
    }
    return found;
  }

 private:
  [[nodiscard]] bool has(pid_t pid) const {
    bool is_marked = false;
    for (; pid > 0 && !ours_.contains(pid); pid = proc::parent(pid)) {
      const std::string environment = environment_of(pid);
      is_marked = is_marked || std::ranges::count(split(environment, '\0'), variable_) > 0 ||
                  read_link(proc::path(pid, "exe")).starts_with(fakes_);
    }
    // Our parent is the keeper, if we are its stand-in, and the run's services are still needed for its checks.
    return is_marked && !(pid == getppid() && proc::thread_name(pid) == "keeper");
  }

  std::string variable_;
  std::string fakes_;
  std::set<pid_t> ours_;
};

}  // namespace

void end_outsiders(const std::string& state_folder) {
  using namespace std::chrono_literals;
  const Outsiders outsiders(state_folder);
  const Clock::time_point deadline = Clock::now() + 10s;
  // All are stopped before any is killed: a child that is known only by its parent would get away as an orphan.
  std::map<pid_t, ProcessHandle> stopped;
  for (bool found_more = true; found_more && Clock::now() < deadline;) {
    found_more = false;
    for (auto& [pid, process] : outsiders.find()) {
      (void)process.signal(SIGSTOP);
      found_more = stopped.insert_or_assign(pid, std::move(process)).second || found_more;
    }
  }
  for (const auto& [pid, process] : stopped) (void)process.signal(SIGKILL);
  for (; !stopped.empty(); stopped.erase(stopped.begin())) await_ready(stopped.begin()->second.fd(), POLLIN, deadline);
}

}  // namespace miscue
