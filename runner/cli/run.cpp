#include <filesystem>

#include "runner/batch/discover.h"
#include "runner/cli/commands.h"
#include "runner/cli/invocation.h"
#include "runner/log/log.h"
#include "runner/model/phrases.h"
#include "runner/scenario/write.h"

namespace miscue::cli {
namespace {

/// What `git bisect run` takes for "this commit cannot be tested".
constexpr int kBisectSkip = 125;

/// The same on every machine that was given the same work, wherever it is checked out.
std::string name_of_suite(const std::vector<Task>& tasks, const RunOptions& options) {
  std::string work = cat(options.repeat, " ", options.unforced);
  for (const Task& task : tasks) {
    const std::filesystem::path path = std::filesystem::absolute(task.file.path).lexically_normal();
    const std::string inner = path.lexically_relative(std::filesystem::current_path());
    work += cat("\n", inner.starts_with("../") ? base_name(inner) : inner, " ",
                task.file.errors.empty() ? Spelling(task.file.scenario).whole() : "");
  }
  return cat(std::hash<std::string>()(work));
}

std::string rerun_command(const Task& task, const RunOptions& options) {
  const std::string& path = task.file.path;
  Strings words = {invoked_name(), "run", path.starts_with('-') ? "./" + path : path};
  if (options.repeat > 1) words.insert(words.end(), {"--repeat", cat(options.repeat)});
  if (options.load > 0) words.insert(words.end(), {"--load", cat(options.load)});
  if (options.unforced) words.emplace_back("--unforced");
  return shell_words(words);
}

int run_shard(const RunOptions& options) {
  const Shard shard = take_shard(options.shard);
  std::vector<Task> tasks = find_tasks(options);
  SummaryFile opening{.command = "run", .suite = name_of_suite(tasks, options), .shard = shard};
  std::erase_if(tasks, [&shard](const Task& task) { return !shard.has(task.heading.position); });
  for (Task& task : tasks) {
    task.unforced = options.unforced;
    task.heading.rerun = rerun_command(task, options);
    if (options.bisect) close_bug(task);
  }
  Reporter reporter(options, std::move(opening), tasks);
  bool is_bad_commit = false;
  const int status = reporter.run([&](Suite suite) {
    suite.on_summary = [&](Summary summary) {
      // The tasks are in the order of their positions, of which a shard has every nth.
      const Scenario& scenario = tasks[summary.scenario.position / shard.count].file.scenario;
      is_bad_commit = is_bad_commit || (scenario.bug ? summary.bugs_shown : summary.count(Result::kFail)) > 0;
      reporter.add(std::move(summary));
    };
    suite.run(tasks);
  });
  if (!options.bisect || status == 0) return status;
  return is_bad_commit ? exit_status(Result::kFail) : kBisectSkip;
}

}  // namespace

int run(const RunOptions& options) {
  try {
    return run_shard(options);
  } catch (const std::exception& error) {
    // git would take our status 2 for a bad commit.
    if (!options.bisect) throw;
    log::warn(error.what());
    return kBisectSkip;
  }
}

}  // namespace miscue::cli
