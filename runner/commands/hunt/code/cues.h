#pragma once

#include "runner/commands/hunt/code/course.h"

/// A run, spelt out as the entries of one list. All is pure.
namespace miscue {

/// With no stage, it only says which case a `select` took.
struct Cue {
  const CodeStep* step = nullptr;
  std::optional<Stage> stage;
};

/// The entries that make a run take the turns of this one: where each thread begins a stretch of steps, where it stops,
/// and where it has woken or started another. None if no two parties took turns.
std::vector<Cue> cues_of(const Course& course);

/// Whether that run kept to the cues of another.
bool keeps_to(const Course& course, std::span<const Cue> cues);

}  // namespace miscue
