#pragma once

#include <functional>
#include <memory>
#include <set>

#include "fixture/base/surroundings.h"
#include "fixture/journal/state_folder.h"
#include "runner/linux/poller.h"
#include "runner/linux/tracer/tracer.h"
#include "runner/model/phrases.h"
#include "runner/points/match_counter.h"

/// The one interface between a run and all kinds of point. A source finds the points of its kind among the operations
/// of the program, and gives each to the scheduler as an `Arrival`. That is why one order can mix them all.
namespace miscue {

/// An actor that stands in front of a point.
class Arrival {
 public:
  virtual ~Arrival() = default;

  /// Lets the operation run. Returns false if `inject` turned out to change nothing.
  virtual bool start(const Inject& inject) = 0;
  /// Lets the actor back into its program. Returns false if it has died.
  virtual bool resume() = 0;
  /// Whether the operation has started and waits in the kernel.
  [[nodiscard]] virtual bool is_asleep() const = 0;
  /// Whether it is a result that has been handed to the program. That is done when its thread next waits, and a hold
  /// at another point is such a wait.
  [[nodiscard]] virtual bool is_delivered() const { return false; }

  PointId point = 0;
  OperationRecord operation;
  /// Otherwise only a result is kept back, and the thread's event loop runs on.
  bool holds_thread = true;
};

/// What a source tells the scheduler. After `arrive` come `done` and `leave`, or at any time `lose`.
class ArrivalListener {
 public:
  virtual ~ArrivalListener() = default;

  virtual void arrive(const std::shared_ptr<Arrival>& arrival) = 0;
  /// `counts` is false if the result is not the one that the point asks for.
  virtual void done(const Arrival& arrival, bool counts) = 0;
  virtual void leave(const Arrival& arrival) = 0;
  virtual void lose(const Arrival& arrival) = 0;
  /// The source has heard from an actor, which may look stuck until it has had its answer.
  virtual void note_activity() = 0;
};

/// All that a source may use of its run, which outlives it.
struct SourceContext {
  std::span<const Point> points;
  const std::vector<Link>& links;
  /// Whether pages in a browser may bring points.
  bool browser = false;
  /// The names in the order. Such a hold needs no release, even in a run that enforces no order.
  std::set<std::string> ordered_names;
  /// The points whose stage `blocked` is in the order.
  std::set<PointId> watched_for_block;

  /// For the run's own files, such as sockets.
  const std::string& folder;
  const StateFolder& state;
  /// Gives a path of that folder that is short, and has nothing in it that needs quotes.
  std::function<std::string()> plain_state_path;
  /// The program's variables and working folder. Both are final only once the sources are armed.
  const Lookup& lookup;
  const std::string& cwd;
  /// A process's command line; empty for a shell that the runner started.
  std::function<std::string(pid_t)> command_of;

  Tracer& tracer;
  MatchCounter& counter;
  ArrivalListener& scheduler;
  /// Where to list every operation that is seen, for `trace` and `hunt`. Null in other runs.
  TraceWriter* trace = nullptr;
  /// Null unless the lines that run are to be listed.
  const StepRequest* steps = nullptr;
  Clock::time_point start;
  Phrases phrases;

  /// Counts an operation that fits these armed points, and says which of them it becomes.
  [[nodiscard]] std::optional<PointId> count(std::span<const PointId> fitting, const Actor& actor) const;
  /// For `--debug`: the operation is not the point, because of this key of its selector.
  void explain_miss(PointId point, const OperationRecord& operation, std::string_view key) const;
};

/// What the run's commands are started with.
struct Surroundings {
  Environment program;
  /// For the runner's own commands, such as `setup`.
  Environment own;
  /// What a runtime prints only because of miscue, and what is to stand in its place in the output.
  std::vector<std::pair<std::string, std::string>> notices;
};

/// An error of a run that the program's output may explain.
class ProgramTrouble : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// A run calls these in the order in which they stand here.
class PointSource {
 public:
  virtual ~PointSource() = default;

  /// Adds what the program needs in its environment, which the scenario's `env` may then use.
  virtual void extend(Environment& /*environment*/) {}
  /// Fills in the variables of its selectors, and from now on looks for its points.
  virtual void arm() = 0;
  /// Adds to variables that the scenario's `env` may have set too.
  virtual void amend(Surroundings& /*surroundings*/) {}
  /// Says what it waits for in this turn of the keeper's loop.
  virtual void watch(Poller& /*poller*/) {}
  /// Adds its warnings, and what it knows of why a point never matched.
  virtual void conclude(RunRecord& record) const = 0;
};

/// The sources of every kind, each given the points of that kind.
PointSources make_sources(const SourceContext& run);

}  // namespace miscue
