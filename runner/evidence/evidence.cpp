#include "runner/evidence/evidence.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/evidence/timeline.h"
#include "runner/model/phrases.h"
#include "runner/scenario/write.h"

namespace miscue {
namespace {

uint32_t telling_line(const ScenarioFile& file, const Spelling& spelling, const RunRecord& record,
                      const Verdict& verdict) {
  if (verdict.result == Result::kMissed) {
    for (PointId id = 0; id < record.points.size(); ++id) {
      const Point& point = file.scenario.points[id];
      if (!record.points[id].matched && !point.optional && spelling.has("points"))
        return spelling.place_of({"points", point.name}).line;
    }
    const auto idle = std::ranges::find(record.faults, false, &FaultRecord::fired);
    if (idle != record.faults.end()) return file.scenario.agents[idle->agent].faults[idle->fault].place.line;
    return spelling.place_of({"order"}).line;
  }
  if (verdict.bug_shows || (file.scenario.bug && file.scenario.bug->open)) return spelling.place_of({"bug"}).line;
  return spelling.place_of({spelling.has("expect") && !record.timed_out ? "expect" : "run"}).line;
}

void remark_on_failure(const Scenario& scenario, const Verdict& verdict, Strings& remarks) {
  for (const Grade& grade : verdict.expect) {
    if (!grade.holds) remarks.push_back(cat("expected ", grade.what, ", but ", grade.actual));
  }
  const auto absent = std::ranges::find(verdict.shows, false, &Grade::holds);
  if (absent != verdict.shows.end()) {
    remarks.push_back(cat(
        scenario.bug->open ? "the bug is marked open, and does not show: " : "this is not the known bug, which shows ",
        absent->what, ", but ", absent->actual));
  }
  if (verdict.order && verdict.order != OrderOutcome::kForced && !scenario.order.empty()) {
    remarks.emplace_back(
        "the order was not forced, so this may not be the race: a hold can set off the program's own time-out");
  }
}

/// The other doubts are plain from the timeline.
void remark_on_doubts(const Scenario& scenario, const RunRecord& record, const Verdict& verdict, Strings& remarks) {
  const auto has = [&verdict](Doubt doubt) { return verdict.doubts.contains(doubt); };
  if (has(Doubt::kNothingForced))
    remarks.emplace_back(R"(nothing was forced, so nothing was proved: give it an "order", an "inject" or a fault)");
  if (has(Doubt::kOnlyHelpers)) {
    remarks.emplace_back(
        std::ranges::none_of(record.points, &PointRecord::matched)
            ? "every point is optional and none matched, so nothing was proved"
            : "the scenario is stale: no point matched on what was raced for, which may only have been "
              "renamed. Mend the points, or let \"miscue gate\" find out whether the race is gone");
  }
  if (has(Doubt::kOtherOperation))
    remarks.emplace_back(
        "one operation stood at a point with \"result\", and a later one matched it; say which is meant with other "
        "filters");
  for (const std::string& name : has(Doubt::kUncalledAgent) ? record.uncalled : Strings()) {
    const Agent& agent = *std::ranges::find(scenario.agents, name, &Agent::name);
    const bool is_server = agent.is_server;
    remarks.push_back(cat(is_server ? "no request came to the server " : "nothing called the agent ", quote(name),
                          agent.dialect ? " for a turn" : "",
                          R"(; if that is right, give it "optional: true", or expect )",
                          is_server ? "received" : "calls", ": {", name, ": 0}"));
  }
  if (has(Doubt::kOnlyPatience) && !verdict.fails && !has(Doubt::kUnmatched)) {
    remarks.emplace_back(
        record.is_fixture
            ? R"(the order only ran out of patience, and a fixture cannot tell waiting from being slow: raise "patience" if the test is slow, or expect "order: prevented" if it waits)"
            : R"(the order only ran out of patience, and further runs did not show that the program waits: raise "patience" if it is slow, or run it on a quieter machine)");
  }
}

Strings remarks_on(const Scenario& scenario, const RunRecord& record, const Verdict& verdict) {
  Strings remarks = record.deaths;
  remark_on_doubts(scenario, record, verdict, remarks);
  for (const Stall& stall : record.stalls) {
    if (!stall.proof.empty()) remarks.push_back(stall.proof);
  }
  if (record.timed_out) {
    remarks.push_back(cat(record.ended_early ? "no thread could move again in time, so it would have timed out after "
                                             : "timed out after ",
                          format_duration(scenario.timeout), record.waiters.empty() ? "" : ", with:\n",
                          list_waiters(record, record.waiters)));
  }
  for (const std::string& error : record.agent_errors) remarks.push_back("agent " + error);
  Strings signs;
  for (const Grade& grade : verdict.shows) signs.push_back(grade.what);
  if (verdict.bug_shows) remarks.push_back("the bug shows: " + join(signs, ", "));
  if (record.ended_early && !record.timed_out)
    remarks.emplace_back("the program was ended early, since nothing could change the verdict");
  if (verdict.result == Result::kFail) remark_on_failure(scenario, verdict, remarks);
  return remarks;
}

}  // namespace

bool Lane::is_held_at(int64_t time_us) const {
  return std::ranges::any_of(holds, [time_us](Span hold) { return hold.from_us <= time_us && time_us <= hold.to_us; });
}

Heading heading_of(const ScenarioFile& file, bool keep_values) {
  const Scenario& scenario = file.scenario;
  Heading heading{.file = file.path, .name = file.name()};
  if (!file.errors.empty()) return heading;
  heading.definition = write_scenario(scenario, keep_values ? "" : Secrets::kStandIn);
  heading.forces_anything =
      !scenario.points.empty() || !scenario.order.empty() ||
      std::ranges::any_of(scenario.agents, [](const Agent& agent) { return !agent.faults.empty(); });
  heading.is_open = scenario.bug && scenario.bug->open;
  return heading;
}

RunEvidence evidence_of(const ScenarioFile& file, const RunRecord& record) {
  const Phrases phrases(record);
  RunEvidence run{.verdict = judge(file.scenario, record),
                  .unforced = record.unforced,
                  .error = phrases.text(record.error),
                  .timed_out = record.timed_out,
                  .duration_us = record.duration_us,
                  .warnings = record.warnings};
  if (!record.error.empty()) return run;
  if (!record.timed_out && !record.ended_early) run.exit = record.exit;
  const Spelling spelling(file.scenario);
  run.line = telling_line(file, spelling, record, run.verdict);
  run.timeline = timeline_of(file, spelling, record);
  run.remarks = remarks_on(file.scenario, record, run.verdict);
  run.calls = record.calls;
  run.outputs = record.outputs;
  run.leaks = record.leaks;

  const auto shorten_folders = [&phrases](std::string& text) { text = phrases.text(std::move(text)); };
  std::ranges::for_each(run.remarks, shorten_folders);
  std::ranges::for_each(run.leaks, shorten_folders);
  for (AgentCall& call : run.calls) std::ranges::for_each(call.args, shorten_folders);
  for (Output& output : run.outputs) {
    const uint64_t left_out = output.size - std::min<uint64_t>(output.size, output.tail.size());
    shorten_folders(output.tail);
    output.size = left_out + output.tail.size();
  }
  return run;
}

}  // namespace miscue
