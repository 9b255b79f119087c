#include "runner/gate/longer_holds.h"

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/errand.h"
#include "runner/batch/progress.h"
#include "runner/experiment/experiment.h"
#include "runner/gate/objections.h"
#include "runner/gate/stretch.h"

namespace miscue {
namespace {

/// An order that passed once may go another way by chance, but not several times in a row.
constexpr int kMostTriesToGetThere = 3;

struct LongerRun {
  RunEvidence evidence;
  /// Nothing if it did not get as far as the hold.
  std::optional<Sample> sample;
  /// From the same moment as the sample's times.
  std::optional<Duration> next_step;
};

LongerRun run_longer(const Stretch& stretch, Duration more, bool observe) {
  // That is all that a scenario can say.
  more = std::chrono::ceil<std::chrono::milliseconds>(more);
  Task task = stretch.apply(more);
  task.request.observe = observe;
  Progress progress;
  for (int tries = 1;; ++tries) {
    auto [record, signal] = run_once(task.request, [&] { progress.show(cat("making ", stretch.name(), " longer")); });
    if (signal != 0) throw Interrupted{signal};
    stretch.copy_proofs(record);
    LongerRun run{evidence_of(task.file, record)};
    if (const std::optional<int64_t> start = stretch.start_in(record, more)) {
      const Duration end(record.exit_us - *start);
      run.sample = {.hold = more, .came_after = end, .stayed_away = end > more, .fails = run.evidence.verdict.fails};
      if (const auto step = stretch.next_step_in(record, more)) run.next_step = Duration(*step - *start);
    }
    if (run.sample || run.evidence.verdict.result != Result::kMissed || tries == kMostTriesToGetThere) return run;
  }
}

/// If the failure was only the deadline of a true wait: a run that passed, with the proof among its remarks.
std::optional<RunEvidence> excuse(const Stretch& stretch, const LongerRun& failed, const Scenario& scenario) {
  const bool is_the_bug = failed.evidence.verdict.bug_shows;
  const Sample& failure = *failed.sample;
  // Delays that come again and again make a sleep's end later too, so they cannot show that it is a wait.
  if (is_the_bug && stretch.repeats()) return std::nullopt;
  // Any other failure is a time-out that the scenario never asked the program to put up with, however short.
  const Duration patience = is_the_bug ? scenario.patience.value_or(kUsualPatience)
                                       : std::min({kUsualPatience, failure.hold / 4, failure.came_after / 4});
  if (patience <= Duration::zero() || std::min(failure.hold, failure.came_after) <= patience) return std::nullopt;

  Experiment experiment(patience, failure);
  std::vector<LongerRun> runs = {failed};
  while (experiment.finding() == Experiment::Finding::kOpen) {
    runs.push_back(run_longer(stretch, experiment.next_hold(), is_the_bug));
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
  summary.scenario.stage = "after, with longer holds";
  Strings deadlines;
  for (const Stretch& stretch : Stretch::all_in(after, passed)) {
    const Duration more = stretch.enough();
    LongerRun run = run_longer(stretch, more, false);
    const std::string change = cat(stretch.name(), " is made longer by ", format_duration(more));
    if (run.sample && run.sample->fails) {
      if (std::optional<RunEvidence> waited = excuse(stretch, run, after.file.scenario)) {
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
