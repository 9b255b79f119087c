#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runner/model/order.h"
#include "runner/model/steps.h"
#include "runner/model/trace.h"

/// All that a keeper saw of one run, as plain data. Times are in microseconds from the start of the run.
namespace miscue {

struct Span {
  int64_t from_us = 0;
  int64_t to_us = 0;
};

/// What one thread that is not held is doing.
struct Waiter {
  std::string process;
  std::string thread;
  std::string waits_in;
};

/// The injected delays of one point.
struct Delays {
  int64_t count = 0;
  int64_t first_end_us = 0;
  int64_t last_end_us = 0;
  /// The longest time from the end of one until a thread that had been delayed before came again.
  int64_t longest_gap_us = 0;
};

struct PointRecord {
  bool matched = false;
  /// How many operations fitted its filters. With `nth` or `result`, that may be some though it never matched.
  int64_t fitting = 0;
  OperationRecord operation;
  /// Whether its `inject` changed anything.
  bool injected = false;
  /// When its thread arrived, and when it was kept waiting.
  int64_t at_us = 0;
  std::vector<Span> holds;
  Delays delays;
  /// If it never matched, the operations that were most like it.
  std::vector<OperationRecord> closest;
  /// What else is known of why it never matched.
  std::string detail;
};

/// A time for which threads were held because an entry had not come.
struct Wait {
  int64_t from_us = 0;
  /// How long they were to be held at most.
  int64_t hold_us = 0;
  /// For how much of that the machine kept some thread of the run from running.
  int64_t starved_us = 0;
  /// When the entry came, in its turn or late.
  std::optional<int64_t> came_us;
};

struct EntryRecord {
  Fate fate = Fate::kPending;
  int64_t at_us = 0;
  /// Why it was lost, or what an entry of the runner's own was still waiting for.
  std::string detail;
  std::optional<Wait> wait;
};

enum class Ground : uint8_t { kBlocked, kPatience, kRemoved };

/// A moment at which the runner gave up on an entry.
struct Stall {
  size_t chain = 0;
  size_t index = 0;
  Ground ground = Ground::kPatience;
  int64_t at_us = 0;
  std::vector<Waiter> waiters;
  /// Not from the keeper: how other runs showed that the program waits here for a held thread. Empty if none did.
  std::string proof;

  [[nodiscard]] EntryId entry() const { return {chain, index}; }
};

/// One of an agent's faults that fired, or that should have.
struct FaultRecord {
  size_t agent = 0;
  size_t fault = 0;
  bool fired = false;
  /// Why not.
  std::string why;
  /// When it first did, and in which process.
  int64_t at_us = 0;
  int pid = 0;
};

struct AgentCall {
  std::string agent;
  int64_t number = 0;
  Strings args;
  /// The start of what it read.
  std::string input;
  std::optional<int> exit;
};

/// One check, graded by itself.
struct Grade {
  std::string what;
  bool holds = false;
  /// What was there instead.
  std::string actual;
  /// Whether it fails only for a text that is there, so that other words would satisfy it.
  bool wants_absence = false;
};

/// The end of what a program printed to one stream.
struct Output {
  std::string label;
  std::string tail;
  uint64_t size = 0;
};

struct RunRecord {
  /// Why the run could not be set up. If so, little else is filled in.
  std::string error;
  bool interrupted = false;
  bool unforced = false;
  bool is_fixture = false;

  int exit = 0;
  /// When the program ended, or was given up on.
  int64_t exit_us = 0;
  bool timed_out = false;
  /// The runner ended the program because the verdict was certain. If it was certain to hang, it has `timed_out` too.
  bool ended_early = false;
  /// What each thread was doing when time ran out.
  std::vector<Waiter> waiters;
  int64_t duration_us = 0;

  std::vector<PointRecord> points;
  std::vector<std::vector<EntryRecord>> entries;
  std::vector<Stall> stalls;
  std::vector<FaultRecord> faults;
  Strings agent_errors;
  /// The agents and servers that had to be called, and were not.
  Strings uncalled;
  /// For each service that died unasked, a sentence.
  Strings deaths;
  /// The first of the calls of agents.
  std::vector<AgentCall> calls;

  /// The checks that need a look at the run. Those on its exit, leaks and order are graded from this record.
  std::vector<Grade> expect;
  std::vector<Grade> shows;

  /// The command lines of the processes that were left behind.
  Strings leaks;
  /// What went wrong without bearing on the verdict.
  Strings warnings;
  std::vector<Output> outputs;

  /// The run's folders, each with the variable that names it.
  std::vector<std::pair<std::string, std::string>> folders;
  /// Each only if it was asked for.
  Trace trace;
  StepTrace steps;

  /// The folder that this variable names, or nothing.
  [[nodiscard]] std::string folder(std::string_view variable) const {
    for (const auto& [path, name] : folders) {
      if (name == variable) return path;
    }
    return {};
  }
};

}  // namespace miscue
