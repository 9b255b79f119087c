#include <algorithm>
#include <filesystem>

#include "fixture/base/units.h"
#include "runner/report/formats.h"
#include "runner/report/terminal.h"
#include "runner/report/wording.h"

namespace miscue {
namespace {

// These two are escapeData and escapeProperty of GitHub's toolkit.
std::string command_data(std::string_view text) {
  return replace_all(replace_all(legible(defused(text)), "%", "%25"), "\n", "%0A");
}
std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

/// CommonMark lets a backslash stand before any punctuation.
std::string inline_text(std::string_view text) {
  std::string escaped;
  for (const char letter : legible(printable(text))) {
    if (contains("\\`*_[]<>&|~#!$@", {&letter, 1})) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string fenced(const std::string& text) {
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return cat(fence, "text\n", legible(text), text.ends_with('\n') ? "" : "\n", fence, "\n");
}

}  // namespace

std::string github_annotations(const std::vector<Summary>& summaries, const std::string& workspace) {
  std::string lines;
  for (const Summary& summary : summaries) {
    if (summary.standing() == Result::kPass) continue;
    const std::filesystem::path file = summary.scenario.file;
    std::error_code unknown;
    const std::string path = (workspace.empty() ? file : proximate(file, workspace, unknown)).lexically_normal();
    lines += cat("::error file=", command_property(path), ",line=", line_to_blame(summary),
                 ",title=", command_property(cat(verdict_word(summary), " ", title(summary))),
                 "::", command_data(gist(summary)), "\n");
  }
  return lines;
}

std::string markdown_report(const std::vector<Summary>& summaries, const Strings& gaps) {
  // GitHub drops a summary of more than 1 MiB. Each of the two parts may go over this by one row or one report.
  constexpr size_t kMostOfEachPart = 400 * kKiB;
  std::vector<const Summary*> ranked;
  ranked.reserve(summaries.size());
  for (const Summary& summary : summaries) ranked.push_back(&summary);
  if (!is_gate(summaries)) std::ranges::stable_sort(ranked, std::greater(), &Summary::standing);

  std::string text = cat("## miscue\n\n**", inline_text(conclusion(summaries)), "**\n\n");
  for (const std::string& gap : gaps) text += cat("Incomplete: ", inline_text(gap), "\n\n");
  text += "| result | scenario | runs |\n| --- | --- | --- |\n";
  std::string details;
  size_t left_out = 0;
  for (const Summary* summary : ranked) {
    const bool has_more = summary->standing() != Result::kPass || !summary->scenario.phase.empty();
    if (text.size() > kMostOfEachPart || (has_more && details.size() > kMostOfEachPart)) {
      ++left_out;
      continue;
    }
    text += cat("| ", verdict_word(*summary), " | ", inline_text(shorten(title(*summary), 200)), " | ", facts(*summary),
                " |\n");
    if (has_more) details += "\n" + fenced(shorten(terminal_report(*summary), 64 * kKiB));
  }
  return cat(text, details, left_out > 0 ? cat("\nThere was no room for ", left_out, " more.\n") : "", "\n");
}

}  // namespace miscue
