#include "runner/verdict/patience.h"

#include <algorithm>

namespace miscue {

std::optional<Duration> patience_for(const Scenario& scenario, EntryId entry, bool is_fixture) {
  const auto& what = scenario.order[entry.chain][entry.index];
  const bool is_point = std::holds_alternative<Moment>(what);
  // A fixture gets no second run, so giving up can only make it miss, unless that is what it expects.
  if (is_fixture && scenario.expect.forced != false)
    return is_point ? std::optional(scenario.patience.value_or(kLongPatience)) : std::nullopt;
  if (is_point || std::holds_alternative<action::Until>(what)) return scenario.patience.value_or(kUsualPatience);
  if (!std::holds_alternative<action::Run>(what)) return std::nullopt;
  return scenario.patience.value_or(std::min(kLongPatience, scenario.timeout / 2));
}

}  // namespace miscue
