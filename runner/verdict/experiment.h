#pragma once

#include <set>

#include "fixture/base/strings.h"

namespace miscue {

/// What one run says of one hold. Times are from the start of the hold.
struct Sample {
  /// How long it was to last at most.
  Duration hold{};
  /// When the awaited entry came or, if it never did, when the program ended.
  Duration came_after{};
  /// For how much of the hold the machine kept the program from running.
  Duration starved{};
  /// Whether the entry had still not come when the hold was over.
  bool stayed_away = false;
  bool fails = false;
};

/// Finds out whether a program waits for a held thread, or is only slow. Pure: it asks for runs with holds of its
/// choice, and is told how each went.
///
/// No single run can tell, since a sleep, a slow machine and a poll all outlast a hold in the same way. Nor can a very
/// long hold, since most polls have a deadline. What differs is cause: only in a program that waits does a longer hold
/// make the entry later. So runs are made in pairs, one with a very short hold and one with a long one, and each pair
/// is scored by how much later the entry came. Pairs make a change in the machine's load cancel out, and several are
/// needed because a program's speed may vary by chance.
///
/// The long holds are of three ranges, each with a score of its own:
///
/// - Near: a little over the patience. That is below any usual deadline, and settles it for most programs that poll.
/// - Far: twice as long as the program takes by itself, once a near hold has changed nothing. A slow program comes to
///   the entry during such a hold, which ends the experiment. One that polls rarely stays away.
/// - Middle: only after a long hold has made the program fail. These lie between its own time and that failure, and
/// show whether the failure was the deadline of a true wait.
class Experiment {
 public:
  enum class Finding : uint8_t {
    kOpen,
    kWaits,
    /// The entry comes while the thread is held, if that is long enough.
    kComes,
    /// Nothing was shown: the program fails anyway, or its times vary too much.
    kUnclear,
  };

  /// `patience` is the longest hold that a correct program must put up with.
  Experiment(Duration patience, const Sample& first);

  [[nodiscard]] Finding finding() const { return finding_; }
  /// While the finding is open: the hold of the next run.
  [[nodiscard]] Duration next_hold() const;
  void add(const Sample& sample);

  /// Once there is a finding: the sample that stands for it, counting from 0 as they were added.
  [[nodiscard]] size_t witness() const { return witness_; }
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

  /// Whether the sample failed only after a hold that a correct program need not put up with.
  [[nodiscard]] bool fails_late(const Sample& sample) const;

  /// For a program that waits: whether a later run with the witness's hold bears that out.
  [[nodiscard]] bool agrees(const Sample& sample) const;
  /// For a program that waits: the times that show it, and its deadline if that was reached.
  [[nodiscard]] std::string proof(std::string_view entry) const;

 private:
  enum class Range : uint8_t { kNear, kFar, kMiddle };

  void score_pair(size_t longer, const Sample& shorter);
  [[nodiscard]] int points_for(const Sample& longer, const Sample& shorter);
  void enter(Range range);
  void conclude(Finding finding, size_t witness);
  void give_up();
  [[nodiscard]] Duration least_gain() const;
  [[nodiscard]] Duration own_time() const;
  [[nodiscard]] bool holds_change_nothing() const;
  [[nodiscard]] Duration spread() const;
  [[nodiscard]] Duration gave_up_after() const;

  Duration patience_;
  Duration short_hold_;
  std::vector<Sample> samples_;
  Finding finding_ = Finding::kOpen;
  size_t witness_ = 0;

  Range range_ = Range::kNear;
  int score_ = 0;
  size_t pairs_ = 0;
  /// Which of the range's holds have moved the entry by just their own length.
  std::set<size_t> exact_;
  /// The range's passing sample with the shortest hold that made the entry later.
  std::optional<size_t> best_;
  /// How much later the entry came in all its pairs together.
  Duration gained_{};
  /// A sample with a long hold that has no partner yet.
  std::optional<size_t> unpaired_;
  /// The failure that a wait's deadline might explain.
  std::optional<size_t> late_failure_;
  /// Whether all that is left is to see that failure come again, as a deadline does and a flaky failure does not.
  bool checks_deadline_ = false;
  /// Whether some run has failed in a way that nothing can explain, so that only a forced run is still wanted.
  bool is_lost_ = false;
};

}  // namespace miscue
