#include "runner/verdict/experiment.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/verdict/patience.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Long enough for a program to come to its wait, and short beside the usual patience.
constexpr Duration kLongestShortHold = 50ms;

// A pair scores 1 if the entry came later, and 2 if it moved by just as much as the hold did, which counts once for
// each of a range's three holds. So a wait is shown by three to six pairs, if what they gain on average is also twice
// the spread of the program's own times. With these values, made-up programs that only vary in speed pass under one
// time in five hundred, as a test checks.
constexpr int kEnoughPoints = 6;
constexpr int kPointsAgainst = -3;
/// Once there is a failure to explain, more is asked, but one pair that a busy machine has spoilt does not decide.
constexpr int kEnoughSecondPoints = 8;
constexpr int kLowestSecondScore = -5;
/// Ends an experiment on a program whose times vary too much to show anything.
constexpr size_t kMostSamples = 40;

/// The three holds of each range, in eighths. They lie so far apart that no one time fits them all.
constexpr std::array kNearHolds = {8, 10, 12};
constexpr std::array kFarHolds = {8, 10, 13};
constexpr std::array kMiddleHolds = {4, 5, 6};

}  // namespace

Experiment::Experiment(Duration patience, const Sample& first)
    : patience_(patience), short_hold_(std::min(patience / 10, kLongestShortHold)) {
  if (first.hold > patience * kNearHolds.back() / 8) range_ = Range::kFar;
  add(first);
}

// A program that gives up a little before the patience is over cannot gain this much.
Duration Experiment::least_gain() const { return (patience_ - short_hold_) * 7 / 8; }

Duration Experiment::own_time() const {
  Duration longest{};
  for (const Sample& sample : samples_) {
    if (sample.hold <= short_hold_) longest = std::max(longest, sample.came_after);
  }
  return longest;
}

Duration Experiment::spread() const {
  std::vector<Duration> times;
  for (const Sample& sample : samples_) {
    if (sample.hold <= short_hold_) times.push_back(sample.came_after);
  }
  std::ranges::sort(times);
  // Without the slowest quarter, since any run may be held up by something else on the machine.
  return times[times.size() - 1 - times.size() / 4] - times.front();
}

Duration Experiment::gave_up_after() const {
  const Sample& failure = samples_[*late_failure_];
  return std::min(failure.hold, failure.came_after);
}

bool Experiment::fails_late(const Sample& sample) const {
  return sample.fails && std::min(sample.hold, sample.came_after) > patience_;
}

Duration Experiment::next_hold() const {
  if (unpaired_) return short_hold_;
  if (checks_deadline_) return samples_[*late_failure_].hold * 9 / 8;
  const size_t turn = pairs_ % kNearHolds.size();
  const Duration own = own_time();
  if (is_lost_) return std::max({2 * own, 2 * samples_.front().came_after, own + patience_, kLongPatience});
  switch (range_) {
    case Range::kNear:
      return patience_ * kNearHolds[turn] / 8;
    case Range::kFar:
      // With the sum, a program that stays away has waited out the patience, and has not only worked after giving up.
      return std::max(2 * own, own + patience_) * kFarHolds[turn] / 8;
    case Range::kMiddle:
      break;
  }
  // A program that fails as soon as it gives up may do so before its own time is over.
  const Duration low = gave_up_after() - own >= least_gain() ? own : patience_;
  return std::max(patience_ * kNearHolds[turn] / 8, low + (gave_up_after() - low) * kMiddleHolds[turn] / 8);
}

void Experiment::add(const Sample& sample) {
  const size_t index = samples_.size();
  samples_.push_back(sample);
  if (checks_deadline_) return sample.fails ? conclude(Finding::kWaits, *best_) : give_up();
  if (!sample.stayed_away && !fails_late(sample)) return conclude(Finding::kComes, index);
  if (is_lost_ && sample.hold > short_hold_) return sample.stayed_away ? give_up() : conclude(Finding::kComes, index);
  is_lost_ = is_lost_ || (sample.fails && !fails_late(sample));

  // After a failure, one hold in between is enough to see a sleep, which comes at the same time under any.
  if (late_failure_ && !is_lost_ && holds_change_nothing()) return conclude(Finding::kComes, *late_failure_);

  if (sample.hold <= short_hold_ && unpaired_) {
    const size_t longer = *std::exchange(unpaired_, std::nullopt);
    if (!is_lost_) score_pair(longer, sample);
  } else if (!sample.fails || own_time() == Duration::zero()) {
    unpaired_ = index;
  } else if (!is_lost_) {
    score_pair(index, sample);
  }
  if (finding_ == Finding::kOpen && !unpaired_ && !checks_deadline_ && samples_.size() >= kMostSamples) give_up();
}

