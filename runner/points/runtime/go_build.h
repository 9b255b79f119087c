#pragma once

#include "runner/points/runtime/places.h"

/// Builds points into Go programs, through two flags of the go command.
///
/// `-toolexec` puts miscue in front of the compiler, which then gets rewritten copies of the files that have points.
/// That comes after `cover`, `cgo` and `vet` have read the user's own text, so their results stay the same.
///
/// But Go's cache does not know of that step, and would serve the result to a plain build. So `-overlay` replaces each
/// such file with one that differs only in some blank imports and a last comment. Its package then has a key of its
/// own in the cache, and the imports that the added code needs.
namespace miscue {

/// What GOFLAGS is without miscue. If the variable is not set, that is what `go env -w` has saved.
std::string users_go_flags(const Environment& environment);
std::string go_flags(const std::string& folder);

/// Writes the overlay and the plan into the adapter's folder. Returns the name of the variable that a program built
/// with this plan, and no other, takes the keeper's socket from.
std::string prepare_go_build(const std::string& folder, const std::vector<const WatchedPlace*>& places,
                             const std::string& cwd);

/// Runs one of Go's tools as `-toolexec` is asked to.
int run_go_tool(const std::string& folder, Strings command);

/// Why `inject: {case: number}` is impossible at this spot, or nothing.
std::string objection_to_case(const Spot& spot, int number);

}  // namespace miscue
