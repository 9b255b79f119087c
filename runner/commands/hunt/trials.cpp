#include "runner/commands/hunt/trials.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/suite.h"
#include "runner/log/log.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Beyond this, the runs of a command that needs much memory could exhaust it.
constexpr int kMostJobs = 8;

Duration processor_time_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         Duration(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

int processors() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace

TrialRunner::TrialRunner(Scenario base, std::string folder, Clock::time_point deadline)
    : base_(std::move(base)), folder_(std::move(folder)), deadline_(deadline) {}

Scenario TrialRunner::trial_scenario(Duration usual, Duration holds) const {
  Scenario scenario = base_;
  scenario.name = "";
  // The user gets to read this.
  scenario.timeout = whole_milliseconds(3 * usual + 1s + holds);
  scenario.bug = Bug{Checks{.timed_out = true}};
  return scenario;
}

void TrialRunner::fill_processors() {
  fills_processors_ = true;
  jobs = std::min(processors(), kMostJobs);
}

// Runs that mostly wait leave room for more of them.
void TrialRunner::adjust_jobs(size_t at_once, Duration elapsed, Duration processor_time) {
  const int64_t room = processors() * elapsed * static_cast<int64_t>(at_once) / std::max<Duration>(processor_time, 1ms);
  // A schedule needs its threads to get a processor soon, so a quarter is left free.
  jobs = std::clamp<int64_t>(room * 3 / 4, std::min<int64_t>(processors(), kMostJobs), kMostJobs);
}

// The last run gets the time that it usually takes, and no more.
Request TrialRunner::request_for(const TrialRequest& attempt) const {
  Request request{.file = {.path = "the command", .scenario = attempt.scenario},
                  .base = folder_,
                  .observe = attempt.lists_calls,
                  .steps = attempt.steps};
  // Failures are compared by their exit status too, which a test runner may take a while to come to.
  request.runs_to_end = !attempt.scenario.bug || attempt.scenario.bug->shows.timed_out != true;
  Duration& timeout = request.file.scenario.timeout;
  timeout = std::min(timeout + slack, std::max(left(), Duration()) + usual_time + 1s);
  return request;
}

void TrialRunner::run(std::span<const TrialRequest> attempts, const std::function<bool(size_t, Trial)>& take) {
  size_t next = 0;
  bool goes_on = true;
  bool was_cut_short = false;
  const Duration left_before = left();
  const Duration processor_time_before = processor_time_of_children();
  const auto take_record = [&](size_t index, RunRecord record) {
    const TrialRequest& attempt = attempts[index];
    was_cut_short = was_cut_short || (record.timed_out && !record.ended_early && left() < 0s && !attempt.story.empty());
    if (record.interrupted || !goes_on || was_cut_short) return;
    // A change may keep a service from getting ready, which says nothing of the command.
    if (!record.error.empty() && attempt.story.empty()) throw std::runtime_error(record.error);
    ++runs;
    progress.show(activity);
    log::debug(cat(record.exit != 0 ? "failed: " : "passed: ", attempt.story.empty() ? "as it is" : attempt.story,
                   record.error.empty() ? "" : ": ", record.error));
    if (!record.error.empty()) return;
    Trial trial{{.path = "the command", .scenario = attempt.scenario}, std::make_shared<RunRecord>(std::move(record))};
    trial.verdict = judge(attempt.scenario, *trial.record);
    goes_on = take(index, std::move(trial));
  };
  const Batch batch{
      .next = [&]() -> std::optional<std::pair<size_t, Request>> {
        if (!goes_on || next == attempts.size() || (left() <= 0s && runs > 0)) return std::nullopt;
        ++next;
        return std::pair(next - 1, request_for(attempts[next - 1]));
      },
      .take = take_record,
      .tick = [this] { progress.show(activity); },
      .jobs = jobs,
  };
  if (const int signal = batch.run()) throw Interrupted{signal};
  if (fills_processors_ && next > 0)
    adjust_jobs(std::min(jobs, next), left_before - left(), processor_time_of_children() - processor_time_before);
  if (goes_on && (next < attempts.size() || was_cut_short)) throw OutOfTime();
}

std::optional<Trial> TrialRunner::run(const TrialRequest& attempt) {
  std::optional<Trial> result;
  run({&attempt, 1}, [&result](size_t, Trial trial) {
    result = std::move(trial);
    return true;
  });
  return result;
}

std::vector<std::pair<size_t, Trial>> TrialRunner::failures_of(
    std::span<const TrialRequest> attempts, const std::function<void(size_t, const Trial&)>& on_pass) {
  std::vector<std::pair<size_t, Trial>> failures;
  run(attempts, [&](size_t index, Trial trial) {
    if (!trial.failed()) on_pass(index, trial);
    if (trial.failed()) failures.emplace_back(index, std::move(trial));
    return true;
  });
  std::ranges::sort(failures, {}, &std::pair<size_t, Trial>::first);
  return failures;
}

const Trial& TrialRunner::traced_run(size_t number) {
  while (traced_.size() <= number) traced_.push_back(*run({trial_scenario(3 * usual_time, 2s), "", true}));
  return traced_[number];
}

Summary TrialRunner::run_with_experiment(const Scenario& scenario) {
  if (left() <= 0s) throw OutOfTime();
  progress.clear();
  const std::optional<Summary> summary =
      summary_by({{{.path = "the command", .scenario = scenario}, folder_}}, deadline_);
  if (!summary) throw OutOfTime();
  return *summary;
}

}  // namespace miscue
