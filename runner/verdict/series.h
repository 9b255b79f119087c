#pragma once

#include <deque>

#include "runner/verdict/experiment.h"
#include "runner/verdict/patience.h"
#include "runner/verdict/verdict.h"

namespace miscue {

/// The runs that it takes to give one scenario some number of verdicts. Pure: it asks for runs, and is given their
/// records.
///
/// Mostly one run is one verdict. A run in which the runner ran out of patience is set aside until an `Experiment` has
/// shown whether the program waits at that entry. If it does, that explains every later run that agrees with it. If it
/// is only slow, later runs hold for longer there. One experiment goes on at a time, with no new runs beside it.
class Series {
 public:
  struct Options {
    size_t verdicts = 1;
    /// Whether any failure counts, also in a run that was given up on before another was forced and passed. Otherwise
    /// such a run counts only if it shows the bug, since `expect` may describe what the forced order leads to.
    bool counts_every_failure = false;
  };

  struct Run {
    size_t id = 0;
    Holds holds;
  };

  /// The scenario must outlive this.
  Series(const Scenario& scenario, Options options)
      : scenario_(scenario), options_(options), unstarted_(options.verdicts) {}

  /// The next run to make. Nothing if there is none until another has come back.
  std::optional<Run> next();
  /// Returns the runs that now give a verdict each, with the proofs of their stalls filled in.
  std::vector<RunRecord> take(size_t id, RunRecord record);

  /// No more runs are begun, and those that were set aside are forgotten.
  void abandon();
  [[nodiscard]] bool is_over() const { return unstarted_ == 0 && under_way_ == 0 && !inquiry_; }

 private:
  struct Attempt {
    RunRecord record;
    /// A run that was made for the same verdict, and failed.
    std::optional<RunRecord> failure;
    /// How many experiments that verdict has had.
    size_t experiments = 0;
  };

  struct Inquiry {
    EntryId entry;
    Experiment experiment;
    /// One for each sample.
    std::vector<Attempt> attempts;
    /// The entries of other lists that ran out of patience while this one was awaited.
    std::vector<EntryId> rivals;
    std::optional<size_t> run;
  };

  void settle(Attempt attempt);
  void give_verdict(Attempt attempt);
  void open_inquiry(Attempt attempt, const Stall& stall);
  void continue_inquiry(Attempt attempt);
  void close_inquiry();
  void use_spare_runs(Inquiry& inquiry);
  [[nodiscard]] std::string proof_at(EntryId entry, const Experiment& experiment) const;
  [[nodiscard]] Holds holds_for(const Inquiry& inquiry) const;
  [[nodiscard]] std::optional<Sample> sample_of(const RunRecord& record, EntryId entry) const;
  [[nodiscard]] bool counts_as_failure(const RunRecord& record) const;

  const Scenario& scenario_;
  Options options_;
  size_t unstarted_;
  size_t last_id_ = 0;
  size_t under_way_ = 0;
  /// What the experiments have found: where to hold for longer, and where the program waits.
  Holds holds_;
  std::map<EntryId, Experiment> proofs_;
  std::optional<Inquiry> inquiry_;
  std::deque<Attempt> set_aside_;
  std::vector<RunRecord> settled_;
};

}  // namespace miscue
