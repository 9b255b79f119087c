#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/commands/trace/pattern.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// One of the operations in a plan.
struct Party {
  Pattern selector;
  /// Its program, as it was before the selector was loosened.
  std::string who;
  /// Whether its point may stop matching. In a trial any may, since one that does not come must cost no more than a
  /// skip.
  bool is_optional = true;
};

/// One change to how a run goes. Each is a list of `order`, an `inject`, or both.
struct Perturbation {
  /// How the held operation, x, stands to the one that it is held for, y.
  enum class Form : uint8_t {
    /// `[x.reached, y, x]`
    kAfter,
    /// `[x.reached, y, x, y.returned]`
    kRightAfter,
    /// `[x.reached, y.reached, x, y]`, which puts x between whatever y's thread has checked and y.
    kRightBefore,
    /// `[x, y, x.returned]`
    kOnReturn,
    /// `[y, x]`, which only keeps the two as they were in a run that failed.
    kPinned,
  };

  Party held;
  Form form = Form::kAfter;
  /// Without this, and without a fault, it is held until nothing else can move or patience runs out.
  std::optional<Party> until;
  /// The start of the other's process or thread, which is then held until the first has arrived.
  std::optional<Party> other_starts;
  std::optional<SyscallSelector::Fault> fault;
  Duration patience{};
  /// Whether it is held for just that long, whatever else happens.
  bool is_timed = false;

  [[nodiscard]] bool has_list() const { return until || !fault; }
};

using Plan = std::vector<Perturbation>;

/// Adds the plan's points and lists to a scenario, and returns the point that each perturbation holds. Nothing if the
/// plan contradicts itself or the scenario, which is then of no use.
std::optional<std::vector<PointId>> add_plan(const Plan& plan, Scenario& scenario);

/// `git add opens .git/index.lock before git status renames .git/index`
std::string tell_story(const Plan& plan);

}  // namespace miscue
