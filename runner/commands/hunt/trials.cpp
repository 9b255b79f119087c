#include "runner/commands/hunt/trials.h"

#include "runner/batch/batch.h"
#include "runner/batch/suite.h"
#include "runner/log/log.h"

namespace miscue {

TrialRunner::TrialRunner(Scenario base, std::string folder, size_t jobs)
    : base_(std::move(base)), folder_(std::move(folder)), jobs_(jobs) {}

Scenario TrialRunner::base_with(const Setting& setting) const {
  // The user gets to read these.
  const auto rounded = [](Duration time) { return std::chrono::ceil<std::chrono::milliseconds>(time); };
  Scenario scenario = base_;
  scenario.name = setting.name;
  if (setting.timeout != Duration::zero()) scenario.timeout = rounded(setting.timeout);
  if (setting.patience != Duration::zero()) scenario.patience = rounded(setting.patience);
  scenario.bug = setting.shows ? std::optional(Bug{*setting.shows}) : std::nullopt;
  return scenario;
}

Scenario TrialRunner::scenario_for(const Plan& plan, const Setting& setting) const {
  Scenario scenario = base_with(setting);
  add_plan(plan, scenario);
  return scenario;
}

void TrialRunner::run(const std::vector<std::pair<Plan, Setting>>& plans, bool observe,
                      const std::function<bool(size_t, Trial)>& take) {
  std::vector<ScenarioFile> files(plans.size());
  std::vector<std::optional<std::vector<PointId>>> held(plans.size());
  size_t next = 0;
  bool goes_on = true;
  const Batch batch{
      .next = [&]() -> std::optional<std::pair<size_t, Request>> {
        while (goes_on && next < plans.size()) {
          const size_t index = next++;
          files[index] = {.path = "the command", .scenario = base_with(plans[index].second)};
          held[index] = add_plan(plans[index].first, files[index].scenario);
          if (held[index]) return std::pair(index, Request{.file = files[index], .base = folder_, .observe = observe});
        }
        return std::nullopt;
      },
      .take =
          [&](size_t index, RunRecord record) {
            if (record.interrupted || !goes_on) return;
            const Plan& plan = plans[index].first;
            // A perturbation may keep a service from getting ready, which says nothing of the command.
            if (!record.error.empty() && plan.empty()) throw std::runtime_error(record.error);
            ++runs;
            progress.show(activity);
            log::debug(cat(record.exit != 0 ? "failed: " : "passed: ", plan.empty() ? "as it is" : tell_story(plan)));
            if (!record.error.empty()) return;
            Trial trial{std::move(files[index]), std::make_shared<RunRecord>(std::move(record))};
            trial.verdict = judge(trial.file.scenario, *trial.record);
            for (const PointId point : *held[index]) trial.held.push_back(trial.record->points[point]);
            goes_on = take(index, std::move(trial));
          },
      .tick = [this] { progress.show(activity); },
      .jobs = jobs_,
  };
  if (const int signal = batch.run()) throw Interrupted{signal};
}

std::optional<Trial> TrialRunner::run(const Plan& plan, const Setting& setting, bool observe) {
  std::optional<Trial> result;
  run({{plan, setting}}, observe, [&result](size_t, Trial trial) {
    result = std::move(trial);
    return true;
  });
  return result;
}

bool TrialRunner::is_forced_to_fail(const Plan& plan, const Setting& setting) {
  const Summary summary = summary_of_one({{{.path = "the command", .scenario = scenario_for(plan, setting)}, folder_}});
  return summary.count(OrderOutcome::kForced) > 0 && summary.result() == Result::kFail;
}

}  // namespace miscue
