#pragma once

#include "runner/commands/hunt/calls/candidate_queue.h"
#include "runner/commands/hunt/calls/refine.h"

namespace miscue {

/// Looks for a race among system calls and named points.
///
/// 1. It traces a few runs that pass, and gives each operation a name that holds from run to run (`IndexedTrace`).
/// 2. It finds the pairs of operations whose order can matter: they touch the same thing (`Accesses`), and nothing
///    has put one before the other (`VectorClocks`). Those, and the places worth a long hold, are the candidates.
/// 3. It tries the most promising first (`CandidateQueue`). A candidate becomes a `Plan`, a few perturbations that are
///    added to the scenario as points and lists, and the plan gets an ordinary run.
/// 4. It makes a failure into the smallest order that shows it every time (`refine`).
///
/// Forcing a pair that an analysis suspects is RaceFuzzer's method, and long holds at few places are TSVD's and
/// FlakeRake's.
class CallSearch final : public RaceSearch {
 public:
  CallSearch(const Hunt& hunt, TrialRunner& trials, Leads& leads)
      : hunt_(hunt), trials_(trials), leads_(leads), baseline_{Vocabulary(hunt.secrets)} {}

  bool take_turn() override;
  [[nodiscard]] Prospect prospect() const override;
  void account(Hunt::Result& result) const override;

 private:
  void observe();
  std::vector<CandidateQueue::Item> take_items(size_t at_once);
  void learn_from(const CandidateQueue::Item& item, const Trial& trial, PointId held, bool is_alone);

  const Hunt& hunt_;
  TrialRunner& trials_;
  Leads& leads_;
  Baseline baseline_;
  std::optional<CandidateQueue> queue_;
  size_t prevented_ = 0;
  size_t unmatched_ = 0;
};

}  // namespace miscue
