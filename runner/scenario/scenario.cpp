#include "runner/scenario/scenario.h"

#include <algorithm>

#include "fixture/base/surroundings.h"

namespace miscue {

Command Command::literal(const Strings& words) {
  Command command;
  for (const std::string& word : words) command.args.push_back(Text::literal(word));
  return command;
}

std::vector<const Checks*> Scenario::all_checks() const {
  std::vector<const Checks*> checks = {&expect};
  if (bug) checks.push_back(&bug->shows);
  for (const Service& service : services) checks.push_back(&service.ready);
  for (const std::vector<Entry>& list : order) {
    for (const Entry& entry : list) {
      if (const auto* until = std::get_if<action::Until>(&entry)) checks.push_back(&until->checks);
    }
  }
  return checks;
}

bool Scenario::orders(PointId point) const {
  const auto is_its = [point](const Entry& entry) {
    return std::holds_alternative<Moment>(entry) && std::get<Moment>(entry).point == point;
  };
  return std::ranges::any_of(order, [&is_its](const auto& list) { return std::ranges::any_of(list, is_its); });
}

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
