#pragma once

#include <memory>
#include <unordered_map>

#include "runner/model/run_record.h"

namespace miscue {

/// The steps of one run, in the order in which they were let go.
class Course {
 public:
  explicit Course(std::shared_ptr<const RunRecord> record);

  [[nodiscard]] const RunRecord& record() const { return *record_; }
  [[nodiscard]] const StepTrace& trace() const { return record_->steps; }
  [[nodiscard]] const std::vector<const CodeStep*>& turns() const { return turns_; }
  [[nodiscard]] const SourcePlace& place_of(const CodeStep& step) const { return trace().place_of(step); }
  [[nodiscard]] const OperationRecord& actor_of(const CodeStep& step) const { return trace().actors[step.actor]; }
  /// Null if the run had no such step.
  [[nodiscard]] const CodeStep* find(StepKey key) const;

  /// The steps that had come, and were still waiting, when this one went.
  [[nodiscard]] std::vector<const CodeStep*> waiting_at(const CodeStep& step) const;
  /// The turns at which something else could have happened: another step was waiting, or a `select` had a choice.
  [[nodiscard]] std::vector<size_t> decisions() const;
  /// How often a party was overtaken while it could have gone on.
  [[nodiscard]] size_t switches() const;
  /// How many parties came to this place.
  [[nodiscard]] size_t parties_at(StepKey place) const;

  [[nodiscard]] std::vector<Schedule::Turn> as_turns() const;

 private:
  std::shared_ptr<const RunRecord> record_;
  std::vector<const CodeStep*> turns_;
  std::unordered_map<StepKey, const CodeStep*> by_key_;
  std::unordered_map<StepKey, std::set<StepKey>> parties_;
};

/// Whether the one had been let go by the time that the other was.
inline bool went_before(const CodeStep& one, const CodeStep& other) {
  return one.started_us != 0 && (other.started_us == 0 || one.started_us < other.started_us);
}

/// A run that was only watched, and what later runs need to list of all that it had.
struct Observation {
  Course course;
  StepRequest request;
  /// How long a run with a schedule may take.
  Duration duration{};
};

}  // namespace miscue
