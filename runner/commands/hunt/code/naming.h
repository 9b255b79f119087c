#pragma once

#include "runner/commands/hunt/code/cues.h"
#include "runner/commands/hunt/code/planner.h"

/// Makes points, lists and a sentence of what a search inside a process has found. All is pure.
namespace miscue {

/// What a failure needs of a schedule.
struct Constraints {
  std::vector<Schedule::Pin> pins;
  std::vector<std::pair<StepKey, int>> choices;

  [[nodiscard]] size_t size() const { return pins.size() + choices.size(); }
};

struct Wording {
  std::string story;
  Scenario scenario;
};

/// The ways to write the constraints, the likeliest to hold first. They differ in how they tell threads apart. `failed`
/// is a run that kept to them, and `usual` one that passed. None if `failed` lacks one of their steps.
std::vector<Wording> scenarios_for(const Constraints& constraints, const Course& failed, const Course& usual,
                                   const Scenario& base, const Secrets& secrets);

/// The cues of the run `failed` as one list. Threads on one line are told apart by their earlier steps, or else only by
/// the order in which they come there.
Wording scenario_for(std::span<const Cue> cues, bool counts_arrivals, const Course& failed, const Course& usual,
                     const Scenario& base, const Secrets& secrets);

Wording scenario_for(std::span<const Pause> pauses, Scenario base, const Secrets& secrets);

}  // namespace miscue
