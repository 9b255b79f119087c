#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "runner/model/chain.h"

namespace miscue {

/// What became of one entry.
enum class Fate : uint8_t {
  kPending,
  kInTurn,
  /// It happened after the holds of its list were lifted.
  kLate,
  /// It is optional, and did not come.
  kSkipped,
  /// It can no longer happen: its thread died or was let go early, it was passed by an operation that then had the
  /// wrong result, or the runner could not carry it out.
  kLost,
};

/// Something that may now be done.
struct Move {
  enum class Kind : uint8_t {
    /// Let the thread in front of point `id` carry out its operation.
    kStart,
    /// Let the thread that has carried out point `id` go back into its program.
    kReturn,
    /// Carry out the next entry of list `id`, which is the runner's own.
    kAct,
  };

  Kind kind;
  size_t id;

  bool operator==(const Move&) const = default;
};

using Moves = std::vector<Move>;

/// Decides which held threads may go on. Pure: the same events always give the same answers.
///
/// Each list has a cursor that moves over an entry once it has finished. An actor is held at two places, in front of
/// its operation and on its way back, until the cursor of every list that names the point has come far enough.
///
/// When the caller gives up on an entry, the entry is skipped if it is optional and has not come. Otherwise the list
/// is lifted: it holds nobody any more, but its cursor still follows what happens, so that an entry that comes
/// afterwards is told from one that never does, and the runner's own entries still come after those before them.
///
/// Every event returns all that may now be done, the runner's own entries first. So in `[x, {kill: x}]` the signal is
/// sent before x's thread is let back into its program.
class Order {
 public:
  /// `optional` has a flag for every point of the scenario.
  Order(std::span<const Chain> chains, const std::vector<bool>& optional);

  /// The program has started. An entry of the runner's own at the head of a list waits for this.
  [[nodiscard]] Moves begin();

  /// A thread stands in front of `point`.
  [[nodiscard]] Moves arrive(PointId point);
  /// Its operation is waiting in the kernel.
  [[nodiscard]] Moves block(PointId point);
  /// Its operation has been carried out.
  [[nodiscard]] Moves finish(PointId point);
  /// The thread is ready to go back into its program.
  [[nodiscard]] Moves leave(PointId point);
  /// It has gone back.
  [[nodiscard]] Moves returned(PointId point);

  /// The operation had another result than the point asks for, so the point waits for another. A point's entries are
  /// all of one operation: those that this one has passed are taken back, or are lost if others have built on them.
  [[nodiscard]] Moves rearm(PointId point);
  [[nodiscard]] Moves die(PointId point);
  /// The thread must go on now, to take a signal.
  [[nodiscard]] Moves let_go(PointId point);

  [[nodiscard]] Moves finish_action(size_t chain, bool carried_out);

  /// The list's next entry is not coming.
  [[nodiscard]] Moves give_up(size_t chain);

  /// The program has ended, so the optional points that have not come never will.
  [[nodiscard]] Moves close();

  /// Whether this list keeps anything waiting, so that giving up on it would change something.
  [[nodiscard]] bool holds(size_t chain) const;
  /// Whether giving up on this list would only skip an optional entry.
  [[nodiscard]] bool would_skip(size_t chain) const;
  /// Whether some list waits to hear that this point's operation is blocked.
  [[nodiscard]] bool awaits_block(PointId point) const;
  [[nodiscard]] bool is_held(PointId point) const { return waiting_.contains(point); }
  [[nodiscard]] bool names(PointId point) const { return !points_[point].thresholds.empty(); }

  /// How many of the list's entries are behind it.
  [[nodiscard]] size_t cursor(size_t chain) const { return lists_[chain].cursor; }
  [[nodiscard]] Fate fate(EntryId entry) const { return lists_[entry.chain].fates[entry.index]; }

  /// The entries that have met their fate since this was last asked.
  [[nodiscard]] std::vector<EntryId> take_settled() { return std::exchange(settled_, {}); }

 private:
  enum class Progress : uint8_t { kAbsent, kArrived, kStarted, kBlocked, kDone, kLeaving, kLetReturn, kReturned };

  struct Threshold {
    size_t chain;
    size_t to_start;
    size_t to_return;
  };

  struct PointState {
    std::vector<Threshold> thresholds;
    bool optional = false;
    Progress progress = Progress::kAbsent;
    /// No list holds it any more.
    bool free = false;
    bool dead = false;
  };

  struct List {
    Chain entries;
    std::vector<Fate> fates;
    size_t cursor = 0;
    bool lifted = false;
    bool acting = false;
  };

  Moves reach(PointId point, Progress progress);
  Moves advance();
  void move_cursor(size_t chain, Moves& moves);
  void skip(PointId point);
  /// Returns false if it was too late for that.
  bool take_back(size_t chain, PointId point);
  void settle(EntryId entry, Fate fate);
  template <typename Predicate>
  void lose_entries(PointId point, Predicate is_lost);
  [[nodiscard]] bool has_happened(Moment moment) const;
  [[nodiscard]] bool may_be_skipped(const std::optional<Moment>& entry) const;
  [[nodiscard]] bool is_held_by(const PointState& point, const Threshold& thresholds) const;

  std::vector<List> lists_;
  std::vector<PointState> points_;
  /// The points whose actors stand in front of their operation or on their way back.
  std::set<PointId> waiting_;
  std::vector<EntryId> settled_;
  bool begun_ = false;
};

}  // namespace miscue
