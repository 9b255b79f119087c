#include "runner/model/turn_picker.h"

#include <algorithm>
#include <limits>

namespace miscue {
namespace {

bool is_meant(StepKey key, const TurnPicker::Waiting& one) {
  return key == one.step || key == one.place || key == one.pass;
}

}  // namespace

TurnPicker::TurnPicker(Schedule schedule) : schedule_(std::move(schedule)) {
  for (const Schedule::Turn& turn : schedule_.course) positions_.emplace(turn.step, &turn - schedule_.course.data());
}

void TurnPicker::note_passing(StepKey step, int64_t now_us) {
  started_.insert(step);
  last_move_us_ = now_us;
}

bool TurnPicker::is_in_course() const {
  // After this many turns in a row that never came, the run has gone another way.
  constexpr size_t kMostMissed = 4;
  return next_turn_ < schedule_.followed && turns_missed_ < kMostMissed &&
         !started_.contains(schedule_.course[schedule_.followed - 1].step);
}

bool TurnPicker::names(const Waiting& one) const {
  const auto is_in = [&](const Schedule::Pin& pin) { return is_meant(pin.held, one) || pin.first == one.step; };
  const auto is_for = [&](const auto& choice) { return is_meant(choice.first, one); };
  return held_until(one) || std::ranges::any_of(schedule_.pins, is_in) ||
         std::ranges::any_of(schedule_.choices, is_for);
}

TurnPicker::Pick TurnPicker::take(std::span<const Waiting> waiting, size_t index, int choice, int64_t now_us) {
  note_passing(waiting[index].step, now_us);
  return {index, choice};
}

std::optional<TurnPicker::Pick> TurnPicker::follow_course(std::span<const Waiting> waiting, int64_t now_us) {
  // For a step that is a little slower than last time.
  constexpr int64_t kSlackUs = 40'000;
  last_move_us_ = std::max(last_move_us_, waiting.front().came_us);
  for (; is_in_course(); ++next_turn_) {
    const Schedule::Turn& turn = schedule_.course[next_turn_];
    if (started_.contains(turn.step)) continue;
    if (const auto due = std::ranges::find(waiting, turn.step, &Waiting::step); due != waiting.end()) {
      turns_missed_ = 0;
      return take(waiting, due - waiting.begin(), turn.choice, now_us);
    }
    // A party that stands elsewhere has left the step out, or has one more to take, as a loop that polls may.
    if (const auto own = std::ranges::find(waiting, turn.party, &Waiting::party); own != waiting.end()) {
      if (positions_.contains(own->step) && positions_.at(own->step) > next_turn_) continue;
      return take(waiting, own - waiting.begin(), 0, now_us);
    }
    const int64_t limit = last_move_us_ + 2 * turn.gap_us + kSlackUs;
    if (now_us < limit) return Pick{.wake_us = limit};
    ++turns_missed_;
    last_move_us_ = now_us;
  }
  return std::nullopt;
}

int64_t TurnPicker::pinned_until(const Waiting& one, std::span<const Waiting> waiting) const {
  int64_t until = 0;
  for (const Schedule::Pin& pin : schedule_.pins) {
    const bool is_held = is_meant(pin.held, one) && !started_.contains(pin.first) && one.step != pin.first;
    const bool is_early = pin.first == one.step && !started_.contains(pin.held) &&
                          std::ranges::none_of(waiting, std::bind_front(is_meant, pin.held));
    if (is_held || is_early) until = std::max(until, one.came_us + pin.longest_us);
  }
  return until;
}

std::optional<int64_t> TurnPicker::held_until(const Waiting& one) const {
  for (const Schedule::Hold& hold : schedule_.holds) {
    if (is_meant(hold.held, one))
      return std::min(std::max(last_move_us_, one.came_us) + hold.quiet_us, one.came_us + hold.longest_us);
  }
  return std::nullopt;
}

std::pair<bool, uint64_t> TurnPicker::priority_of(const Waiting& one) const {
  return {std::ranges::count(schedule_.leaders, one.party) > 0, priority_by_policy(one)};
}

uint64_t TurnPicker::priority_by_policy(const Waiting& one) const {
  constexpr uint64_t kHighest = std::numeric_limits<uint64_t>::max();
  switch (schedule_.policy) {
    case Schedule::Policy::kByStep:
      return mix(schedule_.seed, one.step);
    case Schedule::Policy::kByPlace:
      return mix(schedule_.seed, one.place);
    case Schedule::Policy::kByParty:
      return mix(schedule_.seed, one.party);
    case Schedule::Policy::kYoungest:
      return one.rank;
    case Schedule::Policy::kAgainstCourse:
      return positions_.contains(one.step) ? positions_.at(one.step) : kHighest;
    default:
      return kHighest - one.rank;
  }
}

int TurnPicker::choice_for(const Waiting& one) const {
  const auto given =
      std::ranges::find_if(schedule_.choices, [&](const auto& choice) { return is_meant(choice.first, one); });
  if (given != schedule_.choices.end()) return given->second;
  if (one.cases == 0) return 0;
  const int taken = positions_.contains(one.step) ? schedule_.course[positions_.at(one.step)].choice : 0;
  // Any but the one that the course took.
  if (taken != 0 && one.cases > 1) return (taken + static_cast<int>(schedule_.seed % (one.cases - 1))) % one.cases + 1;
  return static_cast<int>(mix(one.step, schedule_.seed) % one.cases) + 1;
}

TurnPicker::Pick TurnPicker::pick(std::span<const Waiting> waiting, int64_t now_us) {
  if (const std::optional<Pick> in_course = follow_course(waiting, now_us)) return *in_course;
  std::optional<size_t> best;
  std::optional<size_t> overdue;
  int64_t wake_us = std::numeric_limits<int64_t>::max();
  for (size_t index = 0; index < waiting.size(); ++index) {
    const std::optional<int64_t> held = held_until(waiting[index]);
    const int64_t until = std::max(pinned_until(waiting[index], waiting), held.value_or(0));
    std::optional<size_t>& leader = held ? overdue : best;
    if (until > now_us) {
      wake_us = std::min(wake_us, until);
    } else if (!leader || priority_of(waiting[index]) > priority_of(waiting[*leader])) {
      leader = index;
    }
  }
  if (!best && overdue)
    std::erase_if(schedule_.holds, [&](const auto& hold) { return is_meant(hold.held, waiting[*overdue]); });
  const std::optional<size_t> index = best ? best : overdue;
  return index ? take(waiting, *index, choice_for(waiting[*index]), now_us) : Pick{.wake_us = wake_us};
}

}  // namespace miscue
