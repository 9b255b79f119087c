#include "fixture/base/json.h"
#include "runner/report/formats.h"
#include "runner/report/terminal.h"
#include "runner/report/wording.h"

namespace miscue {
namespace {

Json scenario_json(const Summary& summary) {
  Json order = Json::object();
  for (const OrderOutcome outcome : {OrderOutcome::kForced, OrderOutcome::kPrevented, OrderOutcome::kMissed}) {
    order[outcome_name(outcome)] = summary.count(outcome);
  }
  Json grounds = Json::object();
  for (const Ground ground : {Ground::kBlocked, Ground::kPatience, Ground::kRemoved}) {
    if (summary.count(ground) > 0) grounds[ground_name(ground)] = summary.count(ground);
  }
  Json json = {
      {"file", summary.scenario.file},
      {"name", summary.scenario.name},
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
      {"report", terminal_report(summary)},
  };
  if (!rate_sentence(summary).empty()) {
    const Rate rate(summary.count(Result::kFail), summary.runs);
    json["rate"] = {{"value", rate.value}, {"low", rate.low}, {"high", rate.high}};
    if (summary.example->unforced || !summary.scenario.forces_anything) json["rate"]["clean_runs"] = rate.clean_runs;
  }
  if (!summary.scenario.phase.empty()) json["stage"] = summary.scenario.phase;
  if (!summary.objection.empty()) json["objection"] = summary.objection;
  if (summary.result() == Result::kError) json["error"] = summary.example ? summary.example->error : summary.error;
  return json;
}

}  // namespace

std::string json_report(const std::vector<Summary>& summaries, const Strings& gaps) {
  Json document = {{"miscue", 1}};
  if (is_gate(summaries)) {
    Strings reasons;
    for (const Summary& summary : summaries) {
      if (!summary.objection.empty()) reasons.push_back(summary.objection);
    }
    document["verdict"] = !reasons.empty() ? "refused" : gaps.empty() ? "accepted" : "unfinished";
    document["reasons"] = reasons;
  }
  Json& scenarios = document["scenarios"] = Json::array();
  for (const Summary& summary : summaries) scenarios.push_back(scenario_json(summary));
  if (!gaps.empty()) document["gaps"] = gaps;
  // The same JSON, in which no CI service sees a command.
  return replace_all(dump(document), "##", R"(#\u0023)") + "\n";
}

}  // namespace miscue
