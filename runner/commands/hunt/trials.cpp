#include "runner/commands/hunt/trials.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/suite.h"
#include "runner/commands/gate/subprocess.h"
#include "runner/log/log.h"
#include "runner/scenario/yaml_writer.h"

namespace miscue {
namespace {

/// What is plain text in a block may need quotes in brackets.
Node quoted_for_flow(Node node) {
  node.quoted = node.quoted || node.text.find_first_of(",[]{}#:?\n") != std::string::npos;
  for (Node& item : node.items) item = quoted_for_flow(std::move(item));
  return node;
}

}  // namespace

TrialRunner::TrialRunner(Node base, std::string folder, size_t jobs)
    : base_(std::move(base)), folder_(std::move(folder)), jobs_(jobs) {
  Problems problems;
  for (const Point& point : parse_scenario(base_, problems).points) taken_names_.push_back(point.name);
  base_.take("miscue");
  base_.take("bug");
}

std::string TrialRunner::write(const Plan& plan, const Setting& setting) const {
  const Score score(plan, taken_names_);
  Node base = base_;
  Strings points;
  const Node own_points = base.take("points").value_or(Node());
  for (size_t i = 0; i < own_points.keys.size(); ++i)
    points.push_back(cat(quote(own_points.keys[i].text), ": ", flow(quoted_for_flow(own_points.items[i]))));
  points.insert(points.end(), score.points().begin(), score.points().end());
  Strings lists;
  if (const std::optional<Node> order = base.take("order"); order && !order->items.empty()) {
    const bool has_lists = order->items.front().kind == Node::Kind::kList;
    for (const Node& list : has_lists ? order->items : std::vector{*order})
      lists.push_back(flow(quoted_for_flow(list)));
  }
  lists.insert(lists.end(), score.lists().begin(), score.lists().end());

  Node top = Node::map("miscue", Node::scalar("1"));
  base.take("name");
  if (!setting.name.empty()) top.add("name", Node::string(setting.name));
  for (const auto& [key, duration] : {std::pair("timeout", setting.timeout), std::pair("patience", setting.patience)}) {
    if (duration == Duration::zero()) continue;
    base.take(key);
    base.add(key, Node::scalar(in_milliseconds(duration)));
  }
  std::string text = write_yaml(top) + write_yaml(base);
  if (!points.empty()) text += cat("points:\n  ", join(points, "\n  "), "\n");
  if (!lists.empty()) text += cat("order:", lists.size() > 1 ? "\n  - " : " ", join(lists, "\n  - "), "\n");
  if (!setting.shows.empty()) text += cat("bug:\n  shows: ", setting.shows, "\n");
  return text;
}

void TrialRunner::run(const std::vector<std::pair<Plan, Setting>>& plans, bool observe,
                      const std::function<bool(size_t, Trial)>& take) {
  std::vector<ScenarioFile> files(plans.size());
  size_t next = 0;
  bool goes_on = true;
  const Batch batch{
      .next = [&]() -> std::optional<std::pair<size_t, Request>> {
        for (; goes_on && next < plans.size(); ++next) {
          files[next] = load_scenario("the command", write(plans[next].first, plans[next].second));
          if (!files[next].errors.empty() && plans[next].first.empty()) throw std::runtime_error(files[next].errors);
          if (!files[next].errors.empty()) continue;
          Request request{.scenario = *files[next].tree, .file = "the command", .base = folder_, .observe = observe};
          return std::pair(next++, std::move(request));
        }
        return std::nullopt;
      },
      .take =
          [&](size_t index, RunRecord record) {
            if (record.interrupted || !goes_on) return;
            const Plan& plan = plans[index].first;
            // A twist may keep a service from getting ready, which says nothing of the command.
            if (!record.error.empty() && plan.empty()) throw std::runtime_error(record.error);
            ++runs;
            progress.show(activity);
            log::debug(cat(record.exit != 0 ? "failed: " : "passed: ", plan.empty() ? "as it is" : tell_story(plan)));
            if (!record.error.empty()) return;
            Trial trial{std::move(files[index]), std::make_shared<RunRecord>(std::move(record))};
            trial.verdict = judge(trial.file.scenario, *trial.record);
            const Score score(plan, taken_names_);
            const std::vector<Point>& points = trial.file.scenario.points;
            for (const Perturbation& perturbation : plan) {
              trial.held.push_back(
                  trial.record->points[std::ranges::find(points, score.name_of(perturbation.held), &Point::name) -
                                       points.begin()]);
            }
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
  const ScenarioFile file = load_scenario("the command", write(plan, setting));
  const Summary summary = summary_of_one({file, heading_of(file, false), {*file.tree, "the command", folder_}});
  return summary.count(OrderOutcome::kForced) > 0 && summary.result() == Result::kFail;
}

}  // namespace miscue
