#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace miscue {

/// A point's index in its scenario.
using PointId = size_t;

/// The stages of one operation, in the order in which they come.
enum class Stage : uint8_t { kReached, kBlocked, kDone, kReturned };

/// One stage of one point's operation: `x.reached`, `x.blocked`, `x` or `x.returned`.
struct Moment {
  PointId point = 0;
  Stage stage = Stage::kDone;

  bool operator==(const Moment&) const = default;
};

/// The shape of one list of `order`. An entry with no moment is one that the runner carries out itself.
using Chain = std::vector<std::optional<Moment>>;

struct EntryId {
  size_t chain = 0;
  size_t index = 0;

  bool operator==(const EntryId&) const = default;
  bool operator<(EntryId other) const { return chain != other.chain ? chain < other.chain : index < other.index; }
};

/// How many of the chain's entries must have finished before the point's operation may start.
size_t entries_before_start(const Chain& chain, PointId point);

/// How many must have finished before its thread may go back into its program.
size_t entries_before_return(const Chain& chain, PointId point);

/// Entries that each wait for the one before, round in a ring. Empty if the chains can all be kept.
std::vector<EntryId> find_contradiction(std::span<const Chain> chains);

}  // namespace miscue
