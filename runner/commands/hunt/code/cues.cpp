#include "runner/commands/hunt/code/cues.h"

#include <algorithm>

namespace miscue {

std::vector<Cue> cues_of(const Course& course) {
  std::vector<Cue> cues;
  const CodeStep* last = nullptr;
  const CodeStep* last_cued = nullptr;
  const auto cue = [&](const CodeStep* step) {
    if (std::exchange(last_cued, step) != step)
      cues.push_back({step, course.place_of(*step).is_result ? Stage::kDone : Stage::kBlocked});
  };
  auto come = course.trace().steps.begin();
  bool has_switched = false;
  for (const CodeStep* step : course.turns()) {
    if (step->is_timer) continue;
    const bool switches = last != nullptr && last->party != step->party;
    std::vector<Cue> stops;
    for (; come != course.trace().steps.end() && come->came_us < step->started_us; ++come) {
      if (&*come != step && !come->is_timer) stops.push_back({&*come, Stage::kReached});
    }
    // Until two stand at a line at once, there is no other order.
    const bool matters = !stops.empty() || (switches && !cues.empty());
    // A thread that has not come to a next line has ended, or waits in its last one.
    if (switches && !cues.empty() &&
        std::ranges::none_of(stops, [&](const Cue& stop) { return stop.step->party == last->party; }))
      cue(last);
    cues.insert(cues.end(), stops.begin(), stops.end());
    if (matters) cue(step);
    if (step->choice != 0 && course.place_of(*step).cases > 1) cues.push_back({step});
    has_switched = has_switched || switches;
    last = step;
  }
  if (!has_switched || cues.empty()) return {};
  cue(last);
  return cues;
}

bool keeps_to(const Course& course, std::span<const Cue> cues) {
  int64_t now_us = 0;
  std::set<const CodeStep*> held;
  return std::ranges::all_of(cues, [&](const Cue& cue) {
    const CodeStep* step = course.find(cue.step->key);
    if (step == nullptr || !cue.stage) return step != nullptr && step->choice == cue.step->choice;
    if (cue.stage == Stage::kReached) {
      now_us = std::max(now_us, step->came_us);
      held.insert(step);
    } else if (std::exchange(now_us, step->started_us) >= step->started_us) {
      return false;
    } else {
      held.erase(step);
    }
    return std::ranges::none_of(held,
                                [&](const CodeStep* one) { return one->started_us != 0 && one->started_us < now_us; });
  });
}

}  // namespace miscue
