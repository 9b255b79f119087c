#pragma once

#include <unordered_set>

#include "runner/commands/hunt/code/openings.h"
#include "runner/commands/hunt/hunt.h"

namespace miscue {

/// A step of the run that was watched, delayed by an ordinary point.
struct Pause {
  const SourcePlace* place = nullptr;
  uint32_t nth = 0;
  Duration length{};
};

/// Decides what to try inside a process. Pure.
class Planner {
 public:
  /// One run: a schedule, or else some stalls.
  struct Idea {
    Schedule schedule;
    std::vector<Pause> stalls;
    /// For how long it keeps the program waiting at most.
    Duration waits{};
    std::string story;
    /// Whether it is one of those that `note` takes.
    bool is_schedule = false;
  };

  Planner(const Observation& seen, const Hunt& hunt);

  /// Nothing once every candidate has been tried at every length, and schedules no longer differ.
  std::optional<Idea> next();
  /// The next schedule that has only one switch.
  std::optional<Idea> next_switch();
  /// Takes a run of a schedule that passed.
  void note(const Course& course);

  [[nodiscard]] bool has_threads() const { return threads_ > 1; }
  [[nodiscard]] bool is_promising() const;
  [[nodiscard]] size_t ideas() const { return ideas_; }
  void account(Hunt::Result& result) const;

 private:
  struct Candidate {
    const CodeStep* step = nullptr;
    /// Only their order matters.
    int promise = 0;
    /// A little more than the longest that the program was quiet soon after it, as it is in a sleep.
    Duration gap{};
  };

  /// Goes through its candidates in rounds, each with longer waits than the last.
  struct Queue {
    std::vector<Candidate> candidates;
    size_t next = 0;
    size_t round = 0;

    [[nodiscard]] size_t tried() const { return round > 0 ? candidates.size() : next; }
  };

  void add_candidates();
  void add_openings(const Course& course);
  [[nodiscard]] int promise_of(const CodeStep& step) const;
  void sort(Queue& queue) const;
  /// The next few, with the length for each, for as long as their waits fit into one run.
  std::vector<std::pair<const CodeStep*, Duration>> take(Queue& queue, std::span<const Duration> lengths);
  Idea next_schedule();
  Idea long_holds(Queue& queue);
  Idea stalls();

  const Observation& seen_;
  const Hunt& hunt_;
  size_t threads_ = 0;
  Queue pauses_;
  Queue results_;
  Queue stalls_;
  std::vector<Opening> openings_;
  std::unordered_set<StepKey> known_openings_;
  size_t openings_tried_ = 0;
  /// The last step of the party that began first.
  StepKey last_of_first_ = 0;
  size_t ideas_ = 0;
  size_t schedules_ = 0;
  std::unordered_set<uint64_t> outcomes_;
  size_t repeats_in_a_row_ = 0;
};

}  // namespace miscue
