#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "runner/model/steps.h"

namespace miscue {

/// Decides which of the steps that are waiting goes next. Pure: it is told the time.
///
/// It is asked only when the program has come to rest, so the steps run one at a time, and the same turns lead to the
/// same run. Every wait has a limit, and so a schedule that no longer fits the program only costs time.
class TurnPicker {
 public:
  struct Waiting {
    StepKey step = 0;
    StepKey place = 0;
    StepKey pass = 0;
    StepKey party = 0;
    /// How many parties began before its own.
    size_t rank = 0;
    int64_t came_us = 0;
    int cases = 0;
  };

  struct Pick {
    /// Nothing if all are to wait, until another comes or until `wake_us`.
    std::optional<size_t> index;
    /// The case to take, or 0.
    int choice = 0;
    int64_t wake_us = 0;
  };

  explicit TurnPicker(Schedule schedule);

  /// Whether a hold, a pin or a choice is about this step.
  [[nodiscard]] bool names(const Waiting& one) const;
  /// Whether the other steps wait for their turns too.
  [[nodiscard]] bool stops_all() const { return schedule_.policy != Schedule::Policy::kFree || is_in_course(); }
  /// `waiting` is not empty, and has the oldest first.
  Pick pick(std::span<const Waiting> waiting, int64_t now_us);
  /// A step has gone ahead that could not be made to wait.
  void note_passing(StepKey step, int64_t now_us);

 private:
  std::optional<Pick> follow_course(std::span<const Waiting> waiting, int64_t now_us);
  /// When it may go at the earliest, unless another step comes first.
  [[nodiscard]] int64_t pinned_until(const Waiting& one, std::span<const Waiting> waiting) const;
  [[nodiscard]] std::optional<int64_t> held_until(const Waiting& one) const;
  [[nodiscard]] std::pair<bool, uint64_t> priority_of(const Waiting& one) const;
  [[nodiscard]] uint64_t priority_by_policy(const Waiting& one) const;
  [[nodiscard]] bool is_in_course() const;
  [[nodiscard]] int choice_for(const Waiting& one) const;
  Pick take(std::span<const Waiting> waiting, size_t index, int choice, int64_t now_us);

  Schedule schedule_;
  /// Where each step stands in the course.
  std::unordered_map<StepKey, size_t> positions_;
  std::unordered_set<StepKey> started_;
  size_t next_turn_ = 0;
  size_t turns_missed_ = 0;
  int64_t last_move_us_ = 0;
};

}  // namespace miscue
