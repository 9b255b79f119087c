#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "fixture/journal/history.h"
#include "runner/model/run_record.h"
#include "runner/run/children.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// Grades the checks that need a look at the run: its output, its files, and its agents' calls.
class Checker {
 public:
  Checker(const Scenario& scenario, const Workspace& workspace, Children& children);

  /// A long check lets these have a turn now and then. They end it by throwing.
  void heed(std::function<void(Poller&)> alarms) { alarms_ = std::move(alarms); }

  /// All but `command`. `subject` is the process whose output is meant; null if it has not started. Throws if they take
  /// longer than the scenario's `timeout`, since a check that was not finished neither holds nor fails.
  std::vector<Grade> grade(const Checks& checks, const Child* subject);

  std::shared_ptr<const Child> start_command(const std::string& line);
  static Grade grade_command(const std::string& line, const Child& command);

  /// The journal, brought up to date.
  const History& history();

 private:
  Grade grade_file(const FileCheck& check);
  void read_file(const Fd& file, off_t size, const std::string& label, Transcript& text);
  void keep_time(const std::string& label);
  Grade grade_calls(const CallsCheck& check);
  Grade grade_received(const ReceivedCheck& check);

  const Workspace& workspace_;
  Children& children_;
  History history_;
  Duration time_limit_;
  /// Of the `grade` that is under way.
  Clock::time_point deadline_;
  Clock::time_point next_alarms_;
  std::function<void(Poller&)> alarms_;
};

/// Waits until a set of checks holds. Files, ports and commands give no sign when they change, so it polls.
class CheckPoller {
 public:
  CheckPoller(const Checks& checks, Checker& checker);

  bool holds(Poller& poller, const Child* subject);

  /// Looks now, without running a `command`. Nothing if only that could tell.
  std::optional<bool> holds_now(const Child* subject);

  /// The check that last failed.
  [[nodiscard]] const std::string& awaited() const { return awaited_; }
  /// Whether the `command` has been found not to exist.
  [[nodiscard]] bool command_is_missing() const { return command_is_missing_; }

  /// For when nothing will change any more: whether a `command` that began after this was first asked has failed.
  bool has_had_last_try();

 private:
  const Checks& checks_;
  Checker& checker_;
  Backoff backoff_;
  std::shared_ptr<const Child> command_;
  std::string awaited_;
  bool command_is_missing_ = false;
  int failed_commands_ = 0;
  std::optional<int> last_try_;
};

/// Adds to the record what the journal says of the agents: their errors, and which of their faults fired.
void account_for_agents(const Scenario& scenario, const History& history, Clock::time_point start, RunRecord& record);

}  // namespace miscue
