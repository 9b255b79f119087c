#include "runner/batch/suite.h"

#include "runner/batch/batch.h"
#include "runner/batch/progress.h"
#include "runner/verdict/series.h"

namespace miscue {
namespace {

class RunQueue {
 public:
  RunQueue(const Suite& suite, const std::vector<Task>& tasks) : suite_(suite), tasks_(tasks) {
    for (const Task& task : tasks) {
      summaries_.push_back({task.heading, task.file.errors});
      const size_t verdicts = task.file.errors.empty() ? task.repeat : 0;
      series_.emplace_back(task.file.scenario, Series::Options{verdicts, task.counts_every_failure});
      planned_ += verdicts;
    }
  }

  std::optional<std::pair<size_t, Request>> next() {
    while (told_ < tasks_.size() && series_[told_].is_over()) tell(told_++);
    for (size_t task = told_; task < tasks_.size(); ++task) {
      std::optional<Series::Run> run = series_[task].next();
      if (!run) continue;
      Request request = tasks_[task];
      request.holds = std::move(run->holds);
      under_way_[++last_job_] = {task, run->id};
      return std::pair(last_job_, std::move(request));
    }
    return std::nullopt;
  }

  void take(size_t job, RunRecord record) {
    const auto [task, id] = under_way_.extract(job).mapped();
    if (record.interrupted) return;
    Summary& summary = summaries_[task];
    for (const RunRecord& settled : series_[task].take(id, std::move(record))) {
      RunEvidence run = evidence_of(tasks_[task].file, settled);
      run.number = summary.runs + 1;
      ++done_;
      if (suite_.on_record) suite_.on_record(task, settled);
      suite_.on_run(summary.scenario, run);
      summary.add(std::move(run));
    }
    // What could not be set up once will not be set up the next time either.
    if (summary.count(Result::kError) > 0) series_[task].abandon();
  }

  void show_progress() {
    if (told_ == tasks_.size()) return;
    const Heading& heading = tasks_[told_].heading;
    progress_.show(cat(done_, " of ", counted(planned_, "run"), " done; ", heading.phase,
                       heading.phase.empty() ? "" : ": ", heading.name));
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
  std::vector<Series> series_;
  /// For each job of the batch, its task and the run of that task's series.
  std::map<size_t, std::pair<size_t, size_t>> under_way_;
  Progress progress_;
  size_t last_job_ = 0;
  size_t told_ = 0;
  size_t planned_ = 0;
  size_t done_ = 0;
};

}  // namespace

void Suite::run(const std::vector<Task>& tasks) const {
  RunQueue queue(*this, tasks);
  const Batch batch{
      .next = [&] { return Clock::now() < deadline ? queue.next() : std::nullopt; },
      .take = [&queue](size_t job, RunRecord record) { queue.take(job, std::move(record)); },
      .tick = [&queue] { queue.show_progress(); },
      .jobs = jobs,
      .load = load,
  };
  const int signal = batch.run();
  queue.tell_the_rest();
  if (signal != 0) throw Interrupted{signal};
}

std::optional<Summary> summary_by(const Task& task, Clock::time_point deadline) {
  std::optional<Summary> result;
  const Suite suite{.on_run = [](const Heading&, const RunEvidence&) {},
                    .on_summary = [&result](Summary summary) { result = std::move(summary); },
                    .deadline = deadline};
  suite.run({task});
  return result && (result->runs > 0 || !result->error.empty()) ? result : std::nullopt;
}

Summary summary_of_one(const Task& task) { return summary_by(task, Clock::time_point::max()).value_or(Summary()); }

}  // namespace miscue
