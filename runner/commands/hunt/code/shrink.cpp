#include "runner/commands/hunt/code/shrink.h"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Takes the turns that are not replayed.
struct Rival {
  Schedule::Policy policy;
  uint64_t seed = 0;
  /// Whether it keeps to the order of the run that was watched, as far as it can.
  bool is_usual = false;
};

class Shrinker {
 public:
  Shrinker(const FollowUp& follow_up, Lead lead)
      : follow_up_(follow_up), lead_(std::move(lead)), failed_(lead_.trial.record), turns_(failed_.as_turns()) {
    for (const CodeStep& step : failed_.trace().steps) {
      if (step.started_us != 0) longest_wait_ = std::max(longest_wait_, Duration(step.started_us - step.came_us));
    }
  }

  void shrink() && {
    follow_up_.trials.activity = "shrinking a failure";
    if (follow_up_.seen.course.record().exit == 0) passed_.push_back(follow_up_.seen.course);
    const std::vector<Pause> guess = longest_waits();
    const Wording first = scenario_for(std::span(guess).first(std::min<size_t>(guess.size(), 1)),
                                       follow_up_.trials.base(), follow_up_.secrets);
    if (!guess.empty()) follow_up_.leads.draft(lead_, first.story, first.scenario);
    if (replays() && confirms()) return;
    if (has_threads() && spell_out(follow_up_, lead_, simplest_, passed_)) return;
    // With no step to wait for, it is the length of a hold that matters.
    if (!was_spoiled_ && !guess.empty()) return miscue::shrink(follow_up_, lead_, guess);
    follow_up_.leads.close();
  }

 private:
  /// More would not be a race that anyone could read.
  static constexpr size_t kMostConstraints = 8;

  [[nodiscard]] std::vector<Pause> longest_waits() const {
    constexpr size_t kMost = 8;
    const auto wait_of = [this](const CodeStep& step) {
      return Duration((step.started_us != 0 ? step.started_us : failed_.record().exit_us) - step.came_us);
    };
    std::vector<Pause> pauses;
    for (const CodeStep& step : failed_.trace().steps) {
      if (!step.is_timer)
        pauses.push_back(
            {&failed_.place_of(step), step.at.front().nth, std::min<Duration>(wait_of(step), 1500ms) + 10ms});
    }
    std::ranges::stable_sort(pauses, std::greater(), &Pause::length);
    // A crowd on one line must not take all the room.
    std::set<const SourcePlace*> places;
    std::erase_if(pauses, [&places](const Pause& pause) { return !places.insert(pause.place).second; });
    pauses.resize(std::min(pauses.size(), kMost));
    return pauses;
  }

  [[nodiscard]] TrialRequest attempt_for(const Rival& rival, size_t followed, const Constraints& constraints) const {
    Schedule schedule{rival.policy, rival.seed, turns_, followed, {}, constraints.pins, constraints.choices};
    if (rival.is_usual) {
      // Its policy takes the last of the course first.
      schedule.course.resize(followed);
      for (const CodeStep* step : boost::adaptors::reverse(follow_up_.seen.course.turns())) {
        const CodeStep* same = failed_.find(step->key);
        schedule.course.push_back({step->key, step->party, same != nullptr ? same->choice : 0});
      }
    }
    const Duration to_last_turn(turns_.empty() ? 0 : failed_.turns().back()->started_us);
    TrialRequest attempt =
        follow_up_.attempt_for(std::move(schedule), to_last_turn + longest_wait_,
                               cat(followed, " turns of a failed run, and ", counted(constraints.size(), "pin")));
    follow_up_.hurry(attempt, lead_, to_last_turn, longest_wait_);
    return attempt;
  }

  /// Nothing if it showed the failure. A run that could not be made, or that failed in another way, does not.
  std::optional<Course> spoiled_by(const std::optional<Trial>& trial) {
    if (trial && !trial->failed()) passed_.emplace_back(trial->record);
    if (!lead_.is_in(trial)) return Course(trial ? trial->record : std::make_shared<RunRecord>());
    lead_.note(*trial);
    latest_.emplace(trial->record);
    if (cues_of(*latest_).size() < cues_of(simplest_).size() && !cues_of(*latest_).empty()) simplest_ = *latest_;
    return std::nullopt;
  }

  std::optional<Course> spoils(const Rival& rival, size_t followed, const Constraints& constraints) {
    return spoiled_by(follow_up_.trials.run(attempt_for(rival, followed, constraints)));
  }

  /// The rival spoils the failure from the cut `low`, as in the run `spoiled`, and not from the cut `high`. Tries as
  /// many cuts between them as there are jobs, and moves the two closer.
  void close_in(const Rival& rival, std::span<const size_t> cuts, size_t& low, size_t& high, Course& spoiled) {
    const size_t count = std::min(follow_up_.trials.jobs, high - low - 1);
    std::vector<size_t> middles;
    std::vector<TrialRequest> attempts;
    for (size_t part = 1; part <= count; ++part) {
      middles.push_back(low + part * (high - low) / (count + 1));
      attempts.push_back(attempt_for(rival, cuts[middles.back()], constraints_));
    }
    std::vector<std::optional<Trial>> trials(count);
    follow_up_.trials.run(attempts, [&trials](size_t index, Trial trial) {
      trials[index] = std::move(trial);
      return true;
    });
    for (size_t index = 0; index < count && middles[index] < high; ++index) {
      std::optional<Course> other = spoiled_by(trials[index]);
      (other ? low : high) = middles[index];
      if (other) spoiled = *std::move(other);
    }
  }

