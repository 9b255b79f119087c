#include "runner/run/scheduler/early_end.h"

#include <algorithm>
#include <utility>

#include "runner/run/checker.h"
#include "runner/verdict/patience.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// A program that is about to end by itself gets to, so that its status and last words are in the report.
constexpr Duration kGrace = 500ms;
bool can_be_known_early(const Checks& shows) {
  if (shows.exit || shows.leaks || shows.command || shows.port) return false;
  if (shows.timed_out) return *shows.timed_out;
  const auto lasts = [](const std::optional<Matcher>& matcher) { return !matcher || matcher->stays_true(); };
  return shows.files.empty() && shows.calls.empty() && shows.received.empty() && lasts(shows.out) && lasts(shows.err);
}

}  // namespace

/// Each look grades the output, and most programs end by themselves before the first.
EarlyEnd::EarlyEnd(RunContext& run, Scheduler& scheduler, Duration limit)
    : run_(run),
      scheduler_(scheduler),
      horizon_(std::max(limit, kNearestHorizon)),
      is_possible_(run.scenario.bug && can_be_known_early(run.scenario.bug->shows)),
      looks_(25ms, 100ms) {}

bool EarlyEnd::has_come(Poller& poller) {
  if (!is_possible_ || !looks_.is_due(poller)) return false;
  if (!is_certain()) {
    certain_since_.reset();
    return false;
  }
  if (!certain_since_) certain_since_ = Clock::now();
  return is_hang() || Clock::now() - *certain_since_ >= kGrace;
}

bool EarlyEnd::is_certain() {
  if (!scheduler_.has_forced_all()) return false;
  const Checks& shows = run_.scenario.bug->shows;
  const Child& program = *run_.program;
  if (is_hang()) {
    const std::optional<BlockedProof::Snapshot> before =
        std::exchange(last_snapshot_, scheduler_.snapshot_if_all_stuck(horizon_));
    if (!before || before != last_snapshot_) return false;
  }
  if (!std::ranges::all_of(run_.checker.grade(shows, &program), &Grade::holds)) return false;
  // What fits half a line, as "$" does, may not fit all of it.
  if (!is_hang() && ((shows.out && !program.out.ends_line()) || (shows.err && !program.err.ends_line()))) return false;
  RunRecord account;
  account_for_agents(run_.scenario, run_.checker.history(), {}, account);
  return std::ranges::all_of(account.faults, &FaultRecord::fired);
}

}  // namespace miscue
