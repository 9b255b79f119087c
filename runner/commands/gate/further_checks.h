#pragma once

#include "runner/batch/suite.h"
#include "runner/commands/gate/objections.h"

/// What the gate tries once the runs after the fix have not failed, since that alone does not prove it.
namespace miscue {

/// What hunts on both sides of a fix came to.
struct Hunted {
  Found found = Found::kNowhere;
  /// A run of the after side that fails.
  std::optional<Summary> failure;
};

/// For a scenario some of whose points no longer match, as after a fix that takes away the thing raced for, and just as
/// well after a rename. Hunts for the bug without the scenario's points and order. Throws `Interrupted`.
Hunted hunt_on_both_sides(const Task& before, const Task& after, Duration one_run, std::optional<size_t> jobs);

/// A fix may only move the window. Hunts in what the points of a run that passed have to do with, and returns a run
/// in which the same bug was forced, if it finds one. Throws `Interrupted`.
std::optional<Summary> hunt_around(const Task& after, const RunRecord& passed, Duration budget,
                                   std::optional<size_t> jobs);

/// Makes each hold and delay of a run that passed longer in turn, to see whether the fix only outlasts it. The summary
/// has a run for each, and the gate's objection if there is one. Nothing if nothing was held. Throws `Interrupted`.
std::optional<Summary> try_longer_holds(const Task& after, const RunRecord& passed, const Suite& suite);

}  // namespace miscue
