#include "runner/report/terminal.h"

#include <re2/re2.h>

#include <algorithm>

#include "runner/model/phrases.h"
#include "runner/report/wording.h"

namespace miscue {
namespace {

std::string painted(const std::string& text, Result standing, Style style) {
  constexpr std::array kColours = {"32", "33", "31", "31"};
  return style.colour ? cat("\x1b[1;", kColours[static_cast<size_t>(standing)], "m", text, "\x1b[0m") : text;
}

std::string headline(const Summary& summary, Style style) {
  // The longest word, "MISSED" or under a gate "REPRODUCED", and two spaces.
  const size_t width = summary.scenario.phase.empty() ? 8 : 12;
  const std::string word = verdict_word(summary);
  const std::string known = facts(summary);
  return cat(painted(word, summary.standing(), style), std::string(width - word.size(), ' '), title(summary),
             known.empty() ? "" : "  (" + known + ")", "\n");
}

/// A column for each lane: `*` where it acts, `:` where it is held, and `|` where it runs freely.
std::string gutter(const Timeline& timeline, const Step* step) {
  // Each takes two columns, and more would crowd the steps off the line.
  constexpr size_t kMostLanes = 12;
  std::string text = "  ";
  if (timeline.lanes.size() < 2 || timeline.lanes.size() > kMostLanes) return text;
  for (size_t lane = 0; lane < timeline.lanes.size(); ++lane) {
    if (step == nullptr || !step->at_us) {
      text += "  ";
    } else {
      text += step->lane == lane ? "* " : timeline.lanes[lane].is_held_at(*step->at_us) ? ": " : "| ";
    }
  }
  return text + " ";
}

std::string draw(const Timeline& timeline) {
  size_t widest_mark = 0;
  std::vector<Strings> rows;
  for (const Step& step : timeline.steps) {
    widest_mark = std::max(widest_mark, step.mark.size());
    if (step.kind != Step::Kind::kEntry) continue;
    Strings& row = rows.emplace_back(Strings{step.entry});
    if (step.lane) row.push_back(timeline.lanes[*step.lane].name);
    if (!step.what.empty()) row.push_back(step.what);
  }
  std::string laid_out = table(rows, "");
  std::string text;
  for (const Step& step : timeline.steps) {
    text += cat(gutter(timeline, &step), step.mark, std::string(widest_mark - step.mark.size() + 2, ' '));
    const size_t taken = step.kind == Step::Kind::kEntry ? laid_out.find('\n') + 1 : 0;
    text += taken > 0 ? laid_out.substr(0, taken) : step.what + "\n";
    laid_out.erase(0, taken);
    text += indented(step.notes, gutter(timeline, nullptr) + "      ");
  }
  return text;
}

std::string outputs(const RunEvidence& run) {
  // About one screen. The evidence has more.
  constexpr size_t kMostLines = 40;
  std::string text;
  for (const Output& output : run.outputs) {
    std::string_view tail = output.tail;
    for (auto lines = static_cast<size_t>(std::ranges::count(tail, '\n')); lines > kMostLines; --lines)
      tail.remove_prefix(tail.find('\n') + 1);
    text += cat("  ", printable(output.label),
                tail.size() < output.size ? cat(" (the last ", tail.size(), " of ", output.size, " bytes)") : "", ":\n",
                indented(tail, "    "));
  }
  return text;
}

std::string account(const Summary& summary, bool verbose) {
  const RunEvidence& run = *summary.example;
  const Verdict& verdict = run.verdict;
  if (verdict.result == Result::kError) return indented(run.error, "  ");
  const bool is_under_gate = !summary.scenario.phase.empty();
  const bool passed = verdict.result == Result::kPass;
  const bool gate_has_more = !summary.objection.empty() || (is_under_gate && !run.remarks.empty());
  if (passed && !verdict.ground && !verbose && !gate_has_more) return {};

  std::string text = summary.count(verdict.result) < summary.runs ? cat("  run ", run.number, ":\n") : "";
  text += draw(run.timeline);
  if (passed && verdict.ground && !is_under_gate)
    text += "  \"prevented\" proves a fix only if this same scenario is forced without the fix\n";
  for (const std::string& remark : run.remarks) {
    if (!remark.empty()) text += "  " + indented(remark, "    ").substr(remark.starts_with('\n') ? 0 : 4);
  }
  return summary.standing() == Result::kPass && !verbose ? text : text + outputs(run);
}

}  // namespace

std::string terminal_report(const Summary& summary, Style style) {
  std::string text = headline(summary, style);
  if (const std::string rate = rate_sentence(summary); !rate.empty()) text += cat("  ", rate, "\n");
  text += summary.example ? account(summary, style.verbose) : indented(summary.error, "  ");
  for (const std::string& leak : summary.leaks)
    text += cat("  leak: left behind, and ended: ", printable(shorten(leak, 120)), "\n");
  for (const std::string& warning : summary.warnings) text += cat("  warning: ", printable(warning), "\n");
  if (!summary.objection.empty()) text += cat("  refused: ", printable(summary.objection), "\n");
  return defused(text);
}

std::string terminal_conclusion(const std::vector<Summary>& summaries, Style style) {
  return defused(cat("\n", painted(conclusion(summaries), worst_standing(summaries), style), "\n"));
}

// GitHub's runner trims a line before it looks for "::". It and Azure's look for "##[" and "##vso[" anywhere.
std::string defused(std::string_view text) {
  std::string safe = replace_all(replace_all(text, "##[", "## ["), "##vso[", "## vso[");
  if (!contains(safe, "::")) return safe;
  static const RE2 command(R"((?m)^([\s\p{Z}\x{85}]*?)(::))");
  RE2::GlobalReplace(&safe, command, R"(\1| \2)");
  return safe;
}

}  // namespace miscue
