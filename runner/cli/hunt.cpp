
#include "runner/commands/hunt/hunt.h"

#include <filesystem>

#include "fixture/base/json.h"
#include "runner/batch/discover.h"
#include "runner/cli/commands.h"
#include "runner/cli/output_file.h"
#include "runner/commands/hunt/placeholders.h"
#include "runner/log/log.h"
#include "runner/model/phrases.h"
#include "runner/scenario/write.h"

namespace miscue::cli {
namespace {

namespace fs = std::filesystem;

/// The scenario to start from, with its paths made relative to the folder that the result goes to.
Scenario base_of(const HuntOptions& options, const fs::path& folder, Placeholders& placeholders) {
  Scenario base;
  fs::path cwd = fs::current_path();
  if (!options.scenario.empty()) {
    const std::vector<ScenarioFile> files =
        discover({options.scenario}, options.command.empty() ? Purpose::kRun : Purpose::kCheck);
    if (files.size() > 1) throw std::runtime_error("hunt starts from one scenario");
    if (report_errors(files.front())) throw std::runtime_error("cannot start from " + options.scenario);
    base = files.front().scenario;
    if (base.is_one_agent())
      throw std::runtime_error(options.scenario + R"(: give the agent a name, as in "agents: {codex: ...}")");
    placeholders.put_in_env(base);
    if (options.command.empty()) cwd = request_for(files.front()).base;
  }
  if (!options.command.empty()) {
    Strings command = options.command;
    for (std::string& word : command) {
      if (word.starts_with(cwd.string() + "/")) word.replace(0, cwd.string().size(), ".");
    }
    require_utf8(command);
    base.cwd.reset();
    base.run = placeholders.command(command);
  }
  const std::string way = Text::literal(cwd.lexically_relative(folder).string()).source;
  const std::string own = base.cwd.value_or(Text()).source;
  const std::string whole = own.starts_with('/') || own.starts_with('$') ? own : own.empty() ? way : cat(way, "/", own);
  base.cwd = whole != "." ? std::optional(Text{whole}) : std::nullopt;
  return base;
}

/// Where the race with this number goes, from 1.
fs::path path_of_race(const HuntOptions& options, size_t number) {
  fs::path path = options.output;
  if (number == 1 || OutputFile(path, OutputFile::Kind::kScenario, false).is_stream()) return path;
  return path.replace_filename(cat(path.stem().string(), "-", number, path.extension().string()));
}

OutputFile file_of_race(const HuntOptions& options, size_t number) {
  return {path_of_race(options, number), OutputFile::Kind::kScenario, options.force};
}

}  // namespace

int hunt(const HuntOptions& options) {
  if (options.command.empty() && options.scenario.empty())
    throw std::runtime_error("hunt needs -- COMMAND, or a scenario");
  const OutputFile first = file_of_race(options, 1);
  first.require_writable();
  // Far more races than a hunt finds. Each file is checked again when it is written.
  constexpr size_t kMostForeseen = 99;
  for (size_t number = 2; options.keep_going && number <= kMostForeseen; ++number)
    file_of_race(options, number).require_free();
  const fs::path folder =
      first.is_stream() ? fs::current_path() : fs::canonical(fs::absolute(options.output).parent_path());
  Placeholders placeholders;
  const Shard shard = take_shard(options.shard);
  const Scenario base = base_of(options, folder, placeholders);
  if (log::is_debugging()) start_debugging(placeholders.secrets());
  Json races = Json::array();
  const Hunt hunt{
      .budget = duration_option("--budget", options.budget),
      .jobs = options.jobs,
      .queue = {options.faults, options.seed, shard},
      .keeps_going = options.keep_going,
      .on_race =
          [&](const Finding& race) {
            const fs::path path = path_of_race(options, races.size() + 1);
            const std::string story = tell_story(race.plan);
            const std::string text =
                cat("# The command fails when ", story, ".\n", placeholders.comment(), write_scenario(race.scenario));
            if (!options.json) print(report_of(*race.example, story) + "\n" + defused(indented(text, "  ")) + "\n");
            file_of_race(options, races.size() + 1).write(text);
            races.push_back({{"file", path.string()}, {"race", story}, {"shows", race.symptom.checks()}});
            if (!options.json) {
              print(cat("Wrote ", printable(path.string()), ": forced, and failed, in ", Finding::kConfirmations,
                        " of ", Finding::kConfirmations, " runs.\n"));
            }
          },
      .secrets = placeholders.secrets(),
  };
  const Hunt::Result result = hunt.run(base, folder);
  print(options.json ? hunt_json(result, races) : closing_words(result, !races.empty()));
  return races.empty() ? 1 : 0;
}

}  // namespace miscue::cli
