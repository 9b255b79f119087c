#include <algorithm>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/progress.h"
#include "runner/commands/gate/further_checks.h"
#include "runner/scenario/write.h"
#include "runner/verdict/experiment.h"

namespace miscue {
namespace {

bool only_looks(const Trace::Op& op) {
  using enum Family;
  return op.family == kOpen ? op.mode == OpenMode::kRead : is_among(op.family, {kStat, kRead, kList, kConnect, kClose});
}

/// A hold or a delay of a scenario, which the gate makes longer. Pure.
///
/// An order often lets go sooner than a new sleep ends, so a run that is forced and passes may only have outlasted it.
/// Whatever the program sleeps for is a part of its own time from there to its end, so twice that outlasts any sleep.
class Extension {
 public:
  /// Those that took effect in this run, which must outlive them.
  static std::vector<Extension> all_in(const Task& task, const RunRecord& passed) {
    const Scenario& scenario = task.file.scenario;
    std::vector<Extension> all;
    for (size_t chain = 0; chain < scenario.order.size(); ++chain) add_holds(task, passed, chain, all);
    for (PointId id = 0; id < scenario.points.size(); ++id) {
      if (passed.points[id].delays.count == 0) continue;
      all.push_back({task, passed, Kind::kDelay, id, "the delay of " + scenario.points[id].name});
      all.back().delay_ = scenario.points[id].inject->delay;
    }
    for (size_t id = 0; id < passed.faults.size(); ++id) {
      const Agent& agent = scenario.agents[passed.faults[id].agent];
      const Duration delay = agent.faults[passed.faults[id].fault].delay;
      if (!passed.faults[id].fired || delay == Duration::zero()) continue;
      all.push_back({task, passed, Kind::kOwnership, id, "the delayed ownership of " + agent.name});
      all.back().delay_ = delay;
    }
    return all;
  }

  /// As in "the hold before x".
  [[nodiscard]] const std::string& name() const { return name_; }

  /// How much longer it must be to outlast a sleep.
  [[nodiscard]] Duration enough() const {
    if (!repeats()) {
      const Duration own(std::max<int64_t>(passed_->exit_us - *start_in(*passed_, {}), 0));
      return std::max(2 * own, own + kUsualPatience);
    }
    // A sleep shows as a gap between two delays, or as two or three if other timers break it up. All the delays
    // together are kept within the scenario's time-out.
    const Delays& delays = passed_->points[id_].delays;
    const Duration gap(std::max(delays.longest_gap_us, passed_->exit_us - delays.last_end_us));
    return std::min(3 * gap, task_->file.scenario.timeout / delays.count);
  }

  /// Whether it comes many times in a run, so that all that the program does is later for it.
  [[nodiscard]] bool repeats() const { return times() > 1; }

  /// The task, with this made longer.
  [[nodiscard]] Task apply(Duration more) const {
    Task task = *task_;
    Scenario& scenario = task.file.scenario;
    const auto within_limit = [](Duration duration) { return std::min<Duration>(duration, kLongestWait); };
    if (kind_ == Kind::kHold) {
      std::vector<Entry>& list = scenario.order[entry_.chain];
      list.insert(list.begin() + static_cast<ptrdiff_t>(entry_.index), action::Sleep{more});
    } else if (kind_ == Kind::kDelay) {
      scenario.points[id_].inject->delay = within_limit(delay_ + more);
    } else {
      const FaultRecord& fault = passed_->faults[id_];
      scenario.agents[fault.agent].set_delay(fault.fault, within_limit(delay_ + more));
    }
    // A longer delay may come more often, as when it is in a loop that waits.
    scenario.timeout = within_limit(scenario.timeout + 2 * more * times());
    task.holds = holds(more);
    return task;
  }

  /// Where the program was shown to wait, it waits in a run of such a task too.
  void copy_proofs(RunRecord& run) const {
    for (const Stall& known : passed_->stalls) {
      const auto same = std::ranges::find(run.stalls, moved(known.entry()), &Stall::entry);
      if (same != run.stalls.end()) same->proof = known.proof;
    }
  }

  /// When a run of such a task would have let go without that. Nothing if it did not get there.
  [[nodiscard]] std::optional<int64_t> start_in(const RunRecord& run, Duration more) const {
    if (!run.error.empty()) return std::nullopt;
    if (kind_ == Kind::kHold) {
      const EntryRecord& before = run.entries[entry_.chain][entry_.index - 1];
      return before.fate == Fate::kInTurn || before.fate == Fate::kSkipped ? std::optional(before.at_us) : std::nullopt;
    }
    if (kind_ == Kind::kDelay) {
      const Delays& delays = run.points[id_].delays;
      return delays.count > 0 ? std::optional(delays.first_end_us - more.count()) : std::nullopt;
    }
    const FaultRecord* fault = fault_in(run);
    return fault != nullptr ? std::optional(fault->at_us + delay_.count()) : std::nullopt;
  }

