#include "runner/commands/hunt/leads.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/commands/hunt/overlap.h"

namespace miscue {

using namespace std::chrono_literals;

Leads::Leads(const Hunt& hunt, TrialRunner& trials, Hunt::Result& result)
    : hunt_(hunt), trials_(trials), result_(result) {}

void Leads::note_passing(const Trial& trial) {
  for (const Output& output : trial.record->outputs) usual_output_ += output.tail;
}

void Leads::prepare_for_many_runs() {
  // For fewer runs than this, finding out would take more time than it saves.
  constexpr int kFewestRuns = 12;
  if (std::exchange(is_prepared_, true) || hunt_.jobs || trials_.left() < kFewestRuns * trials_.usual_time) return;
  if (may_overlap(trials_)) trials_.fill_processors();
}

size_t Leads::count(Finding::Kind kind, const Trial& like) const {
  return std::ranges::count_if(
      result_.findings, [&](const Finding& known) { return known.kind == kind && known.symptom.is_in(*like.record); });
}

std::optional<Lead> Leads::take_up(const TrialRequest& attempt, Trial trial) {
  // Every hold that outlasts one time-out fails in the same way, and so may a race that is still to be found.
  constexpr size_t kMostTimeOuts = 6;
  const auto is_known = [&] {
    return count(Finding::Kind::kRace, trial) > 0 || count(Finding::Kind::kTimeOut, trial) >= kMostTimeOuts;
  };
  if (is_done() || is_known()) return std::nullopt;
  const Duration spent = std::chrono::duration_cast<Duration>(Clock::now() - start_);
  const size_t runs = trials_.runs;
  is_doubtful_ = false;
  if (trial.may_be_slow() && count(Finding::Kind::kUnconfirmed, trial) == 0) {
    // It may be waiting out a deadline of its own, after which it says what went wrong. Five seconds are usual for
    // that.
    trials_.activity = "waiting to see whether a run ends";
    trials_.slack = std::min<Duration>(std::max<Duration>(6s, attempt.scenario.timeout), trials_.left() / 8);
    const std::optional<Trial> patient = trials_.run(attempt);
    const bool has_ended = patient && !patient->may_be_slow();
    trials_.slack = has_ended ? Duration(patient->record->duration_us) : Duration();
    // An order that was not repeated says nothing of the run before.
    if (has_ended && patient->record->duration_us > Duration(attempt.scenario.timeout).count()) trial = *patient;
    if (has_ended && !patient->failed() && !attempt.steps) trial = *patient;
    is_doubtful_ = has_ended && trial.may_be_slow();
    if (trial.may_be_slow() || !trial.failed() || is_known()) trials_.slack = {};
    if (!trial.failed() || is_known()) return std::nullopt;
  }
  Lead lead{Symptom(*trial.record, usual_output_, hunt_.secrets), std::move(trial)};
  const bool is_wanted = hunt_.focus.output().empty() || lead.symptom.is_like(hunt_.focus.output());
  if (!is_wanted) {
    result_.other_failures.insert(lead.symptom.checks());
    trials_.slack = {};
    return std::nullopt;
  }
  if (!result_.first_failure) result_.first_failure = {spent, runs};
  return lead;
}

Finding Leads::finding_of(const Lead& lead, const std::string& story, Scenario scenario) const {
  scenario.name = story;
  scenario.bug = lead.symptom.shows() ? std::optional(Bug{*lead.symptom.shows()}) : std::nullopt;
  const Duration needed = whole_milliseconds(lead.trial.file.scenario.timeout + trials_.slack);
  // A fixed program may use up the patience of each list, and that must not be taken for the hang.
  scenario.timeout = lead.symptom.is_hang() ? needed + kUsualPatience * std::ssize(scenario.order)
                                            : std::max(needed, trials_.base().timeout);
  return {Finding::Kind::kUnconfirmed, story, lead.symptom, std::move(scenario), lead.trial};
}

void Leads::draft(const Lead& lead, const std::string& story, Scenario scenario) {
  draft_ = finding_of(lead, story, std::move(scenario));
  // What an earlier lead has shown is worth more than a guess.
  if (hunt_.on_draft && !is_doubtful_ && std::ranges::all_of(result_.findings, &Finding::is_race))
    hunt_.on_draft(*draft_);
}

Duration Leads::time_for(Duration each, size_t runs) const {
  return each * static_cast<int64_t>((runs + trials_.jobs - 1) / trials_.jobs);
}

bool Leads::has_time_for(const Lead& lead, size_t runs) const {
  return trials_.left() >
         lead.duration * static_cast<int64_t>(runs) + time_for(lead.duration, Finding::kFewestConfirmations + 1);
}

bool Leads::repeats(Finding& finding, Lead& lead, size_t times) {
  const TrialRequest attempt{finding.scenario, finding.story};
  size_t confirmed = finding.confirmations;
  bool holds_up = true;
  try {
    trials_.activity = "confirming a race";
    trials_.run(std::vector(times - confirmed, attempt), [&](size_t, Trial trial) {
      finding.is_proved_hang = finding.is_proved_hang && trial.record->timed_out && trial.record->ended_early;
      holds_up = trial.is_forced() && lead.is_in(trial) && lead.symptom.narrow(*trial.record);
      if (!holds_up) return false;
      trials_.activity = cat("confirming a race: ", finding.confirmations = ++confirmed, " of ", times);
      finding.example = std::move(trial);
      return true;
    });
  } catch (const OutOfTime&) {
    if (confirmed < std::min(times, Finding::kFewestConfirmations)) throw;
    return true;
  }
  return holds_up && confirmed == times;
}

// A file that sets `patience` refuses every fix with a shorter deadline. So it gets one only if the failure needs a
// hold that a run would not come to by itself. If the program waits for the whole of that hold, it has only timed out.
void Leads::settle_patience(Finding& finding) {
  Duration longest{};
  for (const std::vector<EntryRecord>& list : finding.example.record->entries) {
    for (const EntryRecord& entry : list) {
      if (entry.wait) longest = std::max(longest, Duration(entry.at_us - entry.wait->from_us));
    }
  }
  Scenario plain = finding.scenario;
  plain.patience = trials_.base().patience;
  if (longest > kUsualPatience) {
    trials_.activity = "telling a race from a time-out";
    const Summary runs = trials_.run_with_experiment(plain);
    if (runs.result() == Result::kPass) finding.kind = Finding::Kind::kTimeOut;
    if (runs.count(OrderOutcome::kForced) == 0 || runs.result() != Result::kFail)
      plain.patience = whole_milliseconds(longest * 3 / 2);
  }
  finding.scenario = std::move(plain);
}

// A failure may have left something broken, after which every run fails, whatever its order.
void Leads::require_pass_alone() {
  // The command may also fail by itself now and then.
  constexpr int kMostTries = 5;
  const TrialRequest alone{trials_.trial_scenario(trials_.usual_time)};
  for (int tries = 0; tries < kMostTries; ++tries) {
    if (trials_.left() <= 0s || !trials_.run(alone)->failed()) return;
  }
  throw std::runtime_error("the command now fails with no help; a run that failed may have left files behind");
}

bool Leads::confirm(Lead& lead, const std::string& story, Scenario scenario, Duration patience) {
  if (!draft_) draft(lead, story, scenario);
  if (!scenario.order.empty()) scenario.patience = std::max(patience, scenario.patience.value_or(Duration()));
  Finding finding = finding_of(lead, story, std::move(scenario));
  if (hunt_.confirmations > Finding::kFewestConfirmations) prepare_for_many_runs();
  if (!repeats(finding, lead, 1)) return false;
  draft(lead, story, finding.scenario);
  finding.kind = Finding::Kind::kRace;
  // The user should not wait long for what is nearly certain.
  const Duration each(finding.example.record->duration_us);
  size_t times = hunt_.confirmations;
  while (times > Finding::kFewestConfirmations && time_for(each, times) > std::min(trials_.left(), hunt_.budget / 3))
    --times;
  Finding settled = finding;
  settle_patience(settled);
  if (settled.is_race() && !repeats(finding, lead, times)) return false;
  if (settled.is_race()) require_pass_alone();
  // A hang that ends its run at once needs no short time-out, which a fixed program might miss on a slower machine.
  if (finding.is_proved_hang)
    settled.scenario.timeout = std::max(settled.scenario.timeout, std::min(trials_.base().timeout, kNearestHorizon));
  // What is left of the symptom is what every one of those runs showed.
  settled.scenario.bug = finding_of(lead, story, {}).scenario.bug;
  draft_ = {settled.kind, story, lead.symptom, settled.scenario, finding.example, finding.confirmations};
  close(settled.kind);
  return true;
}

void Leads::close(Finding::Kind kind) {
  trials_.slack = {};
  if (!draft_) return;
  Finding finding = *std::exchange(draft_, std::nullopt);
  finding.kind = kind;
  if (is_doubtful_ && !finding.is_race()) return;
  if (finding.is_race()) {
    std::erase_if(result_.findings, [&](const Finding& known) {
      return !known.is_race() && known.symptom.is_in(*finding.example.record);
    });
    trials_.progress.clear();
    hunt_.on_race(finding);
  }
  if (hunt_.is_enough && kind != Finding::Kind::kTimeOut) has_enough_ = hunt_.is_enough(finding);
  result_.findings.push_back(std::move(finding));
}

bool Leads::is_done() const {
  return has_enough_ || (!hunt_.keeps_going && std::ranges::any_of(result_.findings, &Finding::is_race));
}

}  // namespace miscue
