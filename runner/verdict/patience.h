#pragma once

#include <map>

#include "runner/scenario/scenario.h"

namespace miscue {

/// Half of the shortest deadline that is in common use, the second of `waitFor`. So a program that polls has not given
/// up by then, even on a slow machine.
constexpr Duration kUsualPatience = std::chrono::milliseconds(500);

/// For what is seldom a wait for the held thread, and mostly just takes its time.
constexpr Duration kLongPatience = std::chrono::seconds(3);

/// A hang is proved in spite of a timer that is due only after the run's time-out, such as the ten minutes of `go
/// test`. One that is nearer than this always counts, since a hunt waits for it to hear what went wrong.
constexpr Duration kNearestHorizon = std::chrono::seconds(10);

/// How long threads are held for some entries of one run, in place of the scenario's patience.
using Holds = std::map<EntryId, Duration>;

/// How long threads are held for this entry, unless an experiment says otherwise. Nothing if there is no limit.
std::optional<Duration> patience_for(const Scenario& scenario, EntryId entry, bool is_fixture = false);

}  // namespace miscue
