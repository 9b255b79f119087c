#pragma once

#include "runner/commands/hunt/code/naming.h"
#include "runner/commands/hunt/leads.h"

namespace miscue {

/// What following up a failure inside a process needs.
struct FollowUp {
  TrialRunner& trials;
  Leads& leads;
  const Observation& seen;
  const Secrets& secrets;

  /// A run with this schedule, which keeps the program waiting for `waits` at most.
  [[nodiscard]] TrialRequest attempt_for(Schedule schedule, Duration waits, std::string story) const;
  [[nodiscard]] TrialRequest attempt_for(std::span<const Pause> pauses) const;
  /// Gives a short time-out to a run that is meant to hang, whose turns take about that long, besides one hold.
  void hurry(TrialRequest& attempt, const Lead& lead, Duration turns, Duration hold) const;
};

/// Ends the lead of a schedule that failed.
///
/// It replays the start of the failed run, and leaves the rest to a rival: a rule that picks other turns, and under
/// which the command passes. Bisection finds the last turn that must be replayed. What the rival did in its place must
/// then wait for it, which is a pin. That is repeated until the pins alone make every rival fail. So each pin is known
/// to matter, and the scenario does not lean on the timing of the turns that it leaves out.
void shrink(const FollowUp& follow_up, Lead lead);

/// For a failure that no few pins bring back. It writes all cues of the failed run as one list, and drops entries for
/// as long as ordinary runs of it still fail, and none of the runs that `passed` has kept to it. Returns true if that
/// has ended the lead.
bool spell_out(const FollowUp& follow_up, Lead& lead, const Course& failed, std::span<const Course> passed);

/// Ends the lead of a run that failed with these pauses, by halving them until no more can go.
void shrink(const FollowUp& follow_up, Lead lead, std::vector<Pause> pauses);

}  // namespace miscue
