#include "runner/hunt/hunt.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "fixture/base/json.h"
#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/batch/discover.h"
#include "runner/batch/errand.h"
#include "runner/batch/shard.h"
#include "runner/cli/commands.h"
#include "runner/evidence/phrases.h"

namespace miscue::cli {
namespace {

namespace fs = std::filesystem;

/// The scenario to start from, with its paths made relative to the folder that the result goes to.
Node base_of(const HuntOptions& options, const fs::path& folder) {
  Node base;
  fs::path cwd = fs::current_path();
  if (!options.scenario.empty()) {
    const std::vector<ScenarioFile> files =
        discover({options.scenario}, options.command.empty() ? Purpose::kRun : Purpose::kCheck);
    if (files.size() > 1) throw std::runtime_error("hunt starts from one scenario");
    if (report_errors(files.front())) throw std::runtime_error("cannot start from " + options.scenario);
    base = *files.front().tree;
    if (options.command.empty()) cwd = request_for(files.front()).base;
  }
  if (!options.command.empty()) {
    Strings command = options.command;
    for (std::string& word : command) {
      if (word.starts_with(cwd.string() + "/")) word.replace(0, cwd.string().size(), ".");
    }
    base.take("run");
    base.take("cwd");
    base.add("run", literal_command(command));
  }
  const std::string way = Text::literal(cwd.lexically_relative(folder).string()).source;
  const std::string own = base.take("cwd").value_or(Node()).text;
  const std::string whole = own.starts_with('/') || own.starts_with('$') ? own : own.empty() ? way : cat(way, "/", own);
  if (whole != ".") base.add("cwd", Node::string(whole));
  return base;
}

std::string report_of(const Trial& trial, const std::string& name) {
  Summary summary = summary_of(trial.file, *trial.record);
  summary.scenario.name = name;
  return terminal_report(summary);
}

/// Each kind once for each way of failing.
std::vector<const Finding*> side_findings(const Hunt::Result& result, Finding::Kind kind) {
  std::vector<const Finding*> found;
  for (const Finding& finding : result.findings) {
    const auto is_same = [&](const Finding* other) { return other->symptom.checks() == finding.symptom.checks(); };
    if (finding.kind == kind && std::ranges::none_of(found, is_same)) found.push_back(&finding);
  }
  return found;
}

constexpr std::array kIdeaNames = {"pairs", "late pairs", "long holds", "holds on return", "cut streams", "faults"};

std::string coverage(const Hunt::Result& result) {
  std::vector<Strings> rows;
  const auto add = [&rows](const char* what, Agenda::Count count) {
    if (count.all > 0) rows.push_back({what, cat(count.tried, " of ", count.all, " tried")});
  };
  for (size_t kind = 0; kind < kIdeaNames.size(); ++kind) add(kIdeaNames[kind], result.counts[kind]);
  add("combinations", result.second_round);
  return cat(
      "No race was found in ", counted(result.runs, "run"), " and ", format_duration(result.duration), "; ",
      result.is_exhausted ? "there was nothing more to try" : "the budget ran out", ". One run has ",
      counted(result.ops, "operation"),
      result.ops_dropped > 0 ? cat(", and ", result.ops_dropped, " more that were not looked at") : "", ".\n",
      table(rows, "  "), "  The command prevented ", counted(result.prevented, "order"), ", and ", result.unmatched,
      " did not match again.\n  Not covered: races within a process that pass no system call and no named point.\n");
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
  for (size_t kind = 0; kind < kIdeaNames.size(); ++kind)
    json["tried"][replace_all(kIdeaNames[kind], " ", "_")] = {result.counts[kind].tried, result.counts[kind].all};
  json["tried"]["combinations"] = {result.second_round.tried, result.second_round.all};
  json.update({{"operations", result.ops},
               {"runs", result.runs},
               {"exhausted", result.is_exhausted},
               {"first_failure_ms", result.first_failure ? Json(result.first_failure->count() / 1000) : Json()},
               {"duration_ms", result.duration.count() / 1000}});
  return dump(json) + "\n";
}

}  // namespace

int hunt(const HuntOptions& options) {
  if (options.command.empty() && options.scenario.empty())
    throw std::runtime_error("hunt needs -- COMMAND, or a scenario");
  const fs::path output = options.output;
  require_writable(output);
  const fs::path folder = fs::canonical(fs::absolute(output).parent_path());
  Json races = Json::array();
  const Hunt hunt{
      .budget = duration_option("--budget", options.budget),
      .jobs = options.jobs,
      .agenda = {options.faults, options.seed, take_shard(options.shard)},
      .keeps_going = options.keep_going,
      .on_race =
          [&](const Finding& race) {
            fs::path path = output;
            if (!races.empty())
              path.replace_filename(cat(output.stem().string(), "-", races.size() + 1, output.extension().string()));
            const std::string story = tell_story(race.plan);
            const std::string text = cat("# The command fails when ", story, ".\n", race.scenario);
            if (!options.json) print(report_of(*race.example, story) + "\n" + defused(indented(text, "  ")) + "\n");
            replace_file(path, text);
            races.push_back({{"file", path.string()}, {"race", story}, {"shows", race.symptom.checks()}});
            if (!options.json) {
              print(cat("Wrote ", printable(path.string()), ": forced, and failed, in ", Finding::kConfirmations,
                        " of ", Finding::kConfirmations, " runs.\n"));
            }
          },
  };
  try {
    const Hunt::Result result = hunt.run(base_of(options, folder), folder);
    print(options.json ? hunt_json(result, races) : closing_words(result, !races.empty()));
  } catch (const Interrupted& stop) {
    die_of(stop.signal);
  }
  return races.empty() ? 1 : 0;
}

}  // namespace miscue::cli