int Experiment::points_for(const Sample& longer, const Sample& shorter) {
  const Duration gain = longer.came_after - shorter.came_after;
  const Duration due = longer.hold - shorter.hold;
  // A program that polls comes to look up to one interval after the release, and its own time includes such an
  // interval.
  const Duration slack = range_ == Range::kFar ? std::max(due / 8, own_time() / 2) : due / 8;
  if (std::chrono::abs(gain - due) <= slack) return exact_.insert(pairs_ % kNearHolds.size()).second ? 2 : 1;
  // One that backs off by doubling may come as late again. Later than that is a slow run, and no answer to the hold.
  if (gain < least_gain() / 2 || (range_ != Range::kFar && gain > 2 * longer.hold + least_gain()))
    return kPointsAgainst;
  if (gain < least_gain()) return -1;
  return gain - longer.starved > shorter.hold ? 1 : 0;
}

void Experiment::score_pair(size_t longer, const Sample& shorter) {
  const Sample& sample = samples_[longer];
  const int points = sample.fails ? kPointsAgainst : points_for(sample, shorter);
  score_ += points;
  ++pairs_;
  if (points > 0 && (!best_ || sample.hold < samples_[*best_].hold)) best_ = longer;
  if (!sample.fails) gained_ += sample.came_after - shorter.came_after;
  const int enough = late_failure_ ? kEnoughSecondPoints : kEnoughPoints;
  if (score_ >= enough && gained_ > 2 * spread() * static_cast<int64_t>(pairs_)) {
    checks_deadline_ = late_failure_.has_value();
    if (!checks_deadline_) conclude(Finding::kWaits, *best_);
    return;
  }

  const bool is_first_failure = sample.fails && !late_failure_;
  if (sample.fails && (is_first_failure || std::min(sample.hold, sample.came_after) < gave_up_after()))
    late_failure_ = longer;
  if (is_first_failure) return enter(Range::kMiddle);
  if (!late_failure_) {
    if (range_ == Range::kNear && score_ < 0) enter(Range::kFar);
  } else if (score_ < kLowestSecondScore) {
    range_ == Range::kMiddle ? enter(Range::kNear) : conclude(Finding::kComes, *late_failure_);
  }
}

bool Experiment::holds_change_nothing() const {
  const auto [soonest, latest] = std::ranges::minmax(samples_, {}, &Sample::came_after);
  return latest.came_after - soonest.came_after < least_gain();
}

void Experiment::enter(Range range) {
  range_ = range;
  score_ = 0;
  pairs_ = 0;
  exact_.clear();
  best_.reset();
  gained_ = {};
}

void Experiment::conclude(Finding finding, size_t witness) {
  finding_ = finding;
  witness_ = witness;
}

void Experiment::give_up() {
  const auto failure = std::ranges::find(samples_, true, &Sample::fails);
  conclude(Finding::kUnclear, failure == samples_.end() ? 0 : failure - samples_.begin());
}

bool Experiment::agrees(const Sample& sample) const {
  const Sample& witness = samples_[witness_];
  const Duration soonest = std::ranges::min(samples_, {}, &Sample::came_after).came_after;
  return sample.stayed_away && sample.hold == witness.hold && !fails_late(sample) &&
         sample.came_after - soonest >= least_gain() / 2 && sample.came_after <= 2 * witness.came_after + witness.hold;
}

std::string Experiment::proof(std::string_view entry) const {
  const Sample& longer = samples_[witness_];
  const Sample& shorter = samples_[witness_ + 1];
  return cat("the program waits for the held thread, as ", counted(samples_.size(), "run"), " showed: ", entry,
             " came after ", format_duration(shorter.came_after), " with a hold of ", format_duration(shorter.hold),
             ", and after ", format_duration(longer.came_after), " with one of ", format_duration(longer.hold),
             late_failure_ ? cat("; its deadline is at most ", format_duration(gave_up_after())) : "");
}

}  // namespace miscue
