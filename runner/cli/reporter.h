#pragma once

#include "runner/batch/suite.h"
#include "runner/evidence/store.h"
#include "runner/report/terminal.h"
#include "runner/scenario/scenario.h"

namespace miscue::cli {

/// What `run` and `gate` share. `report` has only the paths, and those about reports.
struct SuiteOptions {
  Strings paths;
  size_t repeat = 1;
  std::optional<size_t> jobs;
  size_t load = 0;
  bool json = false;
  bool verbose = false;
  bool keep_secrets = false;
  /// Whether a report may take the place of a file that miscue did not write.
  bool force = false;
  std::string out;
  std::string junit;
  std::string markdown;
  std::string html;
};

/// Sends results everywhere that they were asked for. What cannot be written is told, and changes no verdict.
/// Making one throws if a report would replace a file of the user's.
class Reporter {
 public:
  /// For results that are already saved.
  explicit Reporter(SuiteOptions options);
  /// For the results of these tasks, which it saves. `opening` has no scenarios yet.
  Reporter(SuiteOptions options, SummaryFile opening, const std::vector<Task>& tasks);

  /// Gives `work` a suite that reports to this, and finishes, also if that is interrupted. Returns the exit status.
  int run(const std::function<void(Suite)>& work);

  void add(Summary summary);
  void add_secrets(const Assignments& variables);

  /// `gaps` say what is missing from the results. Returns the worst standing.
  Result finish(const Strings& gaps = {});

  /// Whether all that was asked for has been written.
  [[nodiscard]] bool wrote_all() const { return wrote_all_; }

 private:
  void say(int fd, const std::string& text);
  /// Writes all that is saved, or is meant for a machine.
  void write_outputs(const Strings& gaps);
  void save(const std::function<void()>& write);
  [[nodiscard]] const Secrets* secrets() const { return options_.keep_secrets ? nullptr : &secrets_; }

  SuiteOptions options_;
  Style style_;
  Secrets secrets_;
  SummaryFile opening_;
  std::vector<Summary> summaries_;
  std::optional<Store> store_;
  bool wrote_all_ = true;
  bool lost_stdout_ = false;
};

/// The scenarios at the paths, each ready to run. What is wrong with any has been printed.
std::vector<Task> find_tasks(const SuiteOptions& options);

}  // namespace miscue::cli
