#include "runner/run/server_ports.h"

#include <utility>

#include "fixture/base/sockets.h"
#include "runner/run/children.h"

namespace miscue {

ServerPorts::ServerPorts(const Scenario& scenario) {
  for (const Agent& agent : scenario.agents) {
    if (!agent.is_server) continue;
    const uint16_t port = local_port(listeners_[agent.name] = listen_on_loopback(0));
    variables_[variable_prefix(agent.name) + "_PORT"] = cat(port);
    variables_[variable_prefix(agent.name) + "_URL"] = cat("http://127.0.0.1:", port);
  }
}

void ServerPorts::start(Children& children, const std::string& folder) {
  for (const auto& [name, listener] : std::exchange(listeners_, {})) {
    children.start({.args = {Text::literal(cat(folder, "/", name))}}, Owner::runner(), {}, &listener);
  }
}

}  // namespace miscue
