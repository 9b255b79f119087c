#include "runner/commands/hunt/hunt.h"

#include <algorithm>

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Two runs tell which names change, and a third which operations come only by chance.
constexpr size_t kObservedRuns = 3;
/// A command that fails this often in a row is taken to fail every time.
constexpr size_t kMostFailuresAlone = 8;

class Hunter {
 public:
  Hunter(const Hunt& hunt, const Scenario& base, const std::string& folder)
      : hunt_(hunt), trials_(base, folder, hunt.jobs), baseline_{Vocabulary(hunt.secrets)} {}

  Hunt::Result run() && {
    if (passes_alone()) {
      observe();
      search();
    }
    result_.runs = trials_.runs;
    result_.duration = spent();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Duration spent() const { return std::chrono::duration_cast<Duration>(Clock::now() - start_); }
  [[nodiscard]] Duration left() const { return hunt_.budget - spent(); }

  Trial run_alone(bool observe) {
    const Setting setting{.timeout = std::max<Duration>(left(), 1s), .shows = Checks{.timed_out = true}};
    Trial trial = *trials_.run({}, setting, observe);
    if (trial.failed()) return trial;
    for (const Output& output : trial.record->outputs) baseline_.passing.output += output.tail;
    return trial;
  }

  bool passes_alone() {
    trials_.activity = "running the command as it is";
    do {
      result_.fails_alone = run_alone(false);
      ++result_.alone;
      if (!result_.fails_alone->failed()) result_.fails_alone.reset();
    } while (result_.fails_alone && ++result_.failed_alone < kMostFailuresAlone && left() > 0s);
    return !result_.fails_alone;
  }

  /// Tracing changes the timing, and may itself bring the race about. Then the runs that failed have to do.
  void observe() {
    trials_.activity = "observing the command";
    std::vector<std::shared_ptr<const RunRecord>> passed;
    std::vector<std::shared_ptr<const RunRecord>> failed;
    const auto has_enough = [&] {
      const size_t most = std::max(passed.size(), failed.size());
      return passed.size() == kObservedRuns || failed.size() == kMostFailuresAlone || left() <= 0s ||
             (most >= 2 && spent() > hunt_.budget / 4);
    };
    do {
      const Trial trial = run_alone(true);
      (trial.failed() ? failed : passed).push_back(trial.record);
    } while (!has_enough());
    std::vector<std::shared_ptr<const RunRecord>>& runs = passed.empty() ? failed : passed;
    for (const auto& run : runs) baseline_.vocabulary.learn(run->trace);
    if (runs.size() == 1 && !failed.empty() && !passed.empty()) baseline_.vocabulary.learn(failed.front()->trace);
    for (auto& run : runs) {
      baseline_.run.reset();
      baseline_.run = std::make_shared<IndexedTrace>(std::move(run), baseline_.vocabulary);
      baseline_.passing.add(*baseline_.run);
    }
    result_.ops = baseline_.run->ops().size();
    result_.ops_dropped = baseline_.run->record().trace.dropped;
  }

  void search() {
    CandidateQueue queue(baseline_.run, baseline_.passing, hunt_.queue);
    while (left() > baseline_.passing.duration && !is_done() && !result_.is_exhausted) take_turn(queue);
    result_.counts = queue.counts();
    result_.second_round = queue.second_round();
  }

  void take_turn(CandidateQueue& queue) {
    // A long run has room for several candidates, which are mostly in different tests. Shrinking drops those not
    // needed.
    const size_t at_once = std::clamp<size_t>(baseline_.passing.duration / 1s, 1, 8);
    std::vector<CandidateQueue::Item> items;
    std::vector<std::pair<Plan, Setting>> plans;
    for (size_t taken = 0; taken < hunt_.jobs * at_once; ++taken) {
      std::optional<CandidateQueue::Item> item = queue.next(spent() > hunt_.budget / 3);
      if (!item) break;
      if (taken < hunt_.jobs) {
        items.push_back(*std::move(item));
      } else {
        std::ranges::move(item->plan, std::back_inserter(items[taken % hunt_.jobs].plan));
      }
    }
    plans.reserve(items.size());
    for (const CandidateQueue::Item& item : items) plans.emplace_back(item.plan, baseline_.setting_for(item.plan));
    result_.is_exhausted = items.empty();
    trials_.activity =
        cat(counted(trials_.runs, "run"), "; trying: ", items.empty() ? "" : tell_story(items.front().plan));

    std::vector<std::pair<size_t, Trial>> failures;
    trials_.run(plans, true, [&](size_t index, Trial trial) {
      if (trial.failed()) {
        failures.emplace_back(index, std::move(trial));
      } else {
        learn_from(items[index], trial, at_once == 1, queue);
      }
      return true;
    });
    for (const auto& [index, trial] : failures) follow_up(items[index].plan, trial);
  }

  void learn_from(const CandidateQueue::Item& item, const Trial& trial, bool is_alone, CandidateQueue& queue) {
    if (!trial.held.back().matched) {
      ++result_.unmatched;
    } else if (item.kind == Candidate::Kind::kPair && !trial.is_forced()) {
      ++result_.prevented;
      if (item.depth == 1) queue.note_prevented(item);
    } else if (item.kind == Candidate::Kind::kPair && is_alone) {
      queue.build_on(item, std::make_shared<IndexedTrace>(trial.record, baseline_.vocabulary));
    }
  }

  void follow_up(const Plan& plan, const Trial& trial) {
    if (!result_.first_failure) result_.first_failure = spent();
    const auto is_same = [&](const Finding& known) { return known.symptom.is_in(*trial.record); };
    const auto count = [&](Finding::Kind kind) {
      return std::ranges::count_if(result_.findings,
                                   [&](const Finding& known) { return known.kind == kind && is_same(known); });
    };
    // Every hold that outlasts one time-out fails in the same way, and so may a race that is still to be found.
    constexpr int kMostTimeOuts = 6;
    if (is_done() || count(Finding::Kind::kRace) > 0 || count(Finding::Kind::kTimeOut) >= kMostTimeOuts) return;
    Finding finding = refine(trials_, baseline_, plan, trial, start_ + hunt_.budget, hunt_.confirmations);
    if (finding.kind == Finding::Kind::kRace) {
      std::erase_if(result_.findings,
                    [&](const Finding& known) { return known.kind == Finding::Kind::kUnconfirmed && is_same(known); });
      trials_.progress.clear();
      hunt_.on_race(finding);
    }
    if (hunt_.is_enough && (finding.kind == Finding::Kind::kRace || finding.kind == Finding::Kind::kUnconfirmed))
      has_enough_ = hunt_.is_enough(finding);
    result_.findings.push_back(std::move(finding));
  }

  [[nodiscard]] bool is_done() const {
    return has_enough_ ||
           (!hunt_.keeps_going && std::ranges::count(result_.findings, Finding::Kind::kRace, &Finding::kind) > 0);
  }

  const Hunt& hunt_;
  Clock::time_point start_ = Clock::now();
  TrialRunner trials_;
  Baseline baseline_;
  Hunt::Result result_;
  bool has_enough_ = false;
};

}  // namespace

Hunt::Result Hunt::run(const Scenario& base, const std::string& folder) const {
  return Hunter(*this, base, folder).run();
}

}  // namespace miscue
