#include "runner/commands/hunt/code/course.h"

#include <algorithm>

namespace miscue {

Course::Course(std::shared_ptr<const RunRecord> record) : record_(std::move(record)) {
  for (const CodeStep& step : trace().steps) {
    by_key_.emplace(step.key, &step);
    parties_[place_of(step).key].insert(step.party);
    if (step.started_us != 0) turns_.push_back(&step);
  }
  std::ranges::sort(turns_, {}, &CodeStep::started_us);
}

const CodeStep* Course::find(StepKey key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

std::vector<const CodeStep*> Course::waiting_at(const CodeStep& step) const {
  std::vector<const CodeStep*> waiting;
  for (const CodeStep& other : trace().steps) {
    if (other.came_us < step.started_us && went_before(step, other) && &other != &step) waiting.push_back(&other);
  }
  return waiting;
}

std::vector<size_t> Course::decisions() const {
  std::vector<size_t> decisions;
  size_t came = 0;
  for (size_t turn = 0; turn < turns_.size(); ++turn) {
    while (came < trace().steps.size() && trace().steps[came].came_us < turns_[turn]->started_us) ++came;
    if (came > turn + 1 || turns_[turn]->choice != 0) decisions.push_back(turn);
  }
  return decisions;
}

size_t Course::switches() const {
  std::unordered_map<StepKey, size_t> last_turns;
  size_t switches = 0;
  for (size_t turn = 0; turn < turns_.size(); ++turn) {
    const auto [last, is_first] = last_turns.try_emplace(turns_[turn]->party, turn);
    const size_t after_last = std::exchange(last->second, turn) + 1;
    switches += !is_first && after_last < turn && turns_[turn]->came_us < turns_[after_last]->started_us ? 1 : 0;
  }
  return switches;
}

size_t Course::parties_at(StepKey place) const {
  const auto found = parties_.find(place);
  return found == parties_.end() ? 0 : found->second.size();
}

std::vector<Schedule::Turn> Course::as_turns() const {
  std::vector<Schedule::Turn> turns;
  int64_t last_us = 0;
  for (const CodeStep* step : turns_) {
    // The time that it spent waiting for its turn need not be spent again.
    turns.push_back({step->key, step->party, step->choice, std::max<int64_t>(step->came_us - last_us, 0)});
    last_us = step->started_us;
  }
  return turns;
}

}  // namespace miscue
