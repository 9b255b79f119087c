#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "fixture/base/json.h"
#include "runner/commands/hunt/candidate_queue.h"
#include "runner/commands/hunt/refine.h"

namespace miscue {

/// Finds an order that makes a passing command fail.
///
/// 1. It traces a few runs that pass, and gives each operation a name that holds from run to run (`IndexedTrace`).
/// 2. It finds the pairs of operations whose order can matter: they touch the same thing (`Accesses`), and nothing
///    has put one before the other (`VectorClocks`). Those, and the places worth a long hold, are the candidates.
/// 3. It tries the most promising first (`CandidateQueue`). A candidate becomes a `Plan`, a few perturbations that are
///    added to the scenario as points and lists, and the plan gets an ordinary run (`TrialRunner`).
/// 4. It makes a failure into the smallest order that shows it every time, and confirms that (`refine`).
///
/// The analysis only suggests. What is reported has happened in real runs, so a wrong guess costs time and never gives
/// a false race. Forcing a pair that an analysis suspects is RaceFuzzer's method, and long holds at few places are
/// TSVD's and FlakeRake's.
struct Hunt {
  Duration budget{};
  size_t jobs = 1;
  CandidateQueue::Options queue;
  /// Whether to look for other failures after the first race.
  bool keeps_going = false;
  /// Takes each race as it is confirmed.
  std::function<void(const Finding&)> on_race;
  /// If given, takes each failure that is neither a time-out nor impossible, and says whether the hunt is over.
  std::function<bool(const Finding&)> is_enough;
  size_t confirmations = Finding::kConfirmations;
  /// What is kept out of selectors and symptoms.
  Secrets secrets;

  struct Result {
    /// A run of a command that never passed.
    std::optional<Trial> fails_alone;
    /// How the runs with no help went.
    size_t alone = 0;
    size_t failed_alone = 0;

    std::vector<Finding> findings;
    size_t ops = 0;
    uint64_t ops_dropped = 0;
    std::array<CandidateQueue::Count, Candidate::kKinds> counts{};
    CandidateQueue::Count second_round;
    size_t prevented = 0;
    size_t unmatched = 0;
    size_t runs = 0;
    bool is_exhausted = false;
    std::optional<Duration> first_failure;
    Duration duration{};
  };

  /// `base` is the scenario to start from, whose paths are relative to `folder`. Throws `Interrupted`.
  [[nodiscard]] Result run(const Scenario& base, const std::string& folder) const;
};

// What a hunt tells its user.

/// The run as `miscue run` would show it, under this name.
std::string report_of(const Trial& trial, const std::string& name);

/// What it found that is no race, and unless it `found` one, how much it covered.
std::string closing_words(const Hunt::Result& result, bool found);

/// The one document that `--json` prints.
std::string hunt_json(const Hunt::Result& result, const Json& races);

}  // namespace miscue
