#include "runner/gate/gate.h"

#include <algorithm>
#include <filesystem>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/gate/checkouts.h"
#include "runner/gate/objections.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

constexpr int kMorePatience = 10;

void reparse(Task& task) {
  Problems problems;
  task.file.scenario = parse_scenario(task.request.scenario, problems);
  if (!problems.empty()) throw std::runtime_error(problems.render(task.file.path, ""));
}

void set_duration(Node& scenario, const std::string& key, Duration duration) {
  scenario.take(key);
  scenario.add(key, Node::scalar(in_milliseconds(std::min<Duration>(duration, kLongestWait))));
}

Task with_more_patience(Task task) {
  const Scenario& scenario = task.file.scenario;
  set_duration(task.request.scenario, "patience", kMorePatience * scenario.patience);
  set_duration(task.request.scenario, "timeout", kMorePatience * scenario.timeout);
  task.heading.stage = "after, with ten times the patience";
  task.repeat = 1;
  reparse(task);
  return task;
}

class Proof {
 public:
  Proof(const FixGate& gate, const std::vector<Task>& tasks, const Suite& suite)
      : gate_(gate), tasks_(tasks), suite_(suite) {
    if (!gate.before.revision.empty() || !gate.after.revision.empty() || !gate.mutants.empty()) open_repository();
  }

  void run() {
    if (!tell(play(prepare("before", gate_.before, before_), objection_before))) return;
    const std::vector<Task> after = prepare("after", gate_.after, after_);
    const std::vector<Summary> summaries = play(after, objection_after);
    if (!tell(summaries)) return;
    std::vector<Task> doubtful;
    for (size_t i = 0; i < summaries.size(); ++i) {
      if (summaries[i].impatient > 0) doubtful.push_back(with_more_patience(after[i]));
    }
    if (!tell(play(doubtful, objection_with_patience))) return;
    for (const std::string& patch : gate_.mutants) try_mutant(patch);
  }

 private:
  /// Whatever is wrong with the command line is told before anything is built.
  void open_repository() {
    checkouts_.emplace(tasks_.front().request.base);
    if (!gate_.before.revision.empty()) before_ = checkouts_->commit(gate_.before.revision);
    if (!gate_.after.revision.empty()) after_ = checkouts_->commit(gate_.after.revision);
    for (const Task& task : tasks_) {
      if (!checkouts_->within(task.request.base))
        throw std::runtime_error(cat(task.file.path, " is not in the same repository as ", tasks_.front().file.path));
    }
    for (const std::string& path : gate_.carried) {
      const std::optional<fs::path> inner = checkouts_->within(path);
      if (!fs::exists(fs::symlink_status(path))) throw std::runtime_error(cat("--carry ", path, ": no such file"));
      if (!inner || *inner == "." || *inner->begin() == ".git")
        throw std::runtime_error(cat("--carry ", path, ": it must be a part of the working tree"));
    }
  }

  void try_mutant(const std::string& patch) {
    std::vector<Summary> summaries =
        play(prepare("mutant " + patch, gate_.after, after_, fs::absolute(patch)), objection_to_mutant);
    // A mutant takes out one fix, and the other scenarios may be about other bugs.
    const auto catches = [](const Summary& summary) { return summary.objection.empty(); };
    if (std::ranges::any_of(summaries, catches)) std::erase_if(summaries, std::not_fn(catches));
    tell(summaries);
  }

  /// Makes and builds the stage's tree, and gives its tasks. If that fails, it gives one task that has the error.
  std::vector<Task> prepare(const std::string& stage, const FixGate::Side& side, const std::string& commit,
                            const std::string& patch = {}) {
    std::vector<Task> tasks = tasks_;
    const fs::path tree = checkouts_ ? checkouts_->make(commit) : fs::path();
    const auto in_tree = [&](const std::string& folder) {
      if (!checkouts_) return folder;
      const fs::path path = tree / checkouts_->within(folder).value_or(".");
      fs::create_directories(path);
      return fs::canonical(path).string();
    };
    for (const std::string& path : checkouts_ ? gate_.carried : Strings())
      checkouts_->carry(*checkouts_->within(path), tree);
    for (Task& task : tasks) {
      task.heading.stage = stage;
      task.request.base = in_tree(task.request.base);
      set_variables(task.request.scenario, side.env);
      reparse(task);
    }
    std::string error = patch.empty() ? "" : Checkouts::apply(patch, tree);
    if (!error.empty()) error = "the patch does not apply\n" + error;
    if (error.empty() && !gate_.build.empty()) {
      const Errand::Outcome built =
          Errand{{"/bin/sh", "-c", gate_.build}, in_tree(fs::current_path()), side.env, "building " + stage}.run();
      if (built.exit != 0) error = cat("the build failed, with status ", built.exit, "\n", built.out, built.err);
    }
    if (error.empty()) return tasks;
    tasks.resize(1);
    tasks.front().file.errors = error;
    return tasks;
  }

  std::vector<Summary> play(const std::vector<Task>& tasks, std::string (*object)(const Summary&)) {
    std::vector<Summary> summaries;
    Suite suite = suite_;
    suite.on_summary = [&](Summary summary) {
      const std::string& error = summary.error;
      summary.objection =
          error.empty() ? object(summary) : cat(summary.scenario.stage, ": ", error.substr(0, error.find('\n')));
      summaries.push_back(std::move(summary));
    };
    if (const int signal = suite.run(tasks)) throw Interrupted{signal};
    return summaries;
  }

  /// Returns whether the gate may go on.
  bool tell(const std::vector<Summary>& summaries) {
    std::ranges::for_each(summaries, suite_.on_summary);
    return worst_standing(summaries) == Result::kPass;
  }

  const FixGate& gate_;
  const std::vector<Task>& tasks_;
  const Suite& suite_;
  DeferredSignals deferred_;
  std::optional<Checkouts> checkouts_;
  std::string before_;
  std::string after_;
};

}  // namespace

void FixGate::run(const std::vector<Task>& tasks, const Suite& suite) const { Proof(*this, tasks, suite).run(); }

void close_bug(Task& task) {
  if (!task.file.errors.empty() || !task.heading.is_open) return;
  Node bug = *task.request.scenario.take("bug");
  bug.take("open");
  task.request.scenario.add("bug", std::move(bug));
  task.heading.is_open = task.file.scenario.bug->open = false;
}

}  // namespace miscue
