#pragma once

#include "runner/scenario/scenario.h"
#include "runner/secrets/secrets.h"

namespace miscue {

using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Puts the variables into a scenario's `env`, in place of any that it has of the same names.
void set_variables(Scenario& scenario, const Assignments& variables);

/// The secrets that are known already, and those among the variables that the scenario sets.
Secrets secrets_of(const Scenario& scenario, Secrets secrets = Secrets::of_environment());

}  // namespace miscue
