#include "runner/commands/hunt/hunt.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/commands/hunt/calls/search.h"
#include "runner/commands/hunt/code/search.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

class Hunter {
 public:
  Hunter(const Hunt& hunt, const Scenario& base, const std::string& folder)
      : hunt_(hunt), trials_(base, folder, start_ + hunt.budget) {
    trials_.jobs = hunt.jobs.value_or(1);
  }

  Hunt::Result run() && {
    try {
      if (passes_alone()) search();
    } catch (const OutOfTime&) {
      leads_.close();
    }
    code_.account(result_);
    calls_.account(result_);
    result_.runs = trials_.runs;
    result_.duration = std::chrono::duration_cast<Duration>(Clock::now() - start_);
    return std::move(result_);
  }

 private:
  bool passes_alone() {
    // A command that fails this often in a row is taken to fail every time.
    constexpr size_t kMostFailures = 8;
    trials_.activity = "running the command as it is";
    for (; result_.failed_alone < kMostFailures; ++result_.failed_alone) {
      TrialRequest alone{trials_.trial_scenario({})};
      // It may hang by itself now and then, which must not take the whole budget.
      const Duration limit = result_.failed_alone < 2 ? std::min(hunt_.budget / 6, trials_.left()) : trials_.left();
      alone.scenario.timeout = whole_milliseconds(std::max<Duration>(limit, 1s));
      result_.fails_alone = trials_.run(alone);
      ++result_.alone;
      if (result_.fails_alone->failed()) continue;
      const Trial passed = *std::exchange(result_.fails_alone, std::nullopt);
      trials_.usual_time = Duration(passed.record->duration_us);
      leads_.note_passing(passed);
      return true;
    }
    return false;
  }

  /// The two searches get the same time while both are promising. That inside the process begins, since it needs only
  /// one run to get going, and most races are there.
  void search() {
    constexpr int kShareOfStart = 8;
    std::vector<std::pair<RaceSearch*, Clock::duration>> open = {{&code_, {}}, {&calls_, {}}};
    while (!open.empty() && !leads_.is_done()) {
      const bool is_early = open.size() > 1 && code_.prospect() == Prospect::kGood &&
                            Clock::now() - start_ < hunt_.budget / kShareOfStart;
      const auto next =
          is_early ? open.begin() : std::ranges::min_element(open, {}, [](const auto& one) { return one.second; });
      if (!is_early) leads_.prepare_for_many_runs();
      const Clock::time_point began = Clock::now();
      const int cost = static_cast<int>(next->first->prospect());
      const bool goes_on = next->first->take_turn();
      next->second += is_early ? Clock::duration() : cost * (Clock::now() - began);
      if (!goes_on) open.erase(next);
    }
    result_.is_exhausted = open.empty();
  }

  const Hunt& hunt_;
  Clock::time_point start_ = Clock::now();
  TrialRunner trials_;
  Hunt::Result result_;
  Leads leads_{hunt_, trials_, result_};
  CodeSearch code_{hunt_, trials_, leads_};
  CallSearch calls_{hunt_, trials_, leads_};
};

}  // namespace

const Finding* Hunt::Result::best_other() const {
  const auto rank = [](const Finding& finding) {
    return std::pair(!finding.is_race(), finding.kind == Finding::Kind::kUnconfirmed);
  };
  const auto best = std::ranges::max_element(findings, {}, rank);
  return best == findings.end() || best->is_race() ? nullptr : &*best;
}

Hunt::Result Hunt::run(const Scenario& base, const std::string& folder) const {
  return Hunter(*this, base, folder).run();
}

}  // namespace miscue
