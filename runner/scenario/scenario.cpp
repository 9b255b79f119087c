#include "runner/scenario/scenario.h"

#include <algorithm>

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

}  // namespace miscue
