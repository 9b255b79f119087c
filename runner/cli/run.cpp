#include <algorithm>
#include <cstdio>

#include "runner/batch/batch.h"
#include "runner/batch/discover.h"
#include "runner/cli/commands.h"
#include "runner/report/json_report.h"
#include "runner/report/terminal.h"

namespace miscue::cli {
namespace {

/// Hands out the runs of each file in turn, and reports each file, in that same order, once its runs are all back.
class Schedule {
 public:
  Schedule(const std::vector<ScenarioFile>& files, const RunOptions& options) : options_(options), open_(files.size()) {
    for (const ScenarioFile& file : files) summaries_.push_back({.file = &file});
  }

  std::optional<std::pair<size_t, Request>> next() {
    // What could not be set up once will not be set up the next time either.
    while (current_ < summaries_.size() && (started_ == options_.repeat || !summaries_[current_].file->errors.empty() ||
                                            summaries_[current_].count(Result::kError) > 0)) {
      ++current_;
      started_ = 0;
    }
    for (; reported_ < current_ && open_[reported_] == 0; ++reported_) report(summaries_[reported_]);
    if (current_ == summaries_.size()) return std::nullopt;
    ++started_;
    ++open_[current_];
    Request request = request_for(*summaries_[current_].file);
    request.unforced = options_.unforced;
    return std::pair(current_, std::move(request));
  }

  void take(size_t file, RunRecord record) {
    --open_[file];
    if (!record.interrupted) summaries_[file].add(std::move(record));
  }

  /// After an interruption, leaves only the files that have something to tell.
  void cut_short() {
    for (; reported_ < summaries_.size(); ++reported_) {
      if (summaries_[reported_].runs > 0) report(summaries_[reported_]);
    }
    std::erase_if(summaries_, [](const Summary& summary) { return summary.runs == 0 && summary.file->errors.empty(); });
  }

  [[nodiscard]] const std::vector<Summary>& summaries() const { return summaries_; }

 private:
  void report(const Summary& summary) const {
    if (!options_.json && summary.file->errors.empty()) print(terminal_report(summary, options_.verbose));
  }

  const RunOptions& options_;
  std::vector<Summary> summaries_;
  std::vector<size_t> open_;
  size_t current_ = 0;
  size_t started_ = 0;
  size_t reported_ = 0;
};

}  // namespace

int run(const RunOptions& options) {
  const std::vector<ScenarioFile> files = discover(options.paths, Purpose::kRun);
  for (const ScenarioFile& file : files) report_errors(file);

  Schedule schedule(files, options);
  const Batch batch{
      .next = [&] { return schedule.next(); },
      .take = [&](size_t file, RunRecord record) { schedule.take(file, std::move(record)); },
      .jobs = options.jobs,
      .load = options.load,
  };
  const int signal = batch.run();
  if (signal != 0) schedule.cut_short();

  const std::vector<Summary>& summaries = schedule.summaries();
  if (options.json) print(json_report(summaries));
  if (signal != 0) die_of(signal);
  if (!options.json && summaries.size() > 1) print(terminal_totals(summaries));
  return exit_status(std::ranges::max_element(summaries, {}, &Summary::result)->result());
}

}  // namespace miscue::cli
