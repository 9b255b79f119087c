#pragma once

#include "runner/commands/hunt/hunt.h"
#include "runner/verdict/patience.h"

namespace miscue {

/// How likely some runs are to be worth their time. The value is how many times over that time counts.
enum class Prospect : uint8_t { kGood = 1, kPoor = 4, kOnlyTools = 24 };

/// One way of looking for a race.
class RaceSearch {
 public:
  virtual ~RaceSearch() = default;

  /// Makes about as many runs as there are jobs, and follows up what fails. Returns false if nothing was left to try.
  virtual bool take_turn() = 0;
  /// Of what it would try next.
  [[nodiscard]] virtual Prospect prospect() const = 0;
  /// Says what it has covered.
  virtual void account(Hunt::Result& result) const = 0;
};

/// A failure that is being followed up.
struct Lead {
  Symptom symptom;
  Trial trial;
  /// How long the quickest run took that showed it.
  Duration duration{trial.record->duration_us};

  /// Takes another run that showed it.
  void note(const Trial& other) {
    symptom.narrow(*other.record);
    duration = std::min(duration, Duration(other.record->duration_us));
  }

  [[nodiscard]] bool is_in(const std::optional<Trial>& other) const {
    return other && other->failed() && symptom.is_in(*other->record);
  }
};

/// Takes each search's failures through the same steps: whether one is worth following, what is known of it so far, and
/// whether its scenario holds up.
class Leads {
 public:
  Leads(const Hunt& hunt, TrialRunner& trials, Hunt::Result& result);

  void note_passing(const Trial& trial);
  /// Many runs are about to be made. The first time, it finds out whether they may overlap.
  void prepare_for_many_runs();

  /// The attempt has failed. Nothing if that failure is known already, is not the one wanted, or was only slowness.
  /// Otherwise one of `confirm` and `close` must end the lead.
  std::optional<Lead> take_up(const TrialRequest& attempt, Trial trial);

  /// `scenario` has the best order for the lead so far, which is written at once.
  void draft(const Lead& lead, const std::string& story, Scenario scenario);
  /// Returns true if the scenario failed every time, which ends the lead as a race or as a time-out. No entry of
  /// its order should take longer than `patience`.
  bool confirm(Lead& lead, const std::string& story, Scenario scenario, Duration patience = kLongPatience);
  /// Ends the lead with its last draft, if it has one.
  void close(Finding::Kind kind = Finding::Kind::kUnconfirmed);

  /// Whether there is time for this many more runs, besides the fewest that confirm a race.
  [[nodiscard]] bool has_time_for(const Lead& lead, size_t runs) const;
  [[nodiscard]] bool is_done() const;

 private:
  [[nodiscard]] Finding finding_of(const Lead& lead, const std::string& story, Scenario scenario) const;
  [[nodiscard]] size_t count(Finding::Kind kind, const Trial& like) const;
  [[nodiscard]] Duration time_for(Duration each, size_t runs) const;
  bool repeats(Finding& finding, Lead& lead, size_t times);
  void settle_patience(Finding& finding);
  void require_pass_alone();

  const Hunt& hunt_;
  TrialRunner& trials_;
  Hunt::Result& result_;
  Clock::time_point start_ = Clock::now();
  /// The ends of all that the runs which passed printed.
  std::string usual_output_;
  std::optional<Finding> draft_;
  /// Whether the lead is a time-out that a more patient run did not repeat. Unless it is confirmed, the machine may
  /// only have been slow.
  bool is_doubtful_ = false;
  bool has_enough_ = false;
  bool is_prepared_ = false;
};

}  // namespace miscue
