#include "runner/scenario/variables.h"

#include "fixture/base/surroundings.h"

namespace miscue {

void set_variables(Scenario& scenario, const Assignments& variables) {
  // They go first, since the scenario's own may be made from them.
  decltype(scenario.env) env;
  for (const auto& [name, value] : variables) {
    const auto has_name = [&name = name](const auto& other) { return other.first == name; };
    std::erase_if(env, has_name);
    std::erase_if(scenario.env, has_name);
    env.emplace_back(name, Text::literal(value));
  }
  scenario.env.insert(scenario.env.begin(), env.begin(), env.end());
}

Secrets secrets_of(const Scenario& scenario, Secrets secrets) {
  std::map<std::string, std::string> known;
  const Lookup lookup = [&known](const std::string& name) {
    const std::optional<std::string> value = known.contains(name) ? known[name] : find_variable(name);
    return value ? std::optional(Binding{*value}) : std::nullopt;
  };
  for (const auto& [name, text] : scenario.env) {
    try {
      known[name] = text.expand(lookup);
    } catch (const std::runtime_error&) {
      // Only the run knows its folders and addresses, which are no secrets.
      known[name] = text.expand([&lookup](const std::string& other) { return lookup(other).value_or(Binding{"./"}); });
    }
    secrets.find_in_variable(name, known[name]);
  }
  return secrets;
}

}  // namespace miscue
