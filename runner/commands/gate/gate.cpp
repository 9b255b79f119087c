#include "runner/commands/gate/gate.h"

#include <algorithm>
#include <filesystem>

#include "fixture/base/shell.h"
#include "runner/batch/batch.h"
#include "runner/commands/gate/checkouts.h"
#include "runner/commands/gate/further_checks.h"
#include "runner/commands/gate/objections.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

class GateRun {
 public:
  GateRun(const Gate& gate, const std::vector<Task>& tasks, const Suite& suite)
      : gate_(gate), tasks_(tasks), suite_(suite) {
    if (!gate.before.revision.empty() || !gate.after.revision.empty() || !gate.mutants.empty()) open_repository();
  }

  void run() {
    const std::vector<Task> before = prepare("before", gate_.before, before_);
    if (!tell(try_before(before))) return;
    std::vector<Task> after = prepare("after", gate_.after, after_);
    for (Task& task : after) task.counts_every_failure = true;
    std::map<size_t, RunRecord> passed;
    std::vector<Summary> summaries = play(after, objection_after, [&](size_t task, const RunRecord& record) {
      // The slowest run has the longest sleep in it.
      if (!passed.contains(task) || passed[task].exit_us < record.exit_us) passed[task] = record;
    });
    for (size_t i = 0; i < after.size() && worst_standing(summaries) == Result::kPass; ++i) {
      if (needs_hunt(summaries[i])) hunt(before[i], after[i], summaries, i);
    }
    if (!tell(summaries)) return;
    for (size_t i = 0; i < after.size(); ++i) {
      const std::optional<Summary> longer =
          summaries[i].stale == 0 ? try_longer_holds(after[i], passed[i], suite_) : std::nullopt;
      if (longer && !tell({*longer})) return;
    }
    for (size_t i = 0; i < after.size(); ++i) {
      // The after side of the others has had a wider hunt.
      std::optional<Summary> moved = needs_hunt(summaries[i])
                                         ? std::nullopt
                                         : hunt_around(after[i], passed[i], gate_.hunt_budget, gate_.hunt_jobs);
      if (moved) return (void)tell({found_by_hunt(*std::move(moved), after[i], kObjectionToMovedWindow)});
    }
    for (const std::string& patch : gate_.mutants) try_mutant(patch);
  }

 private:
  /// Whatever is wrong with the command line is told before anything is built.
  void open_repository() {
    checkouts_.emplace(tasks_.front().base);
    if (!gate_.before.revision.empty()) before_ = checkouts_->commit(gate_.before.revision);
    if (!gate_.after.revision.empty()) after_ = checkouts_->commit(gate_.after.revision);
    for (const Task& task : tasks_) {
      if (!checkouts_->within(task.base))
        throw std::runtime_error(cat(task.file.path, " is not in the same repository as ", tasks_.front().file.path));
    }
    for (const std::string& path : gate_.carried) {
      const std::optional<fs::path> inner = checkouts_->within(path);
      if (!fs::exists(fs::symlink_status(path))) throw std::runtime_error(cat("--carry ", path, ": no such file"));
      if (!inner || *inner == "." || *inner->begin() == ".git")
        throw std::runtime_error(cat("--carry ", path, ": it must be a part of the working tree"));
    }
  }

  std::vector<Summary> try_before(const std::vector<Task>& tasks) {
    std::vector<Summary> summaries = play(tasks, objection_before);
    for (size_t i = 0; i < summaries.size(); ++i) {
      Summary& summary = summaries[i];
      if (summary.runs == 0 || summary.reproduced < summary.runs || summary.told_by_expect > 0 || summary.example->exit)
        continue;
      // The runs were ended as soon as the bug showed, so one more must show how the program ends.
      Task whole = tasks[i];
      whole.repeat = 1;
      whole.runs_to_end = true;
      summary.told_by_expect = summary_of_one(whole).told_by_expect;
      summary.objection = objection_before(summary);
    }
    return summaries;
  }

