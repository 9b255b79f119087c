#include <algorithm>

#include "fixture/base/units.h"
#include "runner/commands/hunt/hunt.h"
#include "runner/model/phrases.h"
#include "runner/report/terminal.h"

namespace miscue {
namespace {

/// Each kind once for each way of failing.
std::vector<const Finding*> side_findings(const Hunt::Result& result, Finding::Kind kind) {
  std::vector<const Finding*> found;
  for (const Finding& finding : result.findings) {
    const auto is_same = [&](const Finding* other) { return other->symptom.checks() == finding.symptom.checks(); };
    if (finding.kind == kind && std::ranges::none_of(found, is_same)) found.push_back(&finding);
  }
  return found;
}

std::string coverage(const Hunt::Result& result) {
  std::vector<Strings> rows;
  for (const Hunt::Coverage& part : result.coverage) {
    if (part.all > 0) rows.push_back({part.kind, cat(part.tried, " of ", part.all, " tried"), part.words});
  }
  return cat("No race was ", result.findings.empty() ? "found" : "confirmed", " in ", counted(result.runs, "run"),
             " and ", format_duration(result.duration), "; ",
             result.is_exhausted ? "there was nothing more to try" : "the budget ran out", ".\n", table(rows, "  "),
             indented(join(result.remarks, "\n") + "\n", "  "));
}

}  // namespace

std::string report_of(const Trial& trial, const std::string& name) {
  ScenarioFile file = trial.file;
  // A run that only searches asks for a hang as its bug, so that one ends it at once.
  if (file.scenario.name.empty() && (!trial.record->timed_out || file.scenario.points.empty()))
    file.scenario.bug.reset();
  Summary summary = summary_of(file, *trial.record);
  summary.scenario.name = name;
  return terminal_report(summary);
}

std::string closing_words(const Hunt::Result& result, bool found) {
  if (result.fails_alone) {
    return cat(report_of(*result.fails_alone, "the command"), "The command fails with no help, in ",
               result.failed_alone, " of ", counted(result.alone, "run"),
               ". hunt needs one that passes at least sometimes",
               result.fails_alone->may_be_slow() ? ", and a --budget with time for many runs" : "", ".\n");
  }
  std::string text;
  for (const Finding* finding : side_findings(result, Finding::Kind::kTimeOut)) {
    text += cat(report_of(finding->example, finding->story),
                "Time-out, not a race: the command waits, and gives up at its deadline, if ", finding->story, ".\n");
  }
  for (const Finding* finding : side_findings(result, Finding::Kind::kUnconfirmed)) {
    text += cat(report_of(finding->example, finding->story), "Not confirmed: it failed when ", finding->story,
                ", but no order was shown to make it fail every time.\n");
  }
  for (const std::string& checks : result.other_failures)
    text += cat("It also failed in a way that is not like the one given: ", checks, "\n");
  if (result.failed_alone > 0)
    text += cat("The command also fails with no help, in ", result.failed_alone, " of ", result.alone, " runs.\n");
  return defused(found ? text : text + coverage(result));
}

std::string hunt_json(const Hunt::Result& result, const Json& races, const std::string& draft) {
  Json json = {{"miscue", 1}, {"races", races}, {"fails_alone", result.fails_alone.has_value()}};
  for (const auto& [key, kind] :
       {std::pair("time_outs", Finding::Kind::kTimeOut), std::pair("unconfirmed", Finding::Kind::kUnconfirmed)}) {
    json[key] = Json::array();
    for (const Finding* finding : side_findings(result, kind)) json[key].push_back(finding->story);
  }
  for (const Hunt::Coverage& part : result.coverage)
    json["tried"][replace_all(part.kind, " ", "_")] = {part.tried, part.all};
  json.update({{"operations", result.ops},
               {"runs", result.runs},
               {"exhausted", result.is_exhausted},
               {"first_failure_ms", result.first_failure ? Json(result.first_failure->first.count() / 1000) : Json()},
               {"first_failure_run", result.first_failure ? Json(result.first_failure->second) : Json()},
               {"draft", draft.empty() ? Json() : Json(draft)},
               {"duration_ms", result.duration.count() / 1000}});
  return dump(json) + "\n";
}

}  // namespace miscue
