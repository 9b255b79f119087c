#pragma once

#include "runner/model/run_clock.h"
#include "runner/points/code/query.h"
#include "runner/points/code/turns.h"
#include "runner/points/source.h"

namespace miscue {

/// Lists the steps of a run for `trace` and `hunt`, whichever language they are in.
class StepLog {
 public:
  /// How an actor that has come to a step can be kept there. Its owner fills in the two functions.
  struct Halt {
    std::function<bool()> is_alive;
    /// Takes the case for a `select`, or 0.
    std::function<void(int)> go;
  };

  StepLog(Project& project, const SourceContext& run);

  [[nodiscard]] const StepRequest& request() const { return request_; }
  /// Whether its lines are the user's own, or were asked for.
  [[nodiscard]] bool is_listed(const SourceFile& file) const;
  /// The same for a path from a native program's debug information, where there may be no file.
  [[nodiscard]] bool is_listed(const std::string& path) const;
  /// The listed files of the project that are not native code.
  [[nodiscard]] const std::set<std::string>& own_paths() const { return own_paths_; }

  /// The index of the place at this spot, unless there is no step to be listed there. `path` is its file's, which
  /// need not be at hand.
  std::optional<size_t> place_at(const Spot& spot, const std::string& path);
  /// Once this is false it stays so.
  [[nodiscard]] bool is_wanted(size_t place) const { return places_[place].times < places_[place].most_times; }
  [[nodiscard]] int cases_at(size_t place) const { return places_[place].cases; }

  /// An actor has come to these places. Returns the step, unless the actor has been there too often.
  std::optional<size_t> add(std::span<const size_t> places, const OperationRecord& who, bool is_timer);
  /// Whether the schedule is to decide when that step goes. If so `hold` must follow, and otherwise `pass`.
  [[nodiscard]] bool takes_turns(size_t step) const;
  void hold(size_t step, Halt halt);
  void pass(size_t step);
  void note_choice(size_t step, int choice) { trace_.steps[step].choice = choice; }

  void watch(Poller& poller);
  void conclude(RunRecord& record) const;

 private:
  struct Place {
    Spot spot;
    const std::string* name = nullptr;
    StepKey key = 0;
    int cases = 0;
    int64_t most_times = 0;
    int64_t times = 0;
    /// Its index in the trace, once it has a step.
    std::optional<uint32_t> index;
  };

  [[nodiscard]] bool is_asked_for(const std::string& path) const;
  StepKey party_of(const OperationRecord& who, StepKey place, bool is_result);
  [[nodiscard]] TurnPicker::Waiting as_waiting(const CodeStep& step) const;

  Project& project_;
  const StepRequest& request_;
  Stamps stamps_;
  std::set<std::string> own_paths_;
  std::vector<Place> places_;
  std::map<std::tuple<const SourceFile*, const std::string*, CodeSelector::Kind, int>, size_t> indexes_;
  /// As a scenario should name each file, by its path.
  std::map<std::string, std::string> names_;
  /// By process and by thread or task. For results, by their stack.
  std::map<std::pair<pid_t, uint64_t>, StepKey> parties_;
  /// How many parties had begun by the time that each did.
  std::map<StepKey, size_t> ranks_;
  std::map<StepKey, uint32_t> beginnings_;
  std::map<StepKey, uint32_t> visits_;
  std::map<std::pair<ActorId, std::string>, uint32_t> actors_;
  StepTrace trace_;
  std::optional<Turns> turns_;
};

}  // namespace miscue