  void hunt(const Task& before, const Task& after, std::vector<Summary>& summaries, size_t index) {
    Summary& runs = summaries[index];
    Hunted hunted = hunt_on_both_sides(before, after, Duration(runs.duration_us / static_cast<int64_t>(runs.runs)),
                                       gate_.hunt_jobs);
    std::string objection = objection_after_hunt(runs, hunted.found);
    if (!hunted.failure) {
      if (objection.empty()) runs.example->remarks.push_back(note_after_hunt(runs, hunted.found));
      runs.objection = std::move(objection);
      return;
    }
    summaries.push_back(found_by_hunt(*std::move(hunted.failure), after, std::move(objection)));
  }

  Summary found_by_hunt(Summary failure, const Task& after, std::string objection) {
    failure.scenario = after.heading;
    failure.scenario.phase = "after, in the order that a hunt found";
    failure.objection = std::move(objection);
    suite_.on_run(failure.scenario, *failure.example);
    return failure;
  }

  void try_mutant(const std::string& patch) {
    std::vector<Summary> summaries =
        play(prepare("mutant " + patch, gate_.after, after_, fs::absolute(patch)), objection_to_mutant);
    // A mutant takes out one fix, and the other scenarios may be about other bugs.
    const auto catches = [](const Summary& summary) { return summary.objection.empty(); };
    if (std::ranges::any_of(summaries, catches)) std::erase_if(summaries, std::not_fn(catches));
    tell(summaries);
  }

  /// Makes and builds the phase's tree, and gives its tasks. If that fails, it gives one task that has the error.
  std::vector<Task> prepare(const std::string& phase, const Gate::Side& side, const std::string& commit,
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
      task.heading.phase = phase;
      task.base = in_tree(task.base);
      set_variables(task.file.scenario, side.env);
    }
    std::string error = patch.empty() ? "" : checkouts_->apply(patch, tree);
    if (!error.empty()) error = "the patch does not apply\n" + error;
    if (error.empty() && !gate_.build.empty()) {
      const CommandResult built = run_subprocess({"/bin/sh", "-c", stop_at_failure(gate_.build)},
                                                 in_tree(fs::current_path()), side.env, "building " + phase);
      if (built.exit != 0) error = cat("the build failed, with status ", built.exit, "\n", built.out, built.err);
    }
    if (error.empty()) return tasks;
    tasks.resize(1);
    tasks.front().file.errors = error;
    return tasks;
  }

  std::vector<Summary> play(const std::vector<Task>& tasks, std::string (*object)(const Summary&),
                            std::function<void(size_t, const RunRecord&)> on_record = nullptr) {
    std::vector<Summary> summaries;
    Suite suite = suite_;
    suite.on_record = std::move(on_record);
    suite.on_summary = [&](Summary summary) {
      const std::string& error = summary.error;
      summary.objection =
          error.empty() ? object(summary) : cat(summary.scenario.phase, ": ", error.substr(0, error.find('\n')));
      summaries.push_back(std::move(summary));
    };
    suite.run(tasks);
    return summaries;
  }

  /// Returns whether the gate may go on.
  bool tell(const std::vector<Summary>& summaries) {
    std::ranges::for_each(summaries, suite_.on_summary);
    return worst_standing(summaries) == Result::kPass;
  }

  const Gate& gate_;
  const std::vector<Task>& tasks_;
  const Suite& suite_;
  DeferredSignals deferred_;
  std::optional<Checkouts> checkouts_;
  std::string before_;
  std::string after_;
};

}  // namespace

void Gate::run(const std::vector<Task>& tasks, const Suite& suite) const { GateRun(*this, tasks, suite).run(); }

void close_bug(Task& task) {
  if (task.heading.is_open) task.heading.is_open = task.file.scenario.bug->open = false;
}

}  // namespace miscue
