
#include "runner/commands/hunt/hunt.h"

#include <fcntl.h>

#include <filesystem>

#include "fixture/base/json.h"
#include "fixture/base/units.h"
#include "runner/batch/batch.h"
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

/// The output of the failure that is to be looked for.
Focus focus_of(const std::string& path) {
  // Longer than the logs that CI services keep whole.
  constexpr size_t kLargest = 64 * kMiB;
  if (path.empty()) return {};
  const Fd file(open(path == "-" ? "/dev/stdin" : path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("--like: cannot read " + path);
  if (fs::is_directory(path)) throw std::runtime_error(cat("--like: ", path, " is a folder"));
  std::string output = read_all(file.get(), kLargest + 1);
  if (output.size() > kLargest)
    throw std::runtime_error(cat("--like: ", path, " is larger than 64 MiB; give only the part about the failure"));
  // What PowerShell saves has a null byte beside each ASCII letter.
  std::erase(output, '\0');
  if (output.find_first_not_of(" \t\r\n") == std::string::npos)
    throw std::runtime_error(cat("--like: ", path, " is empty"));
  return Focus::of_output(output);
}

/// Writes what a hunt finds: each race to a file of its own, and whatever is not confirmed to the next such file.
class RaceFiles {
 public:
  RaceFiles(const HuntOptions& options, const Placeholders& placeholders)
      : options_(options), placeholders_(placeholders) {
    file(path_of(1)).require_writable();
    // Far more races than a hunt finds. Each file is checked again when it is written.
    constexpr size_t kMostForeseen = 99;
    for (size_t number = 2; options.keep_going && number <= kMostForeseen; ++number)
      file(path_of(number)).require_free();
  }

  [[nodiscard]] bool is_stream() const { return !options_.output.empty() && file(options_.output).is_stream(); }
  [[nodiscard]] fs::path folder() const {
    return is_stream() ? fs::current_path() : fs::canonical(fs::absolute(path_of(1)).parent_path());
  }
  [[nodiscard]] const Json& races() const { return races_; }
  /// The file that has a scenario which is no confirmed race, if any does.
  [[nodiscard]] const std::string& draft() const { return draft_; }

  void write_race(const Finding& race) {
    const std::string path = next_path();
    const std::string text = text_of(race, "The command fails when ");
    if (!options_.json) print(report_of(race.example, race.story) + "\n" + defused(indented(text, "  ")) + "\n");
    file(path).write(text);
    draft_.clear();
    races_.push_back({{"file", path},
                      {"race", race.story},
                      {"shows", race.symptom.checks()},
                      {"confirmations", race.confirmations}});
    if (options_.json) return;
    print(cat("Wrote ", printable(path), ": forced, and failed, in ", race.confirmations, " of ", race.confirmations,
              " runs",
              race.confirmations < Finding::kConfirmations
                  ? cat("; the command is too slow for the usual ", Finding::kConfirmations)
                  : "",
              ".\n"));
  }

  void write_draft(const Finding& finding) {
    const bool is_time_out = finding.kind == Finding::Kind::kTimeOut;
    draft_ = next_path();
    file(draft_).write(text_of(finding, is_time_out ? "A time-out, not a race: the command gives up when "
                                                    : "Not confirmed: the command failed when "));
  }

 private:
  [[nodiscard]] OutputFile file(const std::string& path) const {
    return {path, OutputFile::Kind::kScenario, options_.force};
  }
  [[nodiscard]] std::string next_path() const { return draft_.empty() ? path_of(races_.size() + 1) : draft_; }

  /// Where the race with this number goes, from 1. With no `-o`, that is the first name which no file has.
  [[nodiscard]] std::string path_of(size_t number) const {
    const auto numbered = [](fs::path path, size_t which) {
      return which == 1 ? path
                        : path.replace_filename(cat(path.stem().string(), "-", which, path.extension().string()));
    };
    if (!options_.output.empty()) return numbered(options_.output, is_stream() ? 1 : number);
    size_t free = 1;
    while (fs::exists(fs::symlink_status(numbered("race.yaml", free)))) ++free;
    return numbered("race.yaml", free);
  }

  [[nodiscard]] std::string text_of(const Finding& finding, std::string_view opening) const {
    return cat("# ", opening, finding.story, ".\n", placeholders_.comment(), write_scenario(finding.scenario));
  }

  const HuntOptions& options_;
  const Placeholders& placeholders_;
  Json races_ = Json::array();
  std::string draft_;
};

}  // namespace

int hunt(const HuntOptions& options) {
  if (options.command.empty() && options.scenario.empty())
    throw std::runtime_error("hunt needs -- COMMAND, or a scenario");
  Placeholders placeholders;
  RaceFiles files(options, placeholders);
  const fs::path folder = files.folder();
  const Scenario base = base_of(options, folder, placeholders);
  if (log::is_debugging()) start_debugging(placeholders.secrets());
  const Hunt hunt{.budget = duration_option("--budget", options.budget),
                  .jobs = options.jobs,
                  .faults = options.faults,
                  .seed = options.seed,
                  .shard = take_shard(options.shard),
                  .focus = focus_of(options.like),
                  .keeps_going = options.keep_going,
                  .on_race = [&files](const Finding& race) { files.write_race(race); },
                  .on_draft =
                      [&files](const Finding& draft) {
                        if (!files.is_stream()) files.write_draft(draft);
                      },
                  .secrets = placeholders.secrets()};
  const auto point_to_draft = [&files] {
    return files.draft().empty()
               ? ""
               : cat("Wrote ", printable(files.draft()), " to go on from. It is no confirmed race.\n");
  };
  try {
    const Hunt::Result result = hunt.run(base, folder);
    const bool found = !files.races().empty();
    if (result.best_other() != nullptr && (!found || !files.draft().empty())) files.write_draft(*result.best_other());
    print(options.json ? hunt_json(result, files.races(), files.draft())
                       : closing_words(result, found) + point_to_draft());
    return found ? 0 : 1;
  } catch (const Interrupted&) {
    if (!options.json) print(point_to_draft());
    throw;
  }
}

}  // namespace miscue::cli
