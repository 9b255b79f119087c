#include <algorithm>

#include "runner/commands/hunt/code/shrink.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;
using Cues = std::vector<Cue>;

class Speller {
 public:
  Speller(const FollowUp& follow_up, Lead& lead, const Course& failed, std::span<const Course> passed)
      : follow_up_(follow_up), lead_(lead), failed_(failed), passed_(passed), versions_{cues_of(failed)} {}

  bool run() && {
    // The dropping would take too long, and nobody could read what is left.
    constexpr size_t kMostCues = 120;
    if (versions_.front().empty() || versions_.front().size() > kMostCues) return false;
    waits_ = Duration(failed_.turns().back()->started_us - failed_.turns().front()->came_us);
    follow_up_.trials.activity = "spelling out a failure";
    counts_arrivals_ = !fails_surely(versions_.front());
    if (counts_arrivals_ && !fails_surely(versions_.front())) return false;
    draft();
    for (size_t part = versions_.back().size() / 2; part > 0; part = std::min(part, versions_.back().size()) / 2)
      drop_parts_of(part);
    // The shortest may lean on timing, and each one before it does so less. The whole list must still get its chance.
    constexpr size_t kRunsOfTwoTries = 16;
    std::vector<size_t> tries = {versions_.size() - 1, (versions_.size() - 1) / 2, 0};
    tries.erase(std::unique(tries.begin(), tries.end()), tries.end());
    return std::ranges::any_of(tries, [this](size_t version) {
      if (version > 0 && !follow_up_.leads.has_time_for(lead_, kRunsOfTwoTries)) return false;
      Wording wording = worded(versions_[version], follow_up_.trials.base());
      return follow_up_.leads.confirm(lead_, wording.story, std::move(wording.scenario), waits_ + 1s);
    });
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
    std::vector<TrialRequest> attempts;
    for (const Cues& cues : all) {
      Scenario scenario = worded(cues, follow_up_.trials.trial_scenario(follow_up_.seen.duration, waits_)).scenario;
      scenario.patience = waits_ + 300ms;
      attempts.push_back({std::move(scenario), cat(counted(cues.size(), "cue"), " of a failed run")});
      follow_up_.hurry(attempts.back(), lead_, waits_, 300ms);
    }
    std::vector<bool> results(all.size());
    for (const auto& [index, trial] : follow_up_.trials.failures_of(attempts, [](size_t, const Trial&) {})) {
      results[index] = trial.is_forced() && lead_.is_in(trial);
      if (results[index]) lead_.note(trial);
    }
    return results;
  }

  [[nodiscard]] bool is_refuted(const Cues& cues) const {
    const auto is_of_other = [&cues](const Cue& cue) { return cue.step->party != cues.front().step->party; };
    return std::ranges::none_of(cues, is_of_other) ||
           std::ranges::any_of(passed_, [&cues](const Course& course) { return keeps_to(course, cues); });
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
    for (size_t end = versions_.back().size(); end > 0 && follow_up_.trials.left() > time_to_spare_;) {
      std::vector<size_t> starts;
      std::vector<Cues> candidates;
      while (end > 0 && starts.size() < follow_up_.trials.jobs) {
        const size_t count = std::min(end, part);
        Cues fewer = without(versions_.back(), end -= count, count);
        if (is_refuted(fewer)) continue;
        starts.push_back(end);
        candidates.push_back(std::move(fewer));
      }
      const std::vector<bool> are_enough = fail(candidates);
      const size_t size = versions_.back().size();
      for (size_t index = 0; index < starts.size(); ++index) {
        Cues fewer = without(versions_.back(), starts[index], size - candidates[index].size());
        if (!are_enough[index] || is_refuted(fewer) || !fails_surely(fewer)) continue;
        versions_.push_back(std::move(fewer));
        draft();
      }
    }
  }

  const FollowUp& follow_up_;
  Lead& lead_;
  const Course& failed_;
  std::span<const Course> passed_;
  /// Each is shorter than the one before, and has failed several times.
  std::vector<Cues> versions_;
  bool counts_arrivals_ = false;
  /// How long the turns of the failed run took.
  Duration waits_{};
  /// It is for two confirmations that are refused, and for a third.
  Duration time_to_spare_ = follow_up_.trials.left() * 3 / 5;
};

}  // namespace

bool spell_out(const FollowUp& follow_up, Lead& lead, const Course& failed, std::span<const Course> passed) {
  return Speller(follow_up, lead, failed, passed).run();
}

}  // namespace miscue
