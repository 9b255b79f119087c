#pragma once

#include "runner/batch/suite.h"

namespace miscue {

/// A hold or a delay of a scenario, which the gate makes longer. Pure.
///
/// An order often lets go sooner than a new sleep ends, so a run that is forced and passes may only have outlasted it.
/// Whatever the program sleeps for is a part of its own time from there to its end, so twice that outlasts any sleep.
class Extension {
 public:
  /// Those that took effect in this run, which must outlive them.
  static std::vector<Extension> all_in(const Task& task, const RunRecord& passed);

  /// As in "the hold before x".
  [[nodiscard]] const std::string& name() const { return name_; }

  /// How much longer it must be to outlast a sleep.
  [[nodiscard]] Duration enough() const;

  /// Whether it comes many times in a run, so that all that the program does is later for it.
  [[nodiscard]] bool repeats() const { return times() > 1; }

  /// The task, with this made longer.
  [[nodiscard]] Task apply(Duration more) const;

  /// Where the program was shown to wait, it waits in a run of such a task too.
  void copy_proofs(RunRecord& run) const;

  /// When a run of such a task would have let go without that. Nothing if it did not get there.
  [[nodiscard]] std::optional<int64_t> start_in(const RunRecord& run, Duration more) const;

  /// When, in a run that was observed, another thread first looked at something that the delayed one changed after it
  /// was let go.
  [[nodiscard]] std::optional<int64_t> next_step_in(const RunRecord& run, Duration more) const;

 private:
  enum class Kind : uint8_t { kHold, kDelay, kOwnership };

  Extension(const Task& task, const RunRecord& passed, Kind kind, size_t id, std::string name)
      : task_(&task), passed_(&passed), kind_(kind), id_(id), name_(std::move(name)) {}

  static void add_holds(const Task& task, const RunRecord& passed, size_t chain, std::vector<Extension>& all);
  [[nodiscard]] int64_t times() const;
  [[nodiscard]] const FaultRecord* fault_in(const RunRecord& run) const;
  /// Where an entry is once the hold has been made longer.
  [[nodiscard]] EntryId moved(EntryId entry) const;
  [[nodiscard]] Holds holds(Duration more) const;

  const Task* task_;
  const RunRecord* passed_;
  Kind kind_;
  /// A point or, for a delayed ownership, an index into the faults of the run that passed.
  size_t id_;
  std::string name_;
  /// For a hold: the entry that ends it.
  EntryId entry_;
  /// For a delay: its length in the scenario.
  Duration delay_{};
};

}  // namespace miscue
