#pragma once

#include "runner/scenario/scenario.h"

namespace miscue {

/// Reads `servers`, and adds each to the agents: a server is an agent that the runner starts.
void parse_servers(const Field& field, std::vector<Agent>& agents);

/// What the variables of a server or a link start with: `MODEL` for `$MODEL_URL` and `$MODEL_PORT`.
std::string variable_prefix(const std::string& name);

/// Reports each `calls` that asks about a server, which has one process however many requests it gets.
void reject_calls_of_servers(const Scenario& scenario, Problems& problems);

}  // namespace miscue
