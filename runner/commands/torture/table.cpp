#include <algorithm>

#include "fixture/base/json.h"
#include "fixture/base/units.h"
#include "runner/commands/torture/finding.h"
#include "runner/model/phrases.h"
#include "runner/report/terminal.h"
#include "runner/secrets/masked_json.h"

namespace miscue {

std::string FaultTrial::report() const { return terminal_report(summary_of(file, record), {.verbose = true}); }

std::string torture_table(const std::vector<FaultTrial>& trials, Duration timeout, bool verbose) {
  std::vector<Strings> rows = {{"fault", "exit", "result", ""}};
  std::string details;
  Strings saved;
  for (const FaultTrial& trial : trials) {
    const Findings& found = trial.findings;
    Strings words = found.words;
    if (!found.untested.empty()) words.emplace_back("not tested");
    rows.push_back({trial.entry, found.hung() ? "-" : cat(trial.record.exit), words.empty() ? "ok" : join(words, ", "),
                    printable(found.untested.empty() ? trial.file.scenario.name : found.untested)});
    if (!trial.saved_as.empty()) saved.push_back(trial.saved_as);
    if (verbose && !words.empty()) details += trial.report() + "\n";
  }
  const auto bad = std::ranges::count_if(trials, [](const FaultTrial& trial) { return !trial.findings.words.empty(); });
  return cat(details, table(rows, ""), "\n", bad, " of ", counted(trials.size(), "run"),
             " went wrong; a hang is a run of over ", format_duration(timeout), ".", "\n",
             saved.empty() ? "" : cat("Wrote a scenario for each: ", printable(join(saved, ", ")), "\n"));
}

std::string torture_json(const std::vector<FaultTrial>& trials) {
  Json faults = Json::array();
  for (const FaultTrial& trial : trials) {
    const Findings& found = trial.findings;
    faults.push_back({{"name", trial.entry},
                      {"exit", found.hung() ? Json() : Json(trial.record.exit)},
                      {"findings", found.words},
                      {"untested", found.untested.empty() ? Json() : Json(found.untested)},
                      {"scenario", trial.saved_as.empty() ? Json() : Json(trial.saved_as)},
                      {"leaks", trial.record.leaks},
                      {"report", trial.report()}});
  }
  return dump(masked(Json{{"miscue", 1}, {"faults", faults}}, Secrets::of_environment())) + "\n";
}

}  // namespace miscue
