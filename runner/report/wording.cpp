#include "runner/report/wording.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "fixture/base/json.h"
#include "fixture/base/units.h"
#include "runner/model/phrases.h"

namespace miscue {
namespace {

std::string order_counts(const Summary& summary) {
  Strings grounds;
  for (const Ground ground : {Ground::kBlocked, Ground::kPatience, Ground::kRemoved}) {
    if (summary.count(ground) > 0) grounds.emplace_back(ground_name(ground));
  }
  Strings parts;
  for (const OrderOutcome outcome : {OrderOutcome::kForced, OrderOutcome::kPrevented, OrderOutcome::kMissed}) {
    if (summary.count(outcome) == 0) continue;
    parts.push_back(cat(summary.runs > 1 ? cat(summary.count(outcome), " ") : "", outcome_name(outcome),
                        outcome == OrderOutcome::kPrevented ? ": " + join(grounds, ", ") : ""));
  }
  return join(parts, ", ");
}

/// With enough digits that only none is 0% and only all is 100%.
std::string percent(double share) {
  const double nearest_end = std::min(share, 1 - share) * 100;
  int digits = nearest_end == 0 ? 0 : 1;
  for (double unit = 0.1; nearest_end > 0 && nearest_end < unit; unit /= 10) ++digits;
  std::ostringstream text;
  text << std::fixed << std::setprecision(digits) << share * 100 << '%';
  return text.str();
}

std::string first_line(std::string_view text) { return printable(text.substr(0, text.find('\n'))); }

}  // namespace

std::string verdict_word(const Summary& summary) {
  if (summary.scenario.wants_bug() && summary.runs > 0 && summary.reproduced == summary.runs) return "REPRODUCED";
  return std::array{"PASS", "MISSED", "FAIL", "ERROR"}[static_cast<size_t>(summary.result())];
}

std::string title(const Summary& summary) {
  const Heading& scenario = summary.scenario;
  return printable(scenario.phase.empty() ? scenario.name : cat(scenario.phase, ": ", scenario.name));
}

std::string facts(const Summary& summary) {
  Strings facts;
  if (summary.runs > 1) {
    constexpr std::array kVerbs = {"passed", "missed", "failed", "could not be set up"};
    for (size_t i = kVerbs.size(); i-- > 0;) {
      if (summary.results[i] > 0) facts.push_back(cat(summary.results[i], " of ", summary.runs, " ", kVerbs[i]));
    }
  }
  if (summary.example && summary.example->unforced) facts.emplace_back("unforced");
  const bool says_it_already = summary.runs == 1 && summary.result() == Result::kMissed;
  if (const std::string counts = order_counts(summary);
      summary.scenario.forces_anything && !counts.empty() && !says_it_already)
    facts.push_back(counts);
  if (summary.scenario.is_open && summary.result() == Result::kPass && summary.bugs_shown > 0)
    facts.emplace_back("the known bug still shows");
  return join(facts, "; ");
}

std::string rate_sentence(const Summary& summary) {
  if (summary.result() == Result::kError || !summary.scenario.phase.empty()) return {};
  if (summary.runs == 1 && !summary.example->unforced) return {};
  const size_t failed = summary.count(Result::kFail);
  const Rate rate(failed, summary.runs);
  std::string text =
      cat("failure rate ", percent(rate.value), " (95% interval ", percent(rate.low), " to ", percent(rate.high), ")");
  if (!summary.example->unforced && summary.scenario.forces_anything) return text;
  return cat(text, "; to show a fix with 95% confidence takes ", failed == 0 ? "at least " : "",
             counted(rate.clean_runs, "clean unforced run"));
}

std::string gist(const Summary& summary) {
  if (!summary.objection.empty()) return first_line(summary.objection);
  if (!summary.example) return first_line(summary.error);
  const RunEvidence& run = *summary.example;
  if (!run.error.empty()) return first_line(run.error);
  if (run.verdict.result == Result::kMissed) {
    for (const Step& step : run.timeline.steps) {
      if (step.mark != "..." && step.mark != "lost") continue;
      return first_line(
          cat(step.entry, step.entry.empty() ? "" : " ", step.notes.empty() || !step.lane ? step.what : step.notes));
    }
  }
  return run.remarks.empty() ? facts(summary) : first_line(run.remarks.front());
}

uint32_t line_to_blame(const Summary& summary) {
  if (summary.example) return summary.example->line;
  const std::string start = summary.scenario.file + ":";
  if (!summary.error.starts_with(start)) return 1;
  const std::string rest = summary.error.substr(start.size());
  return static_cast<uint32_t>(parse_integer(rest.substr(0, rest.find(':'))).value_or(1));
}

bool is_gate(const std::vector<Summary>& summaries) {
  return !summaries.empty() &&
         std::ranges::none_of(summaries, [](const Summary& summary) { return summary.scenario.phase.empty(); });
}

std::string conclusion(const std::vector<Summary>& summaries) {
  if (is_gate(summaries)) {
    const auto refused = std::ranges::find(summaries, Result::kFail, &Summary::standing);
    if (refused != summaries.end()) return "REFUSED: " + gist(*refused);
    const auto has = [&summaries](std::string_view phase) {
      return std::ranges::any_of(summaries,
                                 [phase](const Summary& one) { return one.scenario.phase.starts_with(phase); });
    };
    if (!has("after")) return "UNFINISHED: the fix has not been tried";
    return cat("ACCEPTED: the bug is forced before the fix, and gone after it",
               has("mutant") ? "; every mutant brings it back" : "");
  }
  const auto of = [&summaries](Result result) { return std::ranges::count(summaries, result, &Summary::standing); };
  return cat(counted(summaries.size(), "scenario"), ": ", of(Result::kPass), " passed, ", of(Result::kFail),
             " failed, ", of(Result::kMissed), " missed",
             of(Result::kError) > 0 ? ", " + counted(of(Result::kError), "error") : "");
}

std::string legible(std::string_view text) {
  std::string lines = indented(text, "");
  if (!text.ends_with('\n') && !lines.empty()) lines.pop_back();
  const std::string valid = parse_json(quote(lines));
  // XML has no place for these two characters.
  return replace_all(replace_all(valid, "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
}

}  // namespace miscue
