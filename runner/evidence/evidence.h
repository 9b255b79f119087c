#pragma once

#include "runner/scenario/load.h"
#include "runner/secrets/secrets.h"
#include "runner/verdict/verdict.h"

/// What is kept of a run: plain data, already in words, from which every report is made. So a report of saved evidence
/// needs neither the scenario nor this version's parser. docs/evidence.md describes each field.
namespace miscue {

/// Which scenario some runs are of.
struct Heading {
  std::string file;
  std::string name;
  /// Its place among all the scenarios that were asked for, in whichever shard.
  size_t position = 0;
  /// Under `gate`: `before`, `after`, or `mutant` with its patch.
  std::string phase;
  /// As YAML, with all that it uses.
  std::string definition;
  std::string rerun;
  bool forces_anything = false;
  bool is_open = false;

  /// Whether the runs are meant to show the bug.
  [[nodiscard]] bool wants_bug() const { return !phase.empty() && !phase.starts_with("after"); }
};

/// One actor that had a part in the order.
struct Lane {
  std::string name;
  std::vector<Span> holds;

  [[nodiscard]] bool is_held_at(int64_t time_us) const;
};

/// One line of the order as it happened.
struct Step {
  enum class Kind : uint8_t { kEntry, kStall, kFault };

  Kind kind = Kind::kEntry;
  /// `ok`, `late`, `skip`, `lost`, or `...` for what never happened.
  std::string mark;
  std::optional<int64_t> at_us;
  std::string entry;
  std::optional<size_t> lane;
  std::string what;
  /// Whole lines that say more.
  std::string notes;
};

struct Timeline {
  std::vector<Lane> lanes;
  std::vector<Step> steps;
};

struct RunEvidence {
  /// Counting from 1.
  size_t number = 0;
  Verdict verdict;
  bool unforced = false;
  /// Why the run could not be set up.
  std::string error;
  /// Nothing if the runner ended the program.
  std::optional<int> exit;
  bool timed_out = false;
  int64_t duration_us = 0;
  /// The line of the scenario that the verdict has most to do with.
  uint32_t line = 1;
  Timeline timeline;
  /// What the verdict rests on, each a sentence that may have more lines below it.
  Strings remarks;
  std::vector<AgentCall> calls;
  std::vector<Output> outputs;
  Strings leaks;
  Strings warnings;

  [[nodiscard]] bool reproduces() const { return verdict.order == OrderOutcome::kForced && verdict.bug_shows; }
};

/// With `keep_values`, the definition has the values of `env` too.
Heading heading_of(const ScenarioFile& file, bool keep_values);

/// Judges a run, and puts it into words.
RunEvidence evidence_of(const ScenarioFile& file, const RunRecord& record);

}  // namespace miscue
