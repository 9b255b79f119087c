#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "runner/commands/hunt/calls/indexed_trace.h"

namespace miscue {

/// Vector clocks over a run: which operations a spawn, a wait or a stream has already put before others.
///
/// Locks give no order here, since they may be taken the other way round, and what threads do in memory is not seen.
/// So it errs towards "these could change places", which a trial then settles.
///
/// An actor's entry in the clocks is a slot. The slot of one that has been waited for goes to the next that its
/// waiter starts, so a script that runs thousands of programs in turn needs only two.
class VectorClocks {
 public:
  /// When an operation happened, as its own actor knows it.
  struct Epoch {
    uint32_t slot = 0;
    uint32_t tick = 0;
  };

  /// Each operation's beginning and end are given in the order of their times.
  void begin(const Op& op);
  Epoch end(const Op& op);

  /// Whether all that this actor does from now on comes after that.
  [[nodiscard]] bool knows(ActorId actor, Epoch epoch) const;

 private:
  using Ticks = std::vector<uint32_t>;

  /// What an actor knew at some moment. `others` is shared, since it changes only when the actor learns something.
  struct Knowledge {
    std::shared_ptr<const Ticks> others = std::make_shared<Ticks>();
    Epoch own;

    [[nodiscard]] bool has(Epoch epoch) const;
  };

  struct Write {
    int64_t bytes;
    Knowledge writer;
  };

  Knowledge& of(const Actor& actor);
  void start(const Actor& actor, const Knowledge* parent);
  static void learn(Knowledge& learner, const Knowledge& from);
  void read(const Op& op, Knowledge& reader);
  void reap(const Op& wait, Knowledge& waiter);

  std::unordered_map<ActorId, Knowledge> actors_;
  std::unordered_map<pid_t, std::vector<ActorId>> actors_of_;
  /// Those that have not been waited for, the youngest last.
  std::unordered_map<pid_t, std::vector<pid_t>> children_;
  std::unordered_map<uint32_t, std::deque<Write>> unread_;
  /// The last epoch of each slot that no actor has.
  std::vector<Epoch> free_;
  uint32_t slots_ = 0;
  uint32_t tick_ = 0;
};

}  // namespace miscue
