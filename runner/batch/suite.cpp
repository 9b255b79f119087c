#include "runner/batch/suite.h"

#include "runner/batch/batch.h"
#include "runner/batch/progress.h"

namespace miscue {
namespace {

class Schedule {
 public:
  Schedule(const Suite& suite, const std::vector<Task>& tasks) : suite_(suite), tasks_(tasks), open_(tasks.size()) {
    for (const Task& task : tasks) {
      summaries_.push_back({task.heading, task.file.errors});
      if (task.file.errors.empty()) planned_ += task.repeat;
    }
  }

  std::optional<std::pair<size_t, Request>> next() {
    // What could not be set up once will not be set up the next time either.
    while (current_ < tasks_.size() && (started_ == tasks_[current_].repeat || !summaries_[current_].error.empty() ||
                                        summaries_[current_].count(Result::kError) > 0)) {
      ++current_;
      started_ = 0;
    }
    while (told_ < current_ && open_[told_] == 0) tell(told_++);
    if (current_ == tasks_.size()) return std::nullopt;
    ++started_;
    ++open_[current_];
    return std::pair(current_, tasks_[current_].request);
  }

  void take(size_t task, const RunRecord& record) {
    --open_[task];
    if (record.interrupted) return;
    Summary& summary = summaries_[task];
    RunEvidence run = evidence_of(tasks_[task].file, record);
    run.number = summary.runs + 1;
    ++done_;
    suite_.on_run(summary.scenario, run);
    summary.add(std::move(run));
  }

  void show_progress() {
    if (told_ == tasks_.size()) return;
    const Heading& heading = tasks_[told_].heading;
    progress_.show(cat(done_, " of ", counted(planned_, "run"), " done; ", heading.stage,
                       heading.stage.empty() ? "" : ": ", heading.name));
  }

  void tell_the_rest() {
    for (; told_ < tasks_.size(); ++told_) {
      if (summaries_[told_].runs > 0) tell(told_);
    }
  }

 private:
  void tell(size_t task) {
    progress_.clear();
    suite_.on_summary(std::move(summaries_[task]));
  }

  const Suite& suite_;
  const std::vector<Task>& tasks_;
  std::vector<Summary> summaries_;
  /// How many runs of each task are under way.
  std::vector<size_t> open_;
  Progress progress_;
  size_t current_ = 0;
  size_t started_ = 0;
  size_t told_ = 0;
  size_t planned_ = 0;
  size_t done_ = 0;
};

}  // namespace

int Suite::run(const std::vector<Task>& tasks) const {
  Schedule schedule(*this, tasks);
  const Batch batch{
      .next = [&schedule] { return schedule.next(); },
      .take = [&schedule](size_t task, const RunRecord& record) { schedule.take(task, record); },
      .tick = [&schedule] { schedule.show_progress(); },
      .jobs = jobs,
      .load = load,
  };
  const int signal = batch.run();
  schedule.tell_the_rest();
  return signal;
}

}  // namespace miscue
