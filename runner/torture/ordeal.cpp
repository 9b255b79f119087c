#include "runner/torture/ordeal.h"

#include <algorithm>

#include "fixture/base/json.h"
#include "fixture/base/units.h"
#include "runner/evidence/phrases.h"
#include "runner/report/terminal.h"
#include "runner/secrets/masked_json.h"

namespace miscue {

std::string Ordeal::report() const { return terminal_report(summary_of(file, record), {.verbose = true}); }

std::string torture_table(const std::vector<Ordeal>& ordeals, Duration timeout, bool verbose) {
  std::vector<Strings> rows = {{"fault", "exit", "result", ""}};
  std::string details;
  for (const Ordeal& ordeal : ordeals) {
    const Findings& found = ordeal.findings;
    Strings words = found.words();
    if (!found.untested.empty()) words.emplace_back("not tested");
    rows.push_back({ordeal.entry, found.hung ? "-" : cat(ordeal.record.exit), words.empty() ? "ok" : join(words, ", "),
                    printable(found.untested.empty() ? ordeal.file.scenario.name : found.untested)});
    if (verbose && !words.empty()) details += ordeal.report() + "\n";
  }
  const auto bad = std::ranges::count_if(ordeals, [](const Ordeal& ordeal) { return ordeal.findings.any(); });
  return cat(details, table(rows, ""), "\n", bad, " of ", counted(ordeals.size(), "run"),
             " went wrong; a hang is a run of over ", format_duration(timeout), ".",
             bad > 0 ? " \"miscue init FAULT\" makes a scenario of one." : "", "\n");
}

std::string torture_json(const std::vector<Ordeal>& ordeals) {
  Json faults = Json::array();
  for (const Ordeal& ordeal : ordeals) {
    const Findings& found = ordeal.findings;
    faults.push_back({{"name", ordeal.entry},
                      {"exit", found.hung ? Json() : Json(ordeal.record.exit)},
                      {"findings", found.words()},
                      {"untested", found.untested.empty() ? Json() : Json(found.untested)},
                      {"leaks", ordeal.record.leaks},
                      {"report", ordeal.report()}});
  }
  return dump(masked(Json{{"miscue", 1}, {"faults", faults}}, Secrets::of_environment())) + "\n";
}

}  // namespace miscue
