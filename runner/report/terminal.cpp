#include "runner/report/terminal.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/report/phrases.h"
#include "runner/report/timeline.h"

namespace miscue {
namespace {

bool forces_anything(const Scenario& scenario) {
  return !scenario.points.empty() || !scenario.order.empty() ||
         std::ranges::any_of(scenario.agents, [](const Agent& agent) { return !agent.faults.empty(); });
}

std::string order_counts(const Summary& summary) {
  Strings parts;
  for (const OrderOutcome outcome : {OrderOutcome::kForced, OrderOutcome::kPrevented, OrderOutcome::kMissed}) {
    if (summary.count(outcome) == 0) continue;
    Strings grounds;
    for (const auto& [ground, count] : summary.grounds) grounds.emplace_back(ground_name(ground));
    parts.push_back(cat(summary.runs > 1 ? cat(summary.count(outcome), " ") : "", outcome_name(outcome),
                        outcome == OrderOutcome::kPrevented ? ": " + join(grounds, ", ") : ""));
  }
  return join(parts, ", ");
}

std::string headline(const Summary& summary) {
  constexpr std::array kWords = {"PASS    ", "MISSED  ", "FAIL    ", "ERROR   "};
  const Scenario& scenario = summary.file->scenario;
  Strings facts;
  if (summary.runs > 1) {
    constexpr std::array kVerbs = {"passed", "missed", "failed", "could not be set up"};
    for (size_t i = kVerbs.size(); i-- > 0;) {
      if (summary.results[i] > 0) facts.push_back(cat(summary.results[i], " of ", summary.runs, " ", kVerbs[i]));
    }
  }
  if (summary.example && summary.example->record.unforced) facts.emplace_back("unforced");
  const bool says_it_already = summary.runs == 1 && summary.result() == Result::kMissed;
  if (const std::string counts = order_counts(summary);
      forces_anything(scenario) && !counts.empty() && !says_it_already)
    facts.push_back(counts);
  if (scenario.bug && scenario.bug->open && summary.result() == Result::kPass && summary.bugs_shown > 0)
    facts.emplace_back("the known bug still shows");
  return cat(kWords[static_cast<size_t>(summary.result())], printable(scenario.name),
             facts.empty() ? "" : "  (" + join(facts, "; ") + ")", "\n");
}

std::string faults(const ScenarioFile& file, const RunRecord& record) {
  std::string text;
  for (const FaultRecord& one : record.faults) {
    const Agent& agent = file.scenario.agents[one.agent];
    const Fault& fault = agent.faults[one.fault];
    // A hold that is a point is in the timeline already.
    const bool is_told = std::ranges::count(file.scenario.points, fault.name, &Point::name) > 0;
    if (one.fired ? is_told : record.unforced) continue;
    text += printable(cat(one.fired ? "  ok  " : "  ...  ", fault.key, fault.name.empty() ? "" : " ", fault.name,
                          " in ", agent.name, " (", file.path, ":", fault.place.line,
                          one.fired ? ") fired" : ") never fired: ", one.why)) +
            "\n";
  }
  return text;
}

std::string failures(const Scenario& scenario, const RunRecord& record, const Verdict& verdict) {
  const Phrases phrases(record);
  std::string text;
  const auto add = [&](const std::string& lines) { text += "  " + indented(phrases.text(lines), "    ").substr(4); };
  if (record.timed_out) {
    add(cat("timed out after ", format_duration(scenario.timeout), record.waiters.empty() ? "" : ", with:"));
    text += list_waiters(record, record.waiters);
  }
  for (const std::string& error : record.agent_errors) add("agent " + error);
  Strings signs;
  for (const Grade& grade : verdict.shows) signs.push_back(grade.what);
  if (verdict.bug_shows) add("the bug shows: " + join(signs, ", "));
  if (verdict.result != Result::kFail) return text;

  for (const Grade& grade : verdict.expect) {
    if (!grade.holds) add(cat("expected ", grade.what, ", but ", grade.actual));
  }
  const auto absent = std::ranges::find(verdict.shows, false, &Grade::holds);
  if (absent != verdict.shows.end()) {
    add(cat(
        scenario.bug->open ? "the bug is marked open, and does not show: " : "this is not the known bug, which shows ",
        absent->what, ", but ", absent->actual));
  }
  if (verdict.order && verdict.order != OrderOutcome::kForced) {
    add("the order was not forced, so this may not be the race: a hold can set off the program's own time-out");
  }
  return text;
}

std::string outputs(const RunRecord& record) {
  constexpr size_t kMostLines = 40;
  std::string text;
  for (const Output& output : record.outputs) {
    std::string_view tail = output.tail;
    for (auto lines = static_cast<size_t>(std::ranges::count(tail, '\n')); lines > kMostLines; --lines)
      tail.remove_prefix(tail.find('\n') + 1);
    text += cat("  ", printable(output.label),
                tail.size() < output.size ? cat(" (the last ", tail.size(), " of ", output.size, " bytes)") : "", ":\n",
                indented(Phrases(record).text(std::string(tail)), "    "));
  }
  return text;
}

std::string account(const Summary& summary, bool verbose) {
  const auto& [record, verdict, number] = *summary.example;
  const Scenario& scenario = summary.file->scenario;
  if (verdict.result == Result::kError) return indented(Phrases(record).text(record.error), "  ");
  const bool passed = verdict.result == Result::kPass;
  if (passed && !verdict.ground && !verbose) return {};

  std::string text =
      summary.runs > 1 && summary.count(verdict.result) < summary.runs ? cat("  run ", number, ":\n") : "";
  text += timeline(scenario, record) + faults(*summary.file, record);
  if (verdict.order == OrderOutcome::kMissed && !record.points.empty() &&
      std::ranges::all_of(scenario.points, &Point::optional) &&
      std::ranges::none_of(record.points, &PointRecord::matched)) {
    text += "  every point is optional and none matched, so nothing was proved\n";
  }
  if (passed && verdict.ground)
    text += "  \"prevented\" proves a fix only if this same scenario is forced without the fix\n";
  text += failures(scenario, record, verdict);
  return passed && !verbose ? text : text + outputs(record);
}

}  // namespace

std::string terminal_report(const Summary& summary, bool verbose) {
  std::string text = headline(summary);
  if (summary.example) text += account(summary, verbose);
  for (const std::string& leak : summary.leaks)
    text += cat("  leak: left behind, and ended: ", printable(shorten(leak, 120)), "\n");
  for (const std::string& warning : summary.warnings) text += cat("  warning: ", printable(warning), "\n");
  return text;
}

std::string terminal_totals(const std::vector<Summary>& summaries) {
  std::array<size_t, 4> counts{};
  for (const Summary& summary : summaries) ++counts[static_cast<size_t>(summary.result())];
  const auto of = [&counts](Result result) { return counts[static_cast<size_t>(result)]; };
  return cat("\n", counted(summaries.size(), "scenario"), ": ", of(Result::kPass), " passed, ", of(Result::kFail),
             " failed, ", of(Result::kMissed), " missed",
             of(Result::kError) > 0 ? ", " + counted(of(Result::kError), "error") : "", "\n");
}

}  // namespace miscue
