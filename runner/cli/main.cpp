#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "runner/batch/batch.h"
#include "runner/cli/commands.h"
#include "runner/keeper/children.h"
#include "runner/keeper/keeper.h"
#include "runner/session/session.h"

namespace miscue::cli {
namespace {

constexpr int kUsageError = 2;
constexpr size_t kMostRepeats = 10'000'000;
constexpr size_t kMostAtOnce = 256;

/// Declares each subcommand, and keeps the values of its options until it runs.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "miscue " MISCUE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 pass, 1 fail, 2 bad file or usage, 3 missed.");
    add_run();
    add_check_and_build();
    add_trace();
    add_record();
    add_init_and_torture();
    add_drivers();
  }

  int perform(int argc, char** argv) {
    // CLI11 would take a command's own words for our subcommands and options.
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    const bool has_command = argc > 1 && commands_.contains(argv[1]) && dashes != argv + argc;
    if (has_command) commands_.at(argv[1])->assign(dashes + 1, argv + argc);
    try {
      app_.parse(has_command ? static_cast<int>(dashes - argv) : argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kUsageError;
    }
    if (app_.get_subcommands().empty()) fputs(app_.help().c_str(), stderr);
    return status_;
  }

 private:
  CLI::App* add(const char* name, const char* summary, std::function<int()> action) {
    return app_.add_subcommand(name, summary)->callback([this, action = std::move(action)] { status_ = action(); });
  }

  void take_command(CLI::App* command, Strings& words) {
    command->add_option("COMMAND", words, "The command, after --");
    commands_[command->get_name()] = &words;
  }

  void take_subject(CLI::App* command, Subject& subject) {
    command->add_option("--agent", subject.agent, "The name that the command finds the agent by, on PATH");
    command->add_option("--dialect", subject.dialect, "How the agent speaks; codex-exec by default");
    take_command(command, subject.command);
  }

  void add_run() {
    CLI::App* command =
        add("run", "Run scenarios and say whether their order was forced", [this] { return run(run_); });
    command->add_option("PATH", run_.paths, "Scenario files, or folders of them")->required();
    command->add_option("--repeat", run_.repeat, "Run each scenario this many times")
        ->check(CLI::Range(size_t{1}, kMostRepeats));
    command->add_option("-j,--jobs", run_.jobs, "Runs at a time")->check(CLI::Range(size_t{1}, kMostAtOnce));
    command->add_option("--load", run_.load, "Busy processes to keep beside the runs")
        ->check(CLI::Range(size_t{0}, kMostAtOnce));
    command->add_flag("--unforced", run_.unforced, "Leave out order and inject, to see the natural failure rate");
    command->add_flag("--json", run_.json, "Print one JSON document");
    command->add_flag("-v,--verbose", run_.verbose, "Show the order and the output of a pass too");
  }

  void add_check_and_build() {
    add("check", "Check scenarios without running them", [this] { return check(run_.paths); })
        ->add_option("PATH", run_.paths, "Scenario files, or folders of them")
        ->required();
    CLI::App* command =
        add("build", "Make a fake agent: one file that needs no other", [this] { return build(build_); });
    command->add_option("FILE", build_.file, "The scenario, or an entry of the library")->required();
    command->add_option("-o,--output", build_.output, "The program to write")->required();
    command->add_option("--agent", build_.agent, "Which agent, if the file has several");
  }

  void add_trace() {
    CLI::App* command =
        add("trace", "Run a command and list its operations as selectors", [this] { return trace(trace_); });
    take_command(command, trace_.command);
    command->add_option("--scenario", trace_.scenario, "Trace an unforced run of this file instead");
    command->add_option("--call", trace_.calls, "Only these families")->delimiter(',')->allow_extra_args(false);
    command->add_option("--path", trace_.paths, "Only paths that match this glob")->allow_extra_args(false);
    command->add_option("--process", trace_.process, "Only processes with this in their command line");
    command->add_option("--timeout", trace_.timeout, "End the command after this long")->excludes("--scenario");
    command->add_flag("--all", trace_.all, "Show start-up noise too");
  }

  void add_record() {
    CLI::App* command = add("record", "Run one real call of a program, and write an agent that replays it",
                            [this] { return record(recorded_, build_.output); });
    command->add_option("-o,--output", build_.output, "The scenario to write")->required();
    take_command(command, recorded_);
  }

  void add_init_and_torture() {
    CLI::App* command = add("init", "Write a first scenario from the library", [this] { return init(init_); });
    command->add_option("ENTRY", init_.entry, "NAME or DIALECT/NAME")->capture_default_str();
    command->add_option("-o,--output", init_.output, "The file to make")->capture_default_str();
    command->add_flag("--list", init_.list, "Show the library");
    take_subject(command, init_.subject);

    command = add("torture", "Run a command against every fault in the library", [this] { return torture(torture_); });
    take_subject(command, torture_.subject);
    command->add_option("--only", torture_.only, "Only these entries")->delimiter(',')->allow_extra_args(false);
    command->add_option("--timeout", torture_.timeout, "Call it a hang after this long");
    command->add_option("-j,--jobs", torture_.jobs, "Runs at a time")->check(CLI::Range(size_t{1}, kMostAtOnce));
    command->add_flag("--json", torture_.json, "Print one JSON document");
    command->add_flag("-v,--verbose", torture_.verbose, "Show the run behind each finding");
  }

  void add_drivers() {
    const auto with_name = [this](CLI::App* command) {
      command->add_option("NAME", name_, "The name of a hold or a mark")->required();
      return command;
    };
    CLI::App* command = with_name(
        add("wait", "Wait until a hold or a mark has been reached", [this] { return wait(name_, count_, timeout_); }));
    command->add_option("--count", count_, "How many times in all")->check(CLI::Range(int64_t{1}, INT64_MAX));
    command->add_option("--timeout", timeout_, "Exit 1 after this long")->capture_default_str();
    with_name(add("release", "Free the oldest hold of a name, or the next to come", [this] {
      return release(name_, flag_);
    }))->add_flag("--all", flag_, "Free all, now and from now on");
    with_name(add("point", "Mark a point in a script", [this] {
      return point(name_, flag_);
    }))->add_flag("--hold", flag_, "Wait for a release if no order names it");
    command = add("calls", "Print each call of the agents as a line of JSON", [this] { return calls(name_, flag_); });
    command->add_option("AGENT", name_, "Only this agent");
    command->add_flag("--count", flag_, "Print only how many");
    add("fixture", "Serve a test's fixture, on stdin and stdout", serve_fixture);
  }

  CLI::App app_{"Forces races in unmodified programs, and fakes the agents that they drive.", "miscue"};
  int status_ = kUsageError;
  RunOptions run_;
  BuildOptions build_;
  TraceOptions trace_;
  InitOptions init_;
  TortureOptions torture_;
  Strings recorded_;
  /// Where each subcommand that takes a command keeps it.
  std::map<std::string, Strings*> commands_;
  std::string name_;
  int64_t count_ = 1;
  std::string timeout_ = "10s";
  bool flag_ = false;
};

/// Otherwise the next descriptor that we open would be taken for one of these.
void fill_standard_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int dispatch(int argc, char** argv) {
  // These two are started for every run, and have no use for a parser.
  if (argc == 2 && argv[1] == std::string_view(kKeeperCommand)) return keep();
  if (argc == 2 && argv[1] == std::string_view(kSpinCommand)) return spin();
  if (argc == 2 && argv[1] == std::string_view(kStandInCommand)) return stand_in();
  fill_standard_streams();
  return CommandLine().perform(argc, argv);
}

}  // namespace
}  // namespace miscue::cli

int main(int argc, char** argv) {
  try {
    return miscue::cli::dispatch(argc, argv);
  } catch (const std::exception& error) {
    fprintf(stderr, "miscue: %s\n", error.what());
    return miscue::cli::kUsageError;
  }
}
