#include <algorithm>

#include "runner/batch/shard.h"
#include "runner/cli/commands.h"
#include "runner/evidence/phrases.h"
#include "runner/gate/gate.h"

namespace miscue::cli {
namespace {

/// What `git bisect run` takes for "this commit cannot be tested".
constexpr int kBisectSkip = 125;

/// The same on every machine that was given the same work, wherever it is checked out.
std::string name_of_suite(const std::vector<Task>& tasks, const RunOptions& options) {
  std::string work = cat(options.repeat, " ", options.unforced);
  for (const Task& task : tasks) work += cat("/", base_name(task.file.path));
  return cat(std::hash<std::string>()(work));
}

std::string rerun_command(const Task& task, const RunOptions& options) {
  const std::string& path = task.file.path;
  Strings words = {"miscue", "run", path.starts_with('-') ? "./" + path : path};
  if (options.repeat > 1) words.insert(words.end(), {"--repeat", cat(options.repeat)});
  if (options.load > 0) words.insert(words.end(), {"--load", cat(options.load)});
  if (options.unforced) words.emplace_back("--unforced");
  return shell_words(words);
}

int run_shard(const RunOptions& options) {
  const Shard shard = take_shard(options.shard);
  std::vector<Task> tasks = find_tasks(options.paths, options.reports);
  Dossier opening{.command = "run", .suite = name_of_suite(tasks, options), .shard = shard};
  std::erase_if(tasks, [&shard](const Task& task) { return !shard.has(task.heading.position); });
  for (Task& task : tasks) {
    task.repeat = options.repeat;
    task.request.unforced = options.unforced;
    task.heading.rerun = rerun_command(task, options);
    if (options.bisect) close_bug(task);
  }
  Reporter reporter(options.reports, std::move(opening), tasks);
  const int signal = reporter.suite(options.jobs, options.load).run(tasks);
  if (signal == 0) return exit_status(reporter.finish());
  reporter.finish({"the run was interrupted"});
  die_of(signal);
}

}  // namespace

int run(const RunOptions& options) {
  const int status = run_shard(options);
  return options.bisect && status > 1 ? kBisectSkip : status;
}

}  // namespace miscue::cli
