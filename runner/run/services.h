#pragma once

#include <map>
#include <memory>
#include <vector>

#include "fixture/journal/history.h"
#include "runner/run/children.h"

namespace miscue {

/// The services that have been started, and whether each that has ended was asked to.
class Services {
 public:
  void add(const std::string& name, std::shared_ptr<const Child> start);

  /// A daemon's first process exits with 0 and leaves others to go on, whose ends then count in its place.
  void follow_daemons(Children& children);

  /// The runner is about to signal a process of this owner.
  void note_signal(const Owner& owner);
  /// It is about to run a command of the order, which may kill any.
  void note_command() { has_run_command_ = true; }

  /// A sentence for each that has died unasked so far. How a fake ends is the scenario's own doing.
  [[nodiscard]] Strings deaths(const History& history) const;

  /// The latest start of each.
  [[nodiscard]] const std::map<std::string, std::shared_ptr<const Child>>& latest() const { return latest_; }

 private:
  std::map<std::string, std::shared_ptr<const Child>> latest_;
  /// The processes whose ends count: those that the runner has not signalled, each with its service.
  std::vector<std::pair<std::string, std::shared_ptr<const Child>>> left_alone_;
  bool has_run_command_ = false;
};

}  // namespace miscue
