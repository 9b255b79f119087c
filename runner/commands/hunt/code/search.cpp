#include "runner/commands/hunt/code/search.h"

#include <algorithm>

#include "runner/commands/hunt/code/libraries.h"
#include "runner/points/code/language.h"
#include "runner/points/code/project.h"

namespace miscue {
namespace {

/// A pool may have a hundred workers, each of which comes to a line a few times.
constexpr int64_t kMostTimes = 400;

/// Each of the two names is only the end of a path.
bool is_in_file(const SourcePlace& place, const std::string& file) {
  return path_ends_in(file, place.file) || path_ends_in(place.file, file);
}

/// The places that need not stop in later runs: those that ran only before anything else could, and those of a library
/// that only one party ran.
std::set<StepKey> idle_places(const Course& course, const Strings& libraries) {
  // The parent may go on for a few lines before its child is seen.
  constexpr size_t kLeadIn = 40;
  const std::vector<const CodeStep*>& turns = course.turns();
  const auto second =
      std::ranges::find_if(turns, [&](const CodeStep* step) { return step->party != turns.front()->party; });
  const size_t start = std::max<size_t>(second - turns.begin(), kLeadIn) - kLeadIn;
  std::set<StepKey> idle;
  for (size_t turn = 0; turn < turns.size(); ++turn) {
    const SourcePlace& place = course.place_of(*turns[turn]);
    const bool is_of_library = std::ranges::any_of(libraries, std::bind_front(is_in_file, std::cref(place)));
    const bool is_idle = is_of_library ? place.is_result || course.parties_at(place.key) < 2 : turn < start;
    if (is_idle) idle.insert(place.key);
    if (!is_idle) idle.erase(place.key);
  }
  return idle;
}

/// With no more than this, a failure is followed up at once.
constexpr size_t kFewSwitches = 12;

/// A thread that has gone round a loop too often runs unsteered from then on, which is as bad as many switches.
size_t tangle_of(const Course& course) {
  const bool has_run_free = std::ranges::count(course.turns(), CodeStep::kMostVisits, &CodeStep::visit) > 0;
  return course.switches() + (has_run_free ? 4 * kFewSwitches : 0);
}

}  // namespace

std::optional<Trial> CodeSearch::watch(const StepRequest& request) {
  trials_.activity = "watching the command's lines";
  // Stopping at every line may make it several times slower. Where it hangs, that is the bug more often than not.
  TrialRequest attempt{trials_.trial_scenario(trials_.usual_time, hunt_.budget / 60), "watching its lines", false,
                       request};
  std::optional<Trial> trial = trials_.run(attempt);
  attempt.scenario.timeout += 4 * trials_.usual_time + hunt_.budget / 20;
  if (!trial || trial->record->timed_out || (trial->failed() && request.libraries.empty()))
    trial = trials_.run(attempt);
  if (trial && !trial->failed()) leads_.note_passing(*trial);
  return trial;
}

void CodeSearch::plan_from(const Trial& watched, StepRequest request) {
  Course course(watched.record);
  request.ignored_places = idle_places(course, request.libraries);
  request.most_times = kMostTimes;
  request.most_in_scripts = 0;
  request.has_native = std::ranges::any_of(
      course.trace().places, [](const SourcePlace& place) { return language_of(place.file) == Language::kNative; });
  // Each step waits for the program to come to rest.
  constexpr Duration kTimeOfStep = std::chrono::microseconds(700);
  const Duration duration = (watched.record->timed_out ? trials_.usual_time : Duration(watched.record->duration_us)) +
                            kTimeOfStep * std::ssize(course.turns());
  planner_.reset();
  seen_.emplace(Observation{std::move(course), std::move(request), duration});
  planner_.emplace(*seen_, hunt_);
}

bool CodeSearch::observe() {
  const StepRequest request{.most_times = kMostTimes / 4, .most_in_scripts = 2};
  const std::optional<Trial> watched = watch(request);
  if (!watched || watched->record->steps.steps.empty()) {
    trouble_ = !watched || watched->failed()
                   ? "The command does not run with miscue's adapters, so no race inside a process was looked for; "
                     "\"miscue trace\" shows why."
                   : "No line of your own source was seen, so no race inside a process was looked for. That needs "
                     "JavaScript, TypeScript, Python, Java or Go in the working folder, or native code built with -g.";
    return false;
  }
  if (!watched->record->warnings.empty()) trouble_ = watched->record->warnings.front();
  plan_from(*watched, request);
  return true;
}

bool CodeSearch::widen() {
  has_widened_ = true;
  StepRequest request{imported_libraries(seen_->course), kMostTimes, 2};
  const std::optional<Trial> watched = request.libraries.empty() ? std::nullopt : watch(request);
  if (!watched || watched->record->timed_out) return false;
  const Course course(watched->record);
  const std::set<StepKey> idle = idle_places(course, request.libraries);
  // Each file that is kept slows every run.
  std::erase_if(request.libraries, [&](const std::string& file) {
    return std::ranges::none_of(course.trace().places, [&](const SourcePlace& place) {
      return is_in_file(place, file) && !idle.contains(place.key) &&
             std::ranges::count(seen_->course.trace().places, place.key, &SourcePlace::key) == 0;
    });
  });
  if (!request.libraries.empty()) plan_from(*watched, request);
  return !request.libraries.empty();
}

Prospect CodeSearch::prospect() const {
  const bool is_good =
      !planner_ || has_had_lead_ || (!has_widened_ && !planner_->has_threads()) || planner_->is_promising();
  return is_good ? Prospect::kGood : Prospect::kPoor;
}

bool CodeSearch::take_turn() {
  constexpr size_t kIdeasForSimpler = 12;
  bool goes_on = try_ideas();
  const Duration to_keep = std::max(hunt_.budget / 2, trials_.left() - hunt_.budget / 12);
  while (tangled_ && goes_on && planner_->ideas() <= tangled_->ideas + kIdeasForSimpler && trials_.left() > to_keep &&
         !leads_.is_done()) {
    leads_.prepare_for_many_runs();
    goes_on = try_ideas();
  }
  if (tangled_) follow(*std::exchange(tangled_, std::nullopt));
  return goes_on;
}

bool CodeSearch::try_ideas() {
  // The user's own lines come first.
  constexpr size_t kIdeasBeforeLibraries = 24;
  if (hunt_.focus.is_exclusive() && !hunt_.focus.has_code()) return false;
  if (!planner_) return observe();
  if (!has_widened_ && !tangled_ && (!planner_->is_promising() || planner_->ideas() >= kIdeasBeforeLibraries) &&
      widen())
    return true;
  std::vector<Planner::Idea> ideas;
  std::vector<TrialRequest> attempts;
  while (ideas.size() < trials_.jobs) {
    std::optional<Planner::Idea> idea = tangled_ ? planner_->next_switch() : planner_->next();
    if (!idea) break;
    attempts.push_back(idea->stalls.empty() ? follow_up().attempt_for(idea->schedule, idea->waits, idea->story)
                                            : follow_up().attempt_for(idea->stalls));
    ideas.push_back(*std::move(idea));
  }
  if (ideas.empty()) return !has_widened_ && !tangled_ && widen();
  trials_.activity = cat(counted(trials_.runs, "run"), "; trying: ", ideas.front().story);
  const auto learn = [&](size_t index, const Trial& trial) {
    if (ideas[index].is_schedule) planner_->note(Course(trial.record));
  };
  for (auto& [index, trial] : trials_.failures_of(attempts, learn)) {
    const size_t switches = tangle_of(Course(trial.record));
    Failure failure{std::move(attempts[index]), std::move(trial), std::move(ideas[index].stalls), switches,
                    planner_->ideas()};
    if (switches <= kFewSwitches) {
      follow(std::move(failure));
    } else if (!tangled_ || switches < tangled_->switches) {
      failure.ideas = tangled_ ? tangled_->ideas : failure.ideas;
      tangled_ = std::move(failure);
    }
  }
  return true;
}

void CodeSearch::follow(Failure failure) {
  std::optional<Lead> lead = leads_.take_up(failure.attempt, std::move(failure.trial));
  if (!lead) return;
  has_had_lead_ = true;
  leads_.prepare_for_many_runs();
  failure.stalls.empty() ? shrink(follow_up(), *lead) : shrink(follow_up(), *lead, std::move(failure.stalls));
}

void CodeSearch::account(Hunt::Result& result) const {
  if (!trouble_.empty()) result.remarks.push_back(trouble_);
  if (!planner_) return;
  planner_->account(result);
  // A line has room for a few.
  constexpr size_t kMostNamed = 4;
  std::set<std::string> all;
  std::set<std::string> lines;
  for (const SourcePlace& place : seen_->course.trace().places) {
    all.insert(place.file);
    lines.insert(cat(place.file, place.line));
  }
  Strings files(all.begin(), all.end());
  files.resize(std::min(files.size(), kMostNamed));
  result.remarks.push_back(
      cat("It watched ", counted(lines.size(), "line"), " of ", join(files, ", "),
          all.size() > files.size() ? cat(" and ", counted(all.size() - files.size(), "more file")) : "",
          ". It does not switch threads in the middle of a line."));
}

}  // namespace miscue
