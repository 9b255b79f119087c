#include <algorithm>

#include "runner/commands/hunt/code/shrink.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;
using Cues = std::vector<Cue>;

class Speller {
 public:
  Speller(const FollowUp& follow_up, Lead& lead, const Course& failed)
      : follow_up_(follow_up), lead_(lead), failed_(failed), versions_{cues_of(failed)} {}

  bool run() && {
    // The dropping would take too long, and nobody could read what is left.
    constexpr size_t kMostCues = 120;
    if (versions_.front().empty() || versions_.front().size() > kMostCues) return false;
    follow_up_.trials.activity = "spelling out a failure";
    counts_arrivals_ = !fails_surely(versions_.front());
    if (counts_arrivals_ && !fails_surely(versions_.front())) return false;
    draft();
    for (size_t part = versions_.back().size() / 2; part > 0; part = std::min(part, versions_.back().size()) / 2)
      drop_parts_of(part);
    // The shortest may lean on timing, and each one before it does so less.
    for (size_t back = 1;; back = std::min(2 * back, versions_.size())) {
      Wording wording = worded(versions_[versions_.size() - back], follow_up_.trials.base());
      if (follow_up_.leads.confirm(lead_, wording.story, std::move(wording.scenario))) return true;
      if (back == versions_.size()) return false;
    }
  }

 private:
  [[nodiscard]] Wording worded(const Cues& cues, const Scenario& base) const {
    return scenario_for(cues, counts_arrivals_, failed_, follow_up_.seen.course, base, follow_up_.secrets);
  }

  void draft() {
    Wording wording = worded(versions_.back(), follow_up_.trials.base());
    follow_up_.leads.draft(lead_, wording.story, std::move(wording.scenario));
  }

  /// For each, whether its run was forced and showed the failure.
  std::vector<bool> fail(std::span<const Cues> all) {
    const Duration waits(failed_.turns().back()->started_us - failed_.turns().front()->came_us);
    std::vector<TrialRequest> attempts;
    for (const Cues& cues : all) {
      Scenario scenario = worded(cues, follow_up_.trials.trial_scenario(follow_up_.seen.duration, waits)).scenario;
      scenario.patience = waits + 300ms;
      attempts.push_back({std::move(scenario), cat(counted(cues.size(), "cue"), " of a failed run")});
    }
    std::vector<bool> results(all.size());
    for (const auto& [index, trial] : follow_up_.trials.failures_of(attempts, [](size_t, const Trial&) {})) {
      results[index] = trial.is_forced() && lead_.is_in(trial);
      if (results[index]) lead_.note(trial);
    }
    return results;
  }

  /// A flaky command also fails by chance.
  bool fails_surely(const Cues& cues) {
    constexpr size_t kRuns = 3;
    return std::ranges::count(fail(std::vector(kRuns, cues)), false) == 0;
  }

  static Cues without(Cues cues, size_t from, size_t count) {
    cues.erase(cues.begin() + static_cast<ptrdiff_t>(from),
               cues.begin() + static_cast<ptrdiff_t>(std::min(from + count, cues.size())));
    return cues;
  }

  /// From the end, so that what has been dropped moves none of the parts that are still to be tried.
  void drop_parts_of(size_t part) {
    // Enough for a confirmation that is refused, and for the next.
    constexpr size_t kRunsToSpare = 6;
    for (size_t end = versions_.back().size(); end > 0 && follow_up_.leads.has_time_for(lead_, kRunsToSpare);) {
      std::vector<size_t> starts;
      std::vector<Cues> candidates;
      for (; end > 0 && starts.size() < follow_up_.trials.jobs; end = starts.back()) {
        starts.push_back(end - std::min(end, part));
        candidates.push_back(without(versions_.back(), starts.back(), end - starts.back()));
      }
      const std::vector<bool> are_enough = fail(candidates);
      const size_t size = versions_.back().size();
      for (size_t index = 0; index < starts.size(); ++index) {
        Cues fewer = without(versions_.back(), starts[index], size - candidates[index].size());
        if (!are_enough[index] || fewer.empty() || !fails_surely(fewer)) continue;
        versions_.push_back(std::move(fewer));
        draft();
      }
    }
  }

  const FollowUp& follow_up_;
  Lead& lead_;
  const Course& failed_;
  /// Each is shorter than the one before, and has failed several times.
  std::vector<Cues> versions_;
  bool counts_arrivals_ = false;
};

}  // namespace

std::vector<Cue> cues_of(const Course& course) {
  std::vector<const CodeStep*> turns = course.turns();
  std::erase_if(turns, [](const CodeStep* step) { return step->is_timer; });
  Cues cues;
  auto come = course.trace().steps.begin();
  bool has_switched = false;
  for (size_t turn = 0; turn < turns.size(); ++turn) {
    const CodeStep& step = *turns[turn];
    const CodeStep* next = turn + 1 < turns.size() ? turns[turn + 1] : nullptr;
    const bool begins = turn > 0 && turns[turn - 1]->party != step.party;
    const bool ends = next == nullptr || next->party != step.party;
    has_switched = has_switched || begins;
    if (step.choice != 0 && course.place_of(step).cases > 1) cues.push_back({&step});
    if (!begins && !ends) continue;
    // The threads that have come to stand somewhere by the next switch.
    Cues stops;
    for (; ends && come != course.trace().steps.end() && (next == nullptr || come->came_us < next->started_us);
         ++come) {
      const bool is_own = come->party == step.party && went_before(step, *come);
      if ((is_own && next != nullptr) || come->started_us == 0) stops.push_back({&*come, Stage::kReached});
    }
    const bool is_overtaken = std::ranges::any_of(stops, [&](const Cue& cue) { return cue.step->party == step.party; });
    if (begins || !is_overtaken)
      cues.push_back({&step, course.place_of(step).is_result ? Stage::kDone : Stage::kBlocked});
    cues.insert(cues.end(), stops.begin(), stops.end());
  }
  return has_switched ? cues : Cues();
}

bool spell_out(const FollowUp& follow_up, Lead& lead, const Course& failed) {
  return Speller(follow_up, lead, failed).run();
}

}  // namespace miscue
