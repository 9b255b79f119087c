#pragma once

#include <optional>

#include "runner/batch/suite.h"
#include "runner/commands/gate/objections.h"

namespace miscue {

/// What hunts on both sides of a fix came to.
struct Hunted {
  Found found = Found::kNowhere;
  /// A run of the after side that fails.
  std::optional<Summary> failure;
};

/// For a scenario some of whose points no longer match, as after a fix that takes away the thing raced for, and just as
/// well after a rename. Hunts for the bug without the scenario's points and order. Throws `Interrupted`.
Hunted hunt_on_both_sides(const Task& before, const Task& after, Duration one_run, size_t jobs);

}  // namespace miscue
