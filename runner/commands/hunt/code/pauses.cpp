#include <algorithm>

#include "runner/commands/hunt/code/shrink.h"
#include "runner/verdict/patience.h"

namespace miscue {

TrialRequest FollowUp::attempt_for(std::span<const Pause> pauses) const {
  Duration waits{};
  for (const Pause& pause : pauses) waits += pause.length;
  Wording wording = scenario_for(pauses, trials.trial_scenario(seen.duration, waits), secrets);
  return {std::move(wording.scenario), std::move(wording.story)};
}

void shrink(const FollowUp& follow_up, Lead lead, std::vector<Pause> pauses) {
  follow_up.trials.activity = "shrinking a failure";
  const auto worded = [&](const std::vector<Pause>& some) {
    return scenario_for(some, follow_up.trials.base(), follow_up.secrets);
  };
  const auto fails_with = [&](const std::vector<Pause>& some) {
    const std::optional<Trial> trial = follow_up.trials.run(follow_up.attempt_for(some));
    if (!lead.is_in(trial)) return false;
    lead.note(*trial);
    lead.trial = *trial;
    Wording wording = worded(some);
    follow_up.leads.draft(lead, wording.story, std::move(wording.scenario));
    return true;
  };
  // The first go first, and a pause at a lock or a channel is likelier to be the cause than to hide another.
  std::ranges::stable_sort(pauses, {}, [](const Pause& pause) { return synchronises(pause.place->text); });
  if (!fails_with(pauses)) return follow_up.leads.close();
  for (size_t part = (pauses.size() + 1) / 2; pauses.size() > 1 && part > 0;
       part = std::min(part / 2, pauses.size() / 2)) {
    for (size_t from = 0; from < pauses.size() && pauses.size() > part && follow_up.leads.has_time_for(lead, 1);) {
      std::vector<Pause> fewer = pauses;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(from),
                  fewer.begin() + static_cast<ptrdiff_t>(std::min(from + part, fewer.size())));
      const bool is_enough = fails_with(fewer);
      if (is_enough) pauses = std::move(fewer);
      if (!is_enough) from += part;
    }
  }
  // It must also be long enough on another machine, and short enough for a program that has a deadline.
  const Duration tolerable = kUsualPatience * 4 / 5;
  std::vector<Pause> sure = pauses;
  for (Pause& pause : sure) pause.length = std::min(2 * pause.length, tolerable);
  const bool is_long = std::ranges::any_of(pauses, [&](const Pause& pause) { return pause.length > tolerable; });
  if (is_long && !fails_with(sure)) return follow_up.leads.close(Finding::Kind::kTimeOut);
  const auto confirms = [&](Wording wording) {
    return follow_up.leads.confirm(lead, wording.story, std::move(wording.scenario));
  };
  if (!confirms(worded(sure)) && (is_long || !confirms(worded(pauses)))) follow_up.leads.close();
}

}  // namespace miscue
