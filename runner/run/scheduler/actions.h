#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runner/run/context.h"

namespace miscue {

/// An entry of the order that the runner is carrying out. It begins when it is made.
class Action {
 public:
  enum class State { kRunning, kDone, kFailed };

  /// What an action needs to know of the order.
  struct View {
    /// The process that matched a point, if it has.
    std::function<std::optional<pid_t>(PointId)> process_of;
    std::function<std::vector<pid_t>()> held_processes;
  };

  static std::unique_ptr<Action> begin(const Entry& entry, RunContext& run, View view);

  virtual ~Action() = default;

  /// `program_ended` says that waiting for anything that the program might do is no use.
  virtual State step(Poller& poller, bool program_ended) = 0;

  /// Whether it only waits for the run's own threads. If they are all stuck, then so is it.
  [[nodiscard]] virtual bool waits_in_vain() { return false; }

  /// Why it failed, or what it is waiting for.
  [[nodiscard]] virtual std::string detail() const { return {}; }

  /// The processes that it has signalled, which must be let go if they are held.
  [[nodiscard]] virtual std::vector<pid_t> signalled() const { return {}; }
};

}  // namespace miscue
