#include "runner/scenario/servers.h"

#include <algorithm>
#include <cctype>

namespace miscue {

std::string variable_prefix(const std::string& name) {
  std::string prefix = replace_all(name, "-", "_");
  for (char& letter : prefix) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return prefix;
}

void parse_servers(const Field& field, std::vector<Agent>& agents) {
  for (const auto& [key, value] : field.entries()) {
    Agent server = parse_server(key.string(), value);
    const std::string prefix = variable_prefix(server.name);
    if (!is_variable_name(prefix)) {
      key.fail("a server's name becomes part of a variable",
               R"(start with a letter, then use digits, "-" and "_" too)");
    }
    for (const Agent& other : agents) {
      if (!other.is_server && other.name == server.name) key.fail("an agent has this name too", "rename one");
      if (other.is_server && variable_prefix(other.name) == prefix) {
        key.fail(cat("the server ", quote(other.name), " sets $", prefix, "_URL too"), "rename one");
      }
    }
    agents.push_back(std::move(server));
  }
}

void reject_calls_of_servers(const Scenario& scenario, Problems& problems) {
  for (const Checks* checks : scenario.all_checks()) {
    for (const CallsCheck& check : checks->calls) {
      const auto agent = std::ranges::find(scenario.agents, check.agent, &Agent::name);
      if (agent == scenario.agents.end() || !agent->is_server) continue;
      problems.add({check.place, 1, cat(quote(check.agent), " is a server, which is not called"),
                    "count its requests with \"received\""});
    }
  }
}

}  // namespace miscue