  bool replays() {
    const Rival rival{Schedule::Policy::kEldest};
    const std::optional<Trial> again = follow_up_.trials.run(attempt_for(rival, turns_.size(), {}));
    return (again && again->failed() && lead_.symptom.narrow(*again->record)) || !spoils(rival, turns_.size(), {});
  }

  [[nodiscard]] bool has_threads() const {
    return std::ranges::any_of(failed_.turns(),
                               [this](const CodeStep* step) { return is_thread_step(failed_, *step); });
  }

  /// Among a few threads, most of the time is kept for spelling the failure out. A crowd is seldom spelt out in time.
  [[nodiscard]] bool has_time_for(size_t runs) const {
    constexpr size_t kCrowd = 10;
    std::set<StepKey> parties;
    for (const CodeStep* step : failed_.turns()) parties.insert(step->party);
    const bool keeps_time = has_threads() && parties.size() < kCrowd;
    return follow_up_.leads.has_time_for(lead_, runs) &&
           (!keeps_time || 3 * follow_up_.trials.left() > 2 * time_at_first_);
  }

  /// Adds rivals until the scenario holds up.
  bool confirms() {
    using enum Schedule::Policy;
    // Results that merely wait for their turn are late already, so there the timing of a plain run is the first rival.
    const bool has_results = std::ranges::any_of(failed_.trace().places, &SourcePlace::is_result);
    std::vector<Rival> rivals = {{kAgainstCourse}};
    if (has_threads())
      rivals.insert(rivals.begin(),
                    follow_up_.seen.course.record().exit == 0 ? Rival{kAgainstCourse, 0, true} : Rival{kEldest});
    if (has_results) rivals.insert(rivals.begin(), {kFree});
    const bool is_quick = follow_up_.seen.duration < 150ms && failed_.record().duration_us < Duration(300ms).count();
    if (is_quick) rivals.insert(rivals.end(), {{kYoungest, 1}, {kEldest, 2}});
    constexpr uint64_t kMostRounds = 2;
    std::vector<Scenario> refused;
    for (uint64_t round = 1; round <= kMostRounds; ++round) {
      const bool has_defeated_all =
          std::ranges::all_of(rivals, [this](const Rival& rival) { return has_time_for(1) && defeat(rival); });
      if (constraints_.size() == 0 && (round > 1 || !has_threads())) return false;
      prune();
      const size_t refused_before = refused.size();
      for (const Wording& wording : wordings()) {
        if (std::ranges::count(refused, wording.scenario) > 0 || (!refused.empty() && !has_time_for(1))) continue;
        if (follow_up_.leads.confirm(lead_, wording.story, wording.scenario,
                                     has_threads() ? 2 * longest_wait_ + 1s : kLongPatience))
          return true;
        refused.push_back(wording.scenario);
      }
      if (!has_defeated_all || refused.size() == refused_before) return false;
      rivals = {{kByParty, 3 * round}, {kByStep, 3 * round + 1}, {kByPlace, 3 * round + 2}};
    }
    return false;
  }

  [[nodiscard]] std::vector<Wording> wordings() const {
    if (constraints_.size() == 0) return {};
    std::vector<Wording> all;
    for (const Course* course : {latest_ ? &*latest_ : &failed_, &failed_}) {
      std::ranges::move(
          scenarios_for(constraints_, *course, follow_up_.seen.course, follow_up_.trials.base(), follow_up_.secrets),
          std::back_inserter(all));
    }
    return all;
  }

  /// Adds constraints until the rival alone no longer spoils the failure. Returns false if it finds none that help.
  bool defeat(const Rival& rival) {
    rivals_.push_back(rival);
    std::vector<size_t> cuts = failed_.decisions();
    cuts.push_back(turns_.size());
    // The failure shows if the turns before this cut are replayed.
    size_t high = cuts.size() - 1;
    for (std::optional<Course> spoiled; (spoiled = spoils(rival, 0, constraints_));) {
      was_spoiled_ = true;
      if (high == 0 || constraints_.size() >= kMostConstraints) return false;
      size_t low = 0;
      while (high - low > 1) {
        if (!has_time_for(1)) return false;
        close_in(rival, cuts, low, high, *spoiled);
      }
      if (!constrain(rival, cuts[low], *spoiled)) return false;
      high = low;
      if (const std::vector<Wording> all = wordings(); !all.empty())
        follow_up_.leads.draft(lead_, all.front().story, all.front().scenario);
    }
    return true;
  }