  /// When, in a run that was observed, another thread first looked at something that the delayed one changed after it
  /// was let go.
  [[nodiscard]] std::optional<int64_t> next_step_in(const RunRecord& run, Duration more) const {
    const int64_t release_us = *start_in(run, more) + more.count();
    const Actor actor = kind_ == Kind::kOwnership ? Actor{fault_in(run)->pid} : run.points[id_].operation.actor;
    const auto thing_of = [](const Trace::Op& op) {
      return op.port > 0 ? -int64_t{op.port} : int64_t{op.second_path != 0 ? op.second_path : op.path};
    };
    std::set<int64_t> changed;
    for (const Trace::Op& op : run.trace.ops) {
      if (op.actor.id() == actor.id() && op.done_us() >= release_us && !only_looks(op)) changed.insert(thing_of(op));
    }
    changed.erase(0);
    for (const Trace::Op& op : run.trace.ops) {
      if (op.actor.id() != actor.id() && op.began_us >= release_us && changed.contains(thing_of(op)))
        return op.began_us;
    }
    return std::nullopt;
  }

 private:
  enum class Kind : uint8_t { kHold, kDelay, kOwnership };

  Extension(const Task& task, const RunRecord& passed, Kind kind, size_t id, std::string name)
      : task_(&task), passed_(&passed), kind_(kind), id_(id), name_(std::move(name)) {}

  static void add_holds(const Task& task, const RunRecord& passed, size_t chain, std::vector<Extension>& all) {
    const std::vector<EntryRecord>& entries = passed.entries[chain];
    if (std::ranges::count(entries, Fate::kLate, &EntryRecord::fate) > 0) return;
    const Chain moments = chains_of(task.file.scenario.order)[chain];
    std::map<size_t, PointId> releases;
    for (size_t index = 0; index < moments.size(); ++index) {
      if (!moments[index]) continue;
      const PointId point = moments[index]->point;
      const size_t release = moments[index]->stage == Stage::kReturned ? index : entries_before_start(moments, point);
      if (release == 0 || (moments[release - 1] && moments[release - 1]->point == point)) continue;
      // There the program was already shown to be blocked, or to wait.
      if (entries[release - 1].fate == Fate::kSkipped && std::ranges::count(passed.stalls, chain, &Stall::chain) > 0)
        continue;
      // A thread that came late by itself was not held, and the order says nothing of how late it may be.
      const int64_t due_us = entries[release - 1].at_us;
      const auto covers = [due_us](Span hold) { return hold.from_us < due_us && due_us < hold.to_us; };
      if (std::ranges::any_of(passed.points[point].holds, covers)) releases.emplace(release, point);
    }
    const Spelling spelling(task.file.scenario);
    for (const auto& [release, point] : releases) {
      all.push_back({task, passed, Kind::kHold, point,
                     release < moments.size() ? "the hold before " + spelling.entry({chain, release})
                                              : "the hold after " + spelling.entry({chain, release - 1})});
      all.back().entry_ = {chain, release};
    }
  }

  [[nodiscard]] int64_t times() const { return kind_ == Kind::kDelay ? passed_->points[id_].delays.count : 1; }

  [[nodiscard]] const FaultRecord* fault_in(const RunRecord& run) const {
    const FaultRecord& wanted = passed_->faults[id_];
    const auto found = std::ranges::find_if(run.faults, [&wanted](const FaultRecord& one) {
      return one.fired && one.agent == wanted.agent && one.fault == wanted.fault;
    });
    return found == run.faults.end() ? nullptr : &*found;
  }

  /// Where an entry is once the hold has been made longer.
  [[nodiscard]] EntryId moved(EntryId entry) const {
    if (kind_ == Kind::kHold && entry.chain == entry_.chain && entry.index >= entry_.index) ++entry.index;
    return entry;
  }

  [[nodiscard]] Holds holds(Duration more) const {
    Holds holds;
    for (size_t chain = 0; chain < passed_->entries.size(); ++chain) {
      for (EntryId entry{chain, 0}; entry.index < passed_->entries[chain].size(); ++entry.index) {
        const EntryRecord& was = passed_->entries[chain][entry.index];
        if (!patience_for(task_->file.scenario, entry)) continue;
        // What came in its turn must do so again, and what the program waited for is given up on as soon as before.
        const Duration waited(was.wait ? was.at_us - was.wait->from_us : 0);
        const bool stalled = was.wait && std::ranges::count(passed_->stalls, entry, &Stall::entry) > 0;
        holds[moved(entry)] = stalled ? Duration(was.wait->hold_us) : kLongPatience + 2 * waited + more * times();
      }
    }
    return holds;
  }

