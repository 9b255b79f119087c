#pragma once

#include <vector>

#include "runner/commands/hunt/indexed_trace.h"

namespace miscue {

/// Two operations of different actors that touch one thing, at least one to change it, and that nothing has ordered.
struct Pair {
  OpIndex first;
  OpIndex second;
};

/// One pass over the run. Each thing remembers only a few of the operations that touched it, so the time and the memory
/// grow with the length of the run and not with its square. Each pair of places is given at most four times.
std::vector<Pair> find_pairs(const IndexedTrace& run);

}  // namespace miscue