  /// The turn must be taken, and `spoiled` is a run in which the rival took another. Returns whether some constraints
  /// now see to that.
  bool constrain(const Rival& rival, size_t turn, Course spoiled) {
    // Each may bring one more step to light that gets in the way.
    constexpr int kMostTries = 3;
    const CodeStep& needed = *failed_.turns()[turn];
    Constraints more = constraints_;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const size_t before = more.size();
      const CodeStep* same = spoiled.find(needed.key);
      const bool has_choice = std::ranges::count(more.choices, needed.key, &std::pair<StepKey, int>::first) > 0;
      if (needed.choice != 0 && !has_choice && (same == nullptr || same->choice != needed.choice))
        more.choices.emplace_back(needed.key, needed.choice);
      const std::vector<const CodeStep*> spoilers = spoilers_of(needed, spoiled);
      for (const StepKey place : spoilers.size() > 1 ? barriers_for(needed, spoiled) : std::vector<StepKey>()) {
        Constraints barred = more;
        barred.pins.push_back(pin(place, needed));
        if (spoils(rival, turn, barred)) continue;
        constraints_ = std::move(barred);
        return true;
      }
      for (const CodeStep* spoiler : spoilers) more.pins.push_back(pin(spoiler->key, needed));
      if (more.size() == before || more.size() > kMostConstraints) return false;
      std::optional<Course> still = spoils(rival, turn, more);
      if (!still) {
        constraints_ = more;
        return true;
      }
      spoiled = *std::move(still);
    }
    return false;
  }

  [[nodiscard]] Schedule::Pin pin(StepKey held, const CodeStep& first) const {
    return {held, first.key, (2 * longest_wait_ + 100ms).count()};
  }

  /// The steps that waited for the needed one in the failed run, and went before it in the other.
  [[nodiscard]] std::vector<const CodeStep*> spoilers_of(const CodeStep& needed, const Course& spoiled) const {
    std::vector<const CodeStep*> spoilers = failed_.waiting_at(needed);
    const CodeStep* same = spoiled.find(needed.key);
    std::erase_if(spoilers, [&](const CodeStep* step) {
      const CodeStep* other = spoiled.find(step->key);
      return other == nullptr || other->started_us == 0 || (same != nullptr && !went_before(*other, *same));
    });
    return spoilers;
  }

  /// The lines that several threads run, at which some waited for the needed step and which none had passed. One point
  /// holds a whole crowd there.
  [[nodiscard]] std::vector<StepKey> barriers_for(const CodeStep& needed, const Course& spoiled) const {
    constexpr size_t kMost = 3;
    std::set<StepKey> places;
    for (const CodeStep* step : failed_.waiting_at(needed)) {
      const SourcePlace& place = failed_.place_of(*step);
      if (!place.is_result && spoiled.parties_at(place.key) > 1) places.insert(place.key);
    }
    for (const CodeStep* step : failed_.turns()) {
      if (step->started_us <= needed.started_us) places.erase(failed_.place_of(*step).key);
    }
    std::vector<StepKey> ranked(places.begin(), places.end());
    std::ranges::stable_sort(ranked, std::greater(), [&spoiled](StepKey place) { return spoiled.parties_at(place); });
    ranked.resize(std::min(ranked.size(), kMost));
    return ranked;
  }

  /// Drops each pin that the others have made needless.
  void prune() {
    for (size_t index = constraints_.pins.size(); index-- > 0 && constraints_.size() > 1;) {
      Constraints fewer = constraints_;
      fewer.pins.erase(fewer.pins.begin() + static_cast<ptrdiff_t>(index));
      const auto spoils_it = [&](const Rival& rival) { return spoils(rival, 0, fewer).has_value(); };
      const std::optional<Course> latest = latest_;
      const bool has_time = has_time_for(4 * rivals_.size());
      if (has_time && std::none_of(rivals_.rbegin(), rivals_.rend(), spoils_it)) {
        constraints_ = std::move(fewer);
      } else {
        latest_ = latest;
      }
    }
  }

  const FollowUp& follow_up_;
  Lead lead_;
  Course failed_;
  std::vector<Schedule::Turn> turns_;
  Duration longest_wait_{};
  Constraints constraints_;
  /// Those that have been met so far.
  std::vector<Rival> rivals_;
  /// Whether the command passed under any rival.
  bool was_spoiled_ = false;
  /// The last run that failed.
  std::optional<Course> latest_;
  /// The one that failed with the fewest cues.
  Course simplest_ = failed_;
  std::vector<Course> passed_;
  Duration time_at_first_ = follow_up_.trials.left();
};

}  // namespace

TrialRequest FollowUp::attempt_for(Schedule schedule, Duration waits, std::string story) const {
  TrialRequest attempt{trials.trial_scenario(seen.duration, waits), std::move(story), false, seen.request};
  attempt.steps->schedule = std::move(schedule);
  return attempt;
}

// One that was only slow leads to an order which the confirmation refuses.
void FollowUp::hurry(TrialRequest& attempt, const Lead& lead, Duration turns, Duration hold) const {
  if (lead.symptom.is_hang()) attempt.scenario.timeout = 2 * std::max(turns, seen.duration) + hold + 300ms;
}

void shrink(const FollowUp& follow_up, Lead lead) { Shrinker(follow_up, std::move(lead)).shrink(); }

}  // namespace miscue
