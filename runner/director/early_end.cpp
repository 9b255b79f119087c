#include "runner/director/early_end.h"

#include <algorithm>
#include <utility>

#include "runner/stage/agent_account.h"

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

EarlyEnd::EarlyEnd(Stage& stage, Director& director)
    : stage_(stage),
      director_(director),
      is_possible_(stage.scenario.bug && can_be_known_early(stage.scenario.bug->shows)),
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
  if (!director_.has_forced_all()) return false;
  const Checks& shows = stage_.scenario.bug->shows;
  const Child& program = *stage_.program;
  if (is_hang()) {
    const std::optional<Survey::Look> before = std::exchange(last_look_, director_.look_if_all_stuck());
    if (!before || before != last_look_) return false;
  }
  if (!std::ranges::all_of(stage_.inspector.grade(shows, &program), &Grade::holds)) return false;
  // What fits half a line, as "$" does, may not fit all of it.
  if (!is_hang() && ((shows.out && !program.out.ends_line()) || (shows.err && !program.err.ends_line()))) return false;
  RunRecord account;
  account_for_agents(stage_.scenario, stage_.inspector.history(), {}, account);
  return std::ranges::all_of(account.faults, &FaultRecord::fired);
}

}  // namespace miscue
