#include "runner/keeper/observer.h"

#include "runner/keeper/system_points.h"

namespace miscue {

Interest Observer::interest() const {
  Interest interest;
  for (size_t family = 0; family < family_names().size(); ++family)
    interest.families.insert(static_cast<Family>(family));
  return interest;
}

void Observer::on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) {
  std::vector<std::pair<size_t, Family>> noted;
  for (const Operation& operation : meanings) {
    if (operation.family() == Family::kOther || !operation.is_the_programs(workspace_.state().path())) continue;
    if (record_.sightings.size() == kMostSightings) {
      ++record_.sightings_dropped;
      continue;
    }
    noted.emplace_back(record_.sightings.size(), operation.family());
    record_.sightings.push_back(operation.sighting());
  }
  if (noted.empty()) return;
  call->on_done = [this, noted](int64_t result) {
    for (const auto& [index, family] : noted) record_.sightings[index].result = describe_result(family, result);
  };
}

}  // namespace miscue
