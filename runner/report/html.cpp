#include <algorithm>
#include <boost/property_tree/xml_parser.hpp>

#include "fixture/base/units.h"
#include "runner/model/phrases.h"
#include "runner/report/formats.h"
#include "runner/report/html_style.h"
#include "runner/report/wording.h"

namespace miscue {
namespace {

std::string escaped(std::string_view text) {
  return boost::property_tree::xml_parser::encode_char_entities(legible(text));
}

/// `html` goes in as it is, so any text in it has been through `escaped`.
std::string element(std::string_view name, std::string_view style, std::string_view html) {
  return cat("<", name, style.empty() ? "" : cat(" class=\"", style, "\""), ">", html, "</", name, ">");
}

std::string text_element(std::string_view name, std::string_view style, std::string_view text) {
  return text.empty() ? "" : element(name, style, escaped(text));
}

std::string folded(std::string_view label, std::string_view html) {
  return html.empty() ? "" : element("details", "", text_element("summary", "", label) + std::string(html));
}

std::string step_box(const Step& step) {
  std::string style = std::array{"step", "step stall", "step fault"}[static_cast<size_t>(step.kind)];
  const bool is_astray = step.kind == Step::Kind::kEntry && step.mark != "ok" && step.mark != "late";
  const std::string fate = step.mark == "ok" || step.mark == "--" || step.mark == "..." ? "" : " " + step.mark;
  return element("div", is_astray ? style + " astray" : style,
                 cat(text_element("b", "", step.entry), text_element("span", "missed", fate),
                     text_element("code", "", step.what), text_element("pre", "dim", step.notes)));
}

std::string step_row(const Timeline& timeline, const Step& step) {
  std::string cells = element("td", "time", step.at_us ? format_duration(Duration(*step.at_us)) : "never");
  if (!step.lane) {
    const size_t width = std::max<size_t>(timeline.lanes.size(), 1);
    return element("tr", "", cat(cells, "<td colspan=\"", width, "\">", step_box(step), "</td>"));
  }
  for (size_t lane = 0; lane < timeline.lanes.size(); ++lane) {
    const bool is_held = lane != step.lane && step.at_us && timeline.lanes[lane].is_held_at(*step.at_us);
    cells += is_held ? element("td", "held", "held") : element("td", "lane", lane == step.lane ? step_box(step) : "");
  }
  return element("tr", "", cells);
}

std::string lanes_table(const Timeline& timeline) {
  // In a narrower lane a path would wrap at every few letters, so the table scrolls instead.
  constexpr size_t kLaneWidthInRem = 10;
  if (timeline.steps.empty()) return {};
  std::string rows = element("th", "time", "time");
  for (const Lane& lane : timeline.lanes) rows += element("th", "", escaped(lane.name));
  rows = element("tr", "", timeline.lanes.empty() ? rows + element("th", "", "") : rows);
  for (const Step& step : timeline.steps) rows += step_row(timeline, step) + "\n";
  return element("div", "scroll",
                 cat("<table style=\"min-width:", timeline.lanes.size() * kLaneWidthInRem, "rem\">", rows, "</table>"));
}

std::string check_list(const Verdict& verdict) {
  std::string items;
  for (const auto& [key, grades] : {std::pair("expect ", &verdict.expect), std::pair("bug.shows ", &verdict.shows)}) {
    for (const Grade& grade : *grades) {
      items += element("li", "",
                       cat(key, text_element("code", "", grade.what),
                           escaped(grade.holds ? ": holds" : ": does not hold, " + grade.actual)));
    }
  }
  return items.empty() ? "" : element("ul", "", items);
}

std::string run_details(const RunEvidence& run) {
  std::string html = text_element("pre", "error", run.error) + lanes_table(run.timeline);
  for (const std::string& remark : run.remarks) html += text_element("pre", "", remark);
  html += folded("Checks", check_list(run.verdict));
  std::string calls;
  for (const AgentCall& call : run.calls) {
    calls += text_element("pre", "",
                          cat(call.number, ". ", call.agent, " ", shell_words(call.args),
                              call.exit ? cat("  (exited ", *call.exit, ")") : ""));
    calls += text_element("pre", "dim", call.input);
  }
  html += folded("Calls of agents", calls);
  for (const Output& output : run.outputs) {
    html += folded(output.label + (output.tail.size() < output.size ? " (its end)" : ""),
                   text_element("pre", "", output.tail));
  }
  return html;
}

std::string side(const Summary& summary) {
  const Heading& scenario = summary.scenario;
  std::string html = element("h3", "",
                             cat(escaped(scenario.phase), scenario.phase.empty() ? "" : ": ",
                                 element("span", result_name(summary.standing()), verdict_word(summary))));
  html += text_element("p", "dim", facts(summary)) + text_element("p", "dim", rate_sentence(summary));
  html += text_element("p", "fail", summary.objection) + text_element("pre", "error", summary.error);
  if (summary.example) html += run_details(*summary.example);
  for (const std::string& leak : summary.leaks) html += text_element("pre", "missed", "left behind: " + leak);
  for (const std::string& warning : summary.warnings) html += text_element("pre", "missed", warning);
  html += folded("Scenario, and the command to run it again",
                 text_element("pre", "", scenario.rerun) + text_element("pre", "dim", scenario.definition));
  return element("section", "side", html) + "\n";
}

}  // namespace

std::string html_report(const std::vector<Summary>& summaries, const Strings& gaps) {
  struct Group {
    const Heading* scenario;
    Result standing = Result::kPass;
    std::string sides;
  };
  std::vector<Group> groups;
  std::map<std::string, size_t> places;
  for (const Summary& summary : summaries) {
    const auto [place, is_new] = places.try_emplace(summary.scenario.file, groups.size());
    Group& group = is_new ? groups.emplace_back(Group{&summary.scenario}) : groups[place->second];
    group.standing = std::max(group.standing, summary.standing());
    group.sides += side(summary);
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::standing);

  // With more scenarios than this, the passes are folded so that they do not bury the rest.
  constexpr size_t kFew = 5;
  std::string body = text_element("h1", result_name(worst_standing(summaries)), conclusion(summaries));
  for (const std::string& gap : gaps) body += text_element("p", "error", "Incomplete: " + gap);
  for (const Group& group : groups) {
    const Heading& scenario = *group.scenario;
    const std::string label = cat(text_element("b", result_name(group.standing), scenario.name), " ",
                                  text_element("code", "", scenario.name == scenario.file ? "" : scenario.file));
    body += cat("<details class=\"scenario\"", groups.size() <= kFew || group.standing != Result::kPass ? " open" : "",
                ">", element("summary", "", label), element("div", "sides", group.sides), "</details>\n");
  }
  return cat(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>miscue report</title>)",
             element("style", "", kPageStyle), "</head>\n", element("body", "", element("main", "", body)),
             "</html>\n");
}

}  // namespace miscue
