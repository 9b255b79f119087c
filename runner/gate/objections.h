#pragma once

#include <string>

#include "runner/evidence/summary.h"

/// What a gate holds against the runs of one stage, or nothing. Pure.
namespace miscue {

/// Every run must be forced and show the bug.
std::string objection_before(const Summary& runs);

/// Every run must pass, forced or prevented.
std::string objection_after(const Summary& runs);

/// With ten times the patience, the run must not be forced into the bug after all.
std::string objection_with_patience(const Summary& runs);

/// As before the fix.
std::string objection_to_mutant(const Summary& runs);

}  // namespace miscue
