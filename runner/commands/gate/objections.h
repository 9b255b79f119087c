#pragma once

#include "runner/evidence/summary.h"

/// What a gate holds against the runs of one phase, or nothing. Pure.
namespace miscue {

/// Every run must be forced and show the bug, and the scenario's `expect` must fail too.
std::string objection_before(const Summary& runs);

/// Every run must pass, forced or prevented, or be stale. Then it is for a hunt to decide.
std::string objection_after(const Summary& runs);

/// Whether points went missing, so that the runs cannot tell a fix from a rename.
bool needs_hunt(const Summary& runs);

/// Where hunts found the failure.
enum class Found : uint8_t { kNowhere, kOnlyBefore, kAfter };

std::string objection_after_hunt(const Summary& runs, Found found);

/// What to tell the user if there is no such objection.
std::string note_after_hunt(const Summary& runs, Found found);

/// A run in which a hold was made longer, as `change` says, must get as far as that and not fail.
std::string objection_to_longer_hold(const Verdict& verdict, bool got_there, const std::string& change);

/// Every run must be forced and show the bug.
std::string objection_to_mutant(const Summary& runs);

inline constexpr const char* kObjectionToMovedWindow =
    "not fixed, only moved: the scenario's order is safe now, but a hunt can force the same failure in another";

}  // namespace miscue
