#pragma once

#include "runner/cli/reporter.h"
#include "runner/commands/gate/gate.h"

namespace CLI {
class App;
}

/// One function for each subcommand. Each returns the exit status, or throws: for status 2, or `Interrupted`.
namespace miscue::cli {

struct RunOptions : SuiteOptions {
  bool unforced = false;
  bool bisect = false;
  std::string shard;
};
int run(const RunOptions& options);

struct GateOptions : SuiteOptions {
  /// Without the `env` of its sides, which these two have as it was typed.
  Gate gate;
  Strings before_env;
  Strings after_env;
  std::string hunt = "10s";
  /// As it was typed, for the evidence.
  Strings command_line;
};
int gate(const GateOptions& options);

int report(const SuiteOptions& options);

struct HuntOptions {
  Strings command;
  std::string scenario;
  std::string output;
  std::string budget = "60s";
  std::string like;
  std::string shard;
  /// 0 if it was not given.
  std::optional<size_t> jobs;
  uint64_t seed = 0;
  bool faults = false;
  bool keep_going = false;
  bool force = false;
  bool json = false;
};
int hunt(const HuntOptions& options);

int doctor(bool json);

/// Prints the command line as a manual page (`man`), or as completions for `bash`, `zsh` or `fish`.
int describe(const CLI::App& app, const std::string& form);

/// With `list`, it only names the files that `run` would take.
int check(const Strings& paths, bool list);

struct BuildOptions {
  std::string file;
  std::string output;
  std::string agent;
  bool force = false;
};
int build(const BuildOptions& options);

struct TraceOptions {
  Strings command;
  std::string scenario;
  Strings calls;
  Strings paths;
  Strings libraries;
  std::string process;
  std::string timeout;
  bool all = false;
};
int trace(const TraceOptions& options);

/// What `init` and `torture` put to the test.
struct Subject {
  std::string agent;
  std::string dialect;
  Strings command;
};

struct InitOptions {
  Subject subject;
  std::string entry = "stream-drop";
  std::string output = "scenario.yaml";
  bool list = false;
  bool force = false;
};
int init(const InitOptions& options);

struct TortureOptions {
  Subject subject;
  Strings only;
  std::string timeout;
  size_t jobs = 1;
  bool json = false;
  bool verbose = false;
};
int torture(const TortureOptions& options);

int record(const Strings& command, const std::string& output, bool force);

int wait(const std::string& name, int64_t count, const std::string& timeout);
int release(const std::string& name, bool all);
int point(const std::string& name, bool hold);
int calls(const std::string& agent, bool count);

/// Writes to standard output, and throws if that fails.
void print(std::string_view text);

/// Prints what is wrong with the file, and returns whether anything is.
bool report_errors(const ScenarioFile& file);

/// A scenario that runs the subject's command beside an agent from the library. Throws if there is no such agent.
Scenario scenario_around(const Subject& subject, const std::string& entry);

/// Throws unless a scenario file can hold these words.
void require_utf8(const Strings& command);

/// Throws, naming the option, unless the text is a duration.
Duration duration_option(const std::string& option, const std::string& text);

/// Ends this process by the signal that interrupted it, so that a shell that runs it in a loop stops too.
[[noreturn]] void die_of(int signal);

}  // namespace miscue::cli
