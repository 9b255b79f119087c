#pragma once

#include "runner/linux/poller.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// Keeps a program from using the real agent CLI in place of its fake, which would cost money and prove nothing.
///
/// That happens if `npm test` puts `node_modules/.bin` in front on PATH, or if a child gets another environment than
/// the run's. The processes are looked at from time to time, and only if a real one is installed. Each of the real CLIs
/// takes far longer than that to start.
class InstalledClis {
 public:
  /// `cwd` is the program's. `root` is the process below which it runs.
  InstalledClis(const std::vector<Agent>& agents, const std::string& cwd, pid_t root);

  /// If one of them runs, kills it and throws.
  void watch(Poller& poller);

  /// For an agent that nothing has called: which program may have run in its place, if any.
  [[nodiscard]] std::optional<std::string> suspect_for(const std::string& agent) const;

 private:
  struct Cli {
    std::string agent;
    /// As it was found, and with its links resolved.
    std::string path;
    std::string file;
  };

  void look_below(pid_t parent) const;

  std::vector<Cli> clis_;
  pid_t root_;
  Backoff looks_{std::chrono::milliseconds(2), std::chrono::milliseconds(15)};
};

}  // namespace miscue
