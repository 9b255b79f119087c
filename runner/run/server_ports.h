#pragma once

#include <map>
#include <string>

#include "fixture/base/posix.h"
#include "runner/scenario/scenario.h"

namespace miscue {

class Children;

/// The sockets of a scenario's `servers`. They listen before anything starts, so no port is picked and then lost, and
/// nothing has to wait for a server to be ready: its first clients queue in the kernel.
class ServerPorts {
 public:
  explicit ServerPorts(const Scenario& scenario);

  /// Each server's `NAME_URL` and `NAME_PORT`.
  [[nodiscard]] const std::map<std::string, std::string>& variables() const { return variables_; }

  /// Starts each server's program in `folder`, and gives its socket away: a server that ends refuses connections.
  void start(Children& children, const std::string& folder);

 private:
  std::map<std::string, Fd> listeners_;
  std::map<std::string, std::string> variables_;
};

}  // namespace miscue
