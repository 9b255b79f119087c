#include "runner/report/json_report.h"

#include "fixture/base/json.h"
#include "runner/report/terminal.h"

namespace miscue {
namespace {

Json scenario_json(const Summary& summary) {
  Json order = Json::object();
  for (const OrderOutcome outcome : {OrderOutcome::kForced, OrderOutcome::kPrevented, OrderOutcome::kMissed}) {
    order[outcome_name(outcome)] = summary.count(outcome);
  }
  Json grounds = Json::object();
  for (const auto& [ground, count] : summary.grounds) grounds[ground_name(ground)] = count;
  Json json = {
      {"file", summary.file->path},
      {"name", summary.file->scenario.name},
      {"verdict", result_name(summary.result())},
      {"runs", summary.runs},
      {"passed", summary.count(Result::kPass)},
      {"failed", summary.count(Result::kFail)},
      {"missed", summary.count(Result::kMissed)},
      {"order", order},
      {"grounds", grounds},
      {"bug_shown", summary.bugs_shown},
      {"leaked", summary.runs_with_leaks},
      {"leaks", summary.leaks},
      {"duration_ms", summary.duration_us / 1000},
      {"report", terminal_report(summary, false)},
  };
  if (summary.result() == Result::kError)
    json["error"] = summary.example ? summary.example->record.error : summary.file->errors;
  return json;
}

}  // namespace

std::string json_report(const std::vector<Summary>& summaries) {
  Json scenarios = Json::array();
  for (const Summary& summary : summaries) scenarios.push_back(scenario_json(summary));
  return dump({{"miscue", 1}, {"scenarios", scenarios}}) + "\n";
}

}  // namespace miscue
