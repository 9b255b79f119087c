#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "fixture/base/json.h"
#include "runner/commands/hunt/focus.h"
#include "runner/commands/hunt/symptom.h"
#include "runner/commands/hunt/trials.h"
#include "runner/evidence/files.h"

namespace miscue {

/// What became of a failure.
struct Finding {
  enum class Kind : uint8_t {
    /// It was forced, and showed its symptom, in every one of the runs that were to confirm it.
    kRace,
    /// It needs a hold that outlasts a deadline, up to which the command waits.
    kTimeOut,
    /// No order was found that fails every time.
    kUnconfirmed,
  };
  /// An order that fails only four times in five gets through this many once in a hundred.
  static constexpr size_t kConfirmations = 20;
  /// For a command that is too slow for those.
  static constexpr size_t kFewestConfirmations = 5;

  Kind kind;
  /// What happens, in words that follow "it fails when".
  std::string story;
  Symptom symptom;
  Scenario scenario;
  /// One of the runs that confirmed it, or else the first that failed.
  Trial example;
  size_t confirmations = 0;
  /// Whether each of those was a hang that did not have to wait for the time-out.
  bool is_proved_hang = true;

  [[nodiscard]] bool is_race() const { return kind == Kind::kRace; }
};

/// Finds an order that makes a passing command fail.
///
/// Two searches take turns. The one in `calls/` looks among system calls and named points, and the one in `code/` among
/// the threads and the results inside a process. Each makes runs in which it changes the order (`TrialRunner`), and
/// reduces a failure to a scenario of a few points. `Leads` then confirms that scenario with ordinary runs.
///
/// The searches only suggest. What is reported has happened in real runs, under holds that a busy machine could cause,
/// so a wrong guess costs time and never gives a false race.
struct Hunt {
  /// For all that it does, give or take one run.
  Duration budget{};
  /// If not given, runs overlap only once it is known that they share nothing.
  std::optional<size_t> jobs;
  bool faults = false;
  uint64_t seed = 0;
  Shard shard;
  Focus focus;
  /// Whether to look for other failures after the first race.
  bool keeps_going = false;
  /// Takes each race as it is confirmed.
  std::function<void(const Finding&)> on_race;
  /// If given, takes the best scenario so far for a failure that is still being worked on.
  std::function<void(const Finding&)> on_draft;
  /// If given, takes each failure that is no time-out, and says whether the hunt is over.
  std::function<bool(const Finding&)> is_enough;
  size_t confirmations = Finding::kConfirmations;
  /// What is kept out of selectors and symptoms.
  Secrets secrets;

  /// How much of one kind of change was tried.
  struct Coverage {
    std::string kind;
    size_t tried = 0;
    size_t all = 0;
    /// The same in the user's terms.
    std::string words;
  };

  struct Result {
    /// A run of a command that never passed.
    std::optional<Trial> fails_alone;
    /// How the runs with no help went.
    size_t alone = 0;
    size_t failed_alone = 0;

    std::vector<Finding> findings;
    /// The checks for failures that were not the one wanted.
    std::set<std::string> other_failures;
    std::vector<Coverage> coverage;
    /// What was looked at, and what could not be, as sentences.
    Strings remarks;
    size_t ops = 0;
    size_t runs = 0;
    bool is_exhausted = false;
    /// When that was, and after how many runs.
    std::optional<std::pair<Duration, size_t>> first_failure;
    Duration duration{};

    /// Of those that are no race, the one to go on from.
    [[nodiscard]] const Finding* best_other() const;
  };

  /// `base` is the scenario to start from, whose paths are relative to `folder`. Throws `Interrupted`.
  [[nodiscard]] Result run(const Scenario& base, const std::string& folder) const;
};

// What a hunt tells its user.

/// The run as `miscue run` would show it, under this name.
std::string report_of(const Trial& trial, const std::string& name);

/// What it found that is no race, and unless it `found` one, how much it covered.
std::string closing_words(const Hunt::Result& result, bool found);

/// The one document that `--json` prints. `draft` is the file of what is no race, if one was written.
std::string hunt_json(const Hunt::Result& result, const Json& races, const std::string& draft);

}  // namespace miscue
