#include "runner/cli/reporter.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "fixture/base/posix.h"
#include "fixture/base/surroundings.h"
#include "runner/batch/batch.h"
#include "runner/batch/discover.h"
#include "runner/batch/progress.h"
#include "runner/cli/commands.h"
#include "runner/cli/output_file.h"
#include "runner/log/log.h"
#include "runner/report/formats.h"
#include "runner/report/wording.h"

namespace miscue::cli {
namespace {

struct ReportFile {
  OutputFile file;
  std::string (*render)(const std::vector<Summary>&, const Strings& gaps);
};

std::vector<ReportFile> report_files(const SuiteOptions& options) {
  using Kind = OutputFile::Kind;
  std::vector<ReportFile> files;
  if (!options.junit.empty()) files.push_back({{options.junit, Kind::kJunit, options.force}, junit_report});
  if (!options.html.empty()) files.push_back({{options.html, Kind::kHtml, options.force}, html_report});
  if (!options.markdown.empty()) files.push_back({{options.markdown, Kind::kMarkdown, options.force}, markdown_report});
  return files;
}

}  // namespace

Reporter::Reporter(SuiteOptions options)
    : options_(std::move(options)),
      style_{options_.verbose, is_smart_terminal(STDOUT_FILENO) && variable_or_empty("NO_COLOR").empty()} {
  for (const ReportFile& report : report_files(options_)) report.file.require_free();
  // A limit on the size of files is one more way for a disk to be full.
  std::signal(SIGXFSZ, SIG_IGN);
  // A reader that has gone, such as head, must not cost the verdict and the files.
  std::signal(SIGPIPE, SIG_IGN);
}

Reporter::Reporter(SuiteOptions options, SummaryFile opening, const std::vector<Task>& tasks)
    : Reporter(std::move(options)) {
  opening_ = std::move(opening);
  opening_.origin = Origin::here();
  secrets_ = Secrets::of_environment();
  for (const Task& task : tasks) {
    secrets_ = secrets_of(task.file.scenario, std::move(secrets_));
    secrets_.find_in_settings(task.file.errors);
  }
  store_.emplace(options_.out, opening_, secrets());
}

int Reporter::run(const std::function<void(Suite)>& work) {
  try {
    work({[this](const Heading& scenario, const RunEvidence& run) { store_->keep(scenario, run); },
          [this](Summary summary) { add(std::move(summary)); }, options_.jobs.value_or(1), options_.load});
  } catch (const Interrupted&) {
    finish({cat("the ", opening_.command, " was interrupted")});
    throw;
  }
  return exit_status(finish());
}

void Reporter::add_secrets(const Assignments& variables) {
  for (const auto& [name, value] : variables) secrets_.find_in_variable(name, value);
}

void Reporter::add(Summary summary) {
  // A file's errors were printed as it was read.
  const bool is_told = store_ && !summary.error.empty() && summary.scenario.phase.empty();
  if (!options_.json && !is_told) say(STDOUT_FILENO, terminal_report(summary, style_));
  summaries_.push_back(std::move(summary));
}

Result Reporter::finish(const Strings& gaps) {
  if (!options_.json && gaps.empty() && (summaries_.size() != 1 || is_gate(summaries_)))
    say(STDOUT_FILENO, terminal_conclusion(summaries_, style_));
  for (const std::string& gap : gaps) log::warn(defused("incomplete: " + printable(gap)));
  const Result worst = worst_standing(summaries_);
  write_outputs(gaps);
  if (store_ && !store_->trouble().empty()) {
    log::warn("some evidence could not be saved: " + store_->trouble());
  } else if (store_ && !store_->folder().empty() && !options_.json) {
    say(STDOUT_FILENO, cat("evidence: ", printable(store_->folder()), "\n"));
  }
  return worst;
}

void Reporter::write_outputs(const Strings& gaps) {
  SummaryFile file = opening_;
  file.complete = gaps.empty();
  file.scenarios = std::move(summaries_);
  if (store_) store_->close(file);
  const std::string job_summary = variable_or_empty("GITHUB_STEP_SUMMARY");
  const bool annotates = variable_or_empty("GITHUB_ACTIONS") == "true";
  if (!options_.json && !annotates && report_files(options_).empty() && job_summary.empty()) return;
  // Each is made from the evidence as it is saved, so none can have a secret that the evidence has not.
  if (store_) file = parse_summary_file(to_text(file, secrets()));
  if (options_.json) say(STDOUT_FILENO, json_report(file.scenarios, gaps));
  if (annotates)
    say(options_.json ? STDERR_FILENO : STDOUT_FILENO,
        github_annotations(file.scenarios, variable_or_empty("GITHUB_WORKSPACE")));
  for (const ReportFile& report : report_files(options_))
    save([&] { report.file.write(report.render(file.scenarios, gaps)); });
  if (job_summary.empty()) return;
  save([&] {
    write_all(create_file(job_summary, O_WRONLY | O_APPEND).get(), markdown_report(file.scenarios, gaps), job_summary);
  });
}

void Reporter::save(const std::function<void()>& write) {
  try {
    write();
  } catch (const std::runtime_error& error) {
    wrote_all_ = false;
    log::warn(cat("a report could not be saved: ", error.what()));
  }
}

void Reporter::say(int fd, const std::string& text) {
  try {
    write_all(lost_stdout_ ? STDERR_FILENO : fd, text, "the report");
  } catch (const std::system_error& error) {
    wrote_all_ = false;
    if (std::exchange(lost_stdout_, true)) return;
    log::warn(error.what());
    fputs(text.c_str(), stderr);
  }
}

std::vector<Task> find_tasks(const SuiteOptions& options) {
  std::vector<Task> tasks;
  for (ScenarioFile& file : discover(options.paths, Purpose::kRun)) {
    Heading heading = heading_of(file, options.keep_secrets);
    heading.position = tasks.size();
    tasks.push_back({report_errors(file) ? Request{std::move(file)} : request_for(std::move(file)), std::move(heading),
                     options.repeat});
  }
  return tasks;
}

}  // namespace miscue::cli
