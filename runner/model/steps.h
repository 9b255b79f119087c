#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "runner/model/operation_record.h"

/// What `trace` and `hunt` see inside a process, and how a hunt steers it. A step is an actor's coming to a line of the
/// user's source, or a result's being ready for an event loop. Times are in microseconds from the start of the run.
namespace miscue {

/// Stands for a place, a party or a step, and is the same for it in every run.
using StepKey = uint64_t;

/// One hash of two.
uint64_t mix(uint64_t one, uint64_t other);

/// Stands for the steps of all parties that come to a place for the `visit`th time.
inline StepKey key_of_pass(StepKey place, uint32_t visit) { return mix(place, visit); }

/// A line, or the results of what it starts.
struct SourcePlace {
  StepKey key = 0;
  bool is_result = false;
  /// As a scenario should name it.
  std::string file;
  int line = 0;
  std::string text;
  /// The part of the text that tells it from the other lines of the file, or of the function `within`. Empty if only
  /// its number does.
  std::string code;
  bool is_whole_text = false;
  std::string within;
  /// How many cases its `select` has, if it is one.
  int cases = 0;

  [[nodiscard]] std::string label() const { return cat(base_name(file), ":", line); }
};

struct CodeStep {
  /// Few races need a later pass of a loop, and an actor that polls must not keep all others from their turns.
  static constexpr uint32_t kMostVisits = 24;

  struct At {
    uint32_t place = 0;
    /// Among the steps of all actors at that place.
    uint32_t nth = 0;
  };

  /// A line has one. A result has each line on the stack of its call, the innermost first.
  std::vector<At> at;
  uint32_t actor = 0;
  /// A thread or a task is known by its first line, and by how many others began there before it. The results of one
  /// stack are a party too.
  StepKey party = 0;
  /// Among the steps of that party at that place.
  uint32_t visit = 0;
  StepKey key = 0;
  int64_t came_us = 0;
  /// When it was let go, which no two steps were at once. 0 if it never was.
  int64_t started_us = 0;
  /// The case that its `select` took.
  int choice = 0;
  /// The result of a timer or an immediate, which a real loop would not let others overtake at will.
  bool is_timer = false;
};

struct StepTrace {
  std::vector<SourcePlace> places;
  /// Only who they are is filled in.
  std::vector<OperationRecord> actors;
  /// In the order in which they came.
  std::vector<CodeStep> steps;

  [[nodiscard]] const SourcePlace& place_of(const CodeStep& step) const { return places[step.at.front().place]; }
  [[nodiscard]] OperationRecord to_record(const CodeStep& step) const;
};

/// In which order the steps of a run are let go. `TurnPicker` carries it out.
struct Schedule {
  /// Which of the steps that are waiting goes next.
  enum class Policy : uint8_t {
    /// None waits. The run is only watched.
    kNone,
    /// Only those wait that the course, a hold or a pin names. That leaves the timing of the others as it is.
    kFree,
    /// Each step, each place, or each party has a random priority.
    kByStep,
    kByPlace,
    kByParty,
    /// The party that began first, or last.
    kEldest,
    kYoungest,
    /// The step that stands last in `course`, or is not in it.
    kAgainstCourse,
  };

  /// One step of an earlier run.
  struct Turn {
    StepKey step = 0;
    StepKey party = 0;
    int choice = 0;
    /// How long after the turn before it that was.
    int64_t gap_us = 0;
  };

  /// A step, or each step of one pass at a place, waits until no other has moved for `quiet_us`, but no longer than
  /// `longest_us`.
  struct Hold {
    StepKey held = 0;
    int64_t quiet_us = 0;
    int64_t longest_us = 0;
  };

  /// What `[held.reached, first]` does in an order. `held` is a step or a place.
  struct Pin {
    StepKey held = 0;
    StepKey first = 0;
    int64_t longest_us = 0;
  };

  Policy policy = Policy::kNone;
  uint64_t seed = 0;
  std::vector<Turn> course;
  /// How many turns of the course are taken before the policy begins.
  size_t followed = 0;
  std::vector<Hold> holds;
  std::vector<Pin> pins;
  /// The cases that these steps are to take.
  std::vector<std::pair<StepKey, int>> choices;
  /// The parties that go before all others, whatever the policy.
  std::vector<StepKey> leaders;
};

/// Asks a run for its steps.
struct StepRequest {
  /// Enough to see a loop as one.
  static constexpr int64_t kUsualTimes = 10;

  /// The files that count besides the project's own.
  Strings libraries;
  /// How many steps at each place are listed.
  int64_t most_times = kUsualTimes;
  /// The same for the lines of JavaScript and of native code, each of which makes the whole run slower.
  int64_t most_in_scripts = kUsualTimes;
  bool has_native = true;
  std::set<StepKey> ignored_places;
  Schedule schedule;
};

}  // namespace miscue
