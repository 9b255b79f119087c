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

constexpr std::array kCandidateNames = {"pairs",           "late pairs",  "long holds",
                                        "holds on return", "cut streams", "faults"};

std::string coverage(const Hunt::Result& result) {
  std::vector<Strings> rows;
  const auto add = [&rows](const char* what, CandidateQueue::Count count) {
    if (count.all > 0) rows.push_back({what, cat(count.tried, " of ", count.all, " tried")});
  };
  for (size_t kind = 0; kind < kCandidateNames.size(); ++kind) add(kCandidateNames[kind], result.counts[kind]);
  add("combinations", result.second_round);
  return cat(
      "No race was found in ", counted(result.runs, "run"), " and ", format_duration(result.duration), "; ",
      result.is_exhausted ? "there was nothing more to try" : "the budget ran out", ". One run has ",
      counted(result.ops, "operation"),
      result.ops_dropped > 0 ? cat(", and ", result.ops_dropped, " more that were not looked at") : "", ".\n",
      table(rows, "  "), "  The command prevented ", counted(result.prevented, "order"), ", and ", result.unmatched,
      " did not match again.\n  Not covered: races within a process that pass no system call and no named point.\n");
}

}  // namespace

std::string report_of(const Trial& trial, const std::string& name) {
  Summary summary = summary_of(trial.file, *trial.record);
  summary.scenario.name = name;
  return terminal_report(summary);
}

std::string closing_words(const Hunt::Result& result, bool found) {
  if (result.fails_alone) {
    return cat(report_of(*result.fails_alone, "the command"), "The command fails with no help, in ",
               result.failed_alone, " of ", counted(result.alone, "run"),
               ". hunt needs one that passes at least sometimes.\n");
  }
  std::string text;
  for (const Finding* finding : side_findings(result, Finding::Kind::kTimeOut)) {
    text += cat("Time-out, not a race: the command gives up waiting if ", tell_story(finding->plan), " ",
                finding->symptom.checks(), "\n");
  }
  for (const Finding* finding : side_findings(result, Finding::Kind::kUnconfirmed)) {
    text += cat("Not confirmed: it failed, but not every time, when ", tell_story(finding->plan), " ",
                finding->symptom.checks(), "\n");
  }
  if (result.failed_alone > 0)
    text += cat("The command also fails with no help, in ", result.failed_alone, " of ", result.alone, " runs.\n");
  return defused(found ? text : text + coverage(result));
}

std::string hunt_json(const Hunt::Result& result, const Json& races) {
  Json json = {{"miscue", 1}, {"races", races}, {"fails_alone", result.fails_alone.has_value()}};
  for (const auto& [key, kind] :
       {std::pair("time_outs", Finding::Kind::kTimeOut), std::pair("unconfirmed", Finding::Kind::kUnconfirmed)}) {
    json[key] = Json::array();
    for (const Finding* finding : side_findings(result, kind)) json[key].push_back(tell_story(finding->plan));
  }
  for (size_t kind = 0; kind < kCandidateNames.size(); ++kind)
    json["tried"][replace_all(kCandidateNames[kind], " ", "_")] = {result.counts[kind].tried, result.counts[kind].all};
  json["tried"]["combinations"] = {result.second_round.tried, result.second_round.all};
  json.update({{"operations", result.ops},
               {"runs", result.runs},
               {"exhausted", result.is_exhausted},
               {"first_failure_ms", result.first_failure ? Json(result.first_failure->count() / 1000) : Json()},
               {"duration_ms", result.duration.count() / 1000}});
  return dump(json) + "\n";
}

}  // namespace miscue
