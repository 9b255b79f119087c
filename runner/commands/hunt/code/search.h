#pragma once

#include "runner/commands/hunt/code/shrink.h"

namespace miscue {

/// Looks for a race inside a process: among threads, goroutines and tasks, and among the results of an event loop.
///
/// 1. It watches one run, and learns which lines of the user's source each party runs (`Course`).
/// 2. It makes runs in which the keeper lets one step go at a time (`Planner`). Random priorities give schedules with
///    many switches, as in PCT and POS. Long holds let timers and slow work overtake a step, as in TSVD and NACD. A
///    stall of an event loop needs no schedule, and is an ordinary point with a delay.
/// 3. It finds the few turns of a failed run that matter, by replaying ever less of it (`shrink`).
/// 4. It makes points and lists of those (`scenarios_for`), and has them confirmed.
///
/// Any thread may pause anywhere, any I/O may be late, and any loop may stall. Nothing else is done to the program. In
/// particular a timer or an immediate is never held, since a real loop lets only so much overtake one.
class CodeSearch final : public RaceSearch {
 public:
  CodeSearch(const Hunt& hunt, TrialRunner& trials, Leads& leads) : hunt_(hunt), trials_(trials), leads_(leads) {}

  bool take_turn() override;
  [[nodiscard]] Prospect prospect() const override;
  void account(Hunt::Result& result) const override;

 private:
  struct Failure {
    TrialRequest attempt;
    Trial trial;
    std::vector<Pause> stalls;
    size_t switches = 0;
    /// How many had been tried by then.
    size_t ideas = 0;
  };

  bool try_ideas();
  void follow(Failure failure);
  /// A run with these steps only watched. It prefers one that passes.
  std::optional<Trial> watch(const StepRequest& request);
  bool observe();
  void plan_from(const Trial& watched, StepRequest request);
  /// Adds the lines of the libraries that the program imports, if several threads run them. Returns whether any do.
  bool widen();
  [[nodiscard]] FollowUp follow_up() const { return {trials_, leads_, *seen_, hunt_.secrets}; }

  const Hunt& hunt_;
  TrialRunner& trials_;
  Leads& leads_;
  std::optional<Observation> seen_;
  std::optional<Planner> planner_;
  bool has_widened_ = false;
  bool has_had_lead_ = false;
  /// A failure with many switches takes long to shrink, and a simpler one is likely to come. So it waits for a while.
  std::optional<Failure> tangled_;
  std::string trouble_;
};

}  // namespace miscue