  const Task* task_;
  const RunRecord* passed_;
  Kind kind_;
  /// A point or, for a delayed ownership, an index into the faults of the run that passed.
  size_t id_;
  std::string name_;
  /// For a hold: the entry that ends it.
  EntryId entry_;
  /// For a delay: its length in the scenario.
  Duration delay_{};
};

/// An order that passed once may go another way by chance, but not several times in a row.
constexpr int kMostTriesToGetThere = 3;

struct LongerRun {
  RunEvidence evidence;
  /// Nothing if it did not get as far as the hold.
  std::optional<Sample> sample;
  /// From the same moment as the sample's times.
  std::optional<Duration> next_step;
};

LongerRun run_longer(const Extension& extension, Duration more, bool observe) {
  // So that a report shows a round figure.
  more = whole_milliseconds(more);
  Task task = extension.apply(more);
  task.observe = observe;
  Progress progress;
  for (int tries = 1;; ++tries) {
    auto [record, signal] = run_once(task, [&] { progress.show(cat("making ", extension.name(), " longer")); });
    if (signal != 0) throw Interrupted{signal};
    extension.copy_proofs(record);
    LongerRun run{evidence_of(task.file, record)};
    if (const std::optional<int64_t> start = extension.start_in(record, more)) {
      const Duration end(record.exit_us - *start);
      run.sample = {.hold = more, .came_after = end, .stayed_away = end > more, .fails = run.evidence.verdict.fails};
      if (const auto step = extension.next_step_in(record, more)) run.next_step = Duration(*step - *start);
    }
    if (run.sample || run.evidence.verdict.result != Result::kMissed || tries == kMostTriesToGetThere) return run;
  }
}

/// If the failure was only the deadline of a true wait: a run that passed, with the proof among its remarks.
std::optional<RunEvidence> excuse(const Extension& extension, const LongerRun& failed, const Scenario& scenario) {
  const bool is_the_bug = failed.evidence.verdict.bug_shows;
  const Sample& failure = *failed.sample;
  // Delays that come again and again make a sleep's end later too, so they cannot show that it is a wait.
  if (is_the_bug && extension.repeats()) return std::nullopt;
  // Any other failure is a time-out that the scenario never asked the program to put up with, however short.
  const Duration patience = is_the_bug ? scenario.patience.value_or(kUsualPatience)
                                       : std::min({kUsualPatience, failure.hold / 4, failure.came_after / 4});
  if (patience <= Duration::zero() || std::min(failure.hold, failure.came_after) <= patience) return std::nullopt;

  Experiment experiment(patience, failure);
  std::vector<LongerRun> runs = {failed};
  while (experiment.finding() == Experiment::Finding::kOpen) {
    runs.push_back(run_longer(extension, experiment.next_hold(), is_the_bug));
    if (!runs.back().sample) return std::nullopt;
    experiment.add(*runs.back().sample);
  }
  if (experiment.finding() != Experiment::Finding::kWaits) return std::nullopt;
  // A test may sleep before its check, and then wait for its worker to end. So its look at the work must follow too.
  LongerRun& longer = runs[experiment.witness()];
  const LongerRun& shorter = runs[experiment.witness() + 1];
  if (longer.next_step && shorter.next_step &&
      *longer.next_step - *shorter.next_step < (longer.sample->came_after - shorter.sample->came_after) / 2)
    return std::nullopt;
  longer.evidence.remarks.push_back(experiment.proof("its end"));
  return std::move(longer.evidence);
}

}  // namespace

std::optional<Summary> try_longer_holds(const Task& after, const RunRecord& passed, const Suite& suite) {
  Summary summary{after.heading};
  summary.scenario.phase = "after, with longer holds";
  Strings deadlines;
  for (const Extension& extension : Extension::all_in(after, passed)) {
    const Duration more = extension.enough();
    LongerRun run = run_longer(extension, more, false);
    const std::string change = cat(extension.name(), " is made longer by ", format_duration(more));
    if (run.sample && run.sample->fails) {
      if (std::optional<RunEvidence> waited = excuse(extension, run, after.file.scenario)) {
        deadlines.push_back(cat("it fails when ", change, ", but ", waited->remarks.back()));
        waited->remarks.pop_back();
        run.evidence = *std::move(waited);
      }
    }
    summary.objection = objection_to_longer_hold(run.evidence.verdict, run.sample.has_value(), change);
    run.evidence.number = summary.runs + 1;
    suite.on_run(summary.scenario, run.evidence);
    summary.add(std::move(run.evidence));
    if (!summary.objection.empty()) break;
  }
  if (!summary.example) return std::nullopt;
  std::ranges::move(deadlines, std::back_inserter(summary.example->remarks));
  return summary;
}

}  // namespace miscue
