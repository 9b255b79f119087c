#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/progress.h"
#include "runner/commands/gate/extension.h"
#include "runner/commands/gate/further_checks.h"
#include "runner/verdict/experiment.h"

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

LongerRun run_longer(const Extension& extension, Duration more, bool observe) {
  // So that a report shows a round figure.
  more = std::chrono::ceil<std::chrono::milliseconds>(more);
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
