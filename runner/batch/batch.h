#pragma once

#include <csignal>
#include <functional>

#include "runner/run/keeper.h"

namespace miscue {

/// Thrown when a signal asks the runner to stop. Not a `std::exception`, so that nothing on the way takes it for an
/// error.
struct Interrupted {
  int signal;
};

/// Runs requests in keepers, several at a time.
struct Batch {
  /// Gives the next run, or nothing when there are no more. Its `folder` is filled in here.
  std::function<std::optional<std::pair<size_t, Request>>()> next;
  /// Takes each run's record, with the number that `next` gave beside its request.
  std::function<void(size_t, RunRecord)> take;
  /// Is called every second, if it is given.
  std::function<void()> tick;
  size_t jobs = 1;
  /// How many busy processes to keep beside the runs.
  size_t load = 0;

  /// Returns when no keeper and nothing of any run is left. The result is the signal that cut the batch short, or 0.
  [[nodiscard]] int run() const;
};

/// A batch of one. Gives its record, and the signal that cut it short or 0.
std::pair<RunRecord, int> run_once(Request request, std::function<void()> tick = nullptr);

/// Keeps the signals that stop a batch waiting, until one runs or this ends. So whatever a caller has to undo between
/// batches is undone before it dies.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  sigset_t before_{};
};

/// The argument that makes `miscue` one of the busy processes.
constexpr const char* kSpinCommand = "spin";

/// Burns a processor until its standard output, a socket to the runner, is closed.
int spin();

}  // namespace miscue
