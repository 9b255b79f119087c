#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "runner/batch/batch.h"
#include "runner/cli/commands.h"
#include "runner/cli/invocation.h"
#include "runner/commands/fixture/session.h"
#include "runner/points/runtime/adapters.h"
#include "runner/run/children.h"
#include "runner/run/keeper.h"

namespace miscue::cli {
namespace {

/// The same status as for a bad file.
constexpr int kUsageError = 2;
/// Both are far past any use, and only catch a slip.
constexpr size_t kMostRepeats = 10'000'000;
constexpr size_t kMostAtOnce = 256;

/// Declares each subcommand, and keeps the values of its options until it runs.
class CommandLine {
 public:
  /// Declaring them all takes a millisecond, which the commands that a test calls are spared.
  explicit CommandLine(std::string_view wanted) {
    app_.set_version_flag("--version", "miscue " MISCUE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 pass, 1 fail, 2 bad file or usage, 3 missed.");
    if (wanted == "run") {
      add_run();
    } else if (is_among({"wait", "release", "point", "calls", "fixture"}, wanted)) {
      add_drivers();
    } else {
      add_all();
    }
  }

  int perform(int argc, char** argv) {
    gate_.command_line.assign(argv, argv + argc);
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
  void add_all() {
    add_run();
    add_gate_and_report();
    add_hunt();
    add_check_and_build();
    add_trace();
    add_record();
    add_init_and_torture();
    add_drivers();
    add_help();
  }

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

  static void take_jobs(CLI::App* command, auto& jobs) {
    command->add_option("-j,--jobs", jobs, "Runs at a time")->check(CLI::Range(size_t{1}, kMostAtOnce));
    take_debug(command);
  }

  static void take_debug(CLI::App* command) {
    command->add_flag_callback(
        "--debug", [] { start_debugging(Secrets::of_environment()); }, "Say on stderr why each point matches or not");
  }

  static void take_force(CLI::App* command, bool& force) {
    command->add_flag("--force", force, "Replace an output file even if miscue did not write it");
  }

  static void take_reports(CLI::App* command, SuiteOptions& options) {
    command->add_flag("--json", options.json, "Print one JSON document");
    command->add_option("--junit", options.junit, "Write JUnit XML to this file");
    command->add_option("--html", options.html, "Write one page with the timelines to this file");
    command->add_option("--markdown", options.markdown, "Write a summary in Markdown to this file");
    take_force(command, options.force);
    command->add_flag("-v,--verbose", options.verbose, "Show the order and the output of a pass too");
  }

  static void take_scenarios(CLI::App* command, SuiteOptions& options) {
    command->add_option("PATH", options.paths, "Scenario files, or folders of them")->required();
    command->add_option("--repeat", options.repeat, "Run each scenario this many times")
        ->capture_default_str()
        ->check(CLI::Range(size_t{1}, kMostRepeats));
    take_jobs(command, options.jobs);
    command->add_option("--load", options.load, "Busy processes to keep beside the runs")
        ->check(CLI::Range(size_t{0}, kMostAtOnce));
    take_reports(command, options);
    command->add_option("--out", options.out, "Save the evidence of every run under this folder");
    command->add_flag("--keep-secrets", options.keep_secrets, "Leave secrets and the values of env in saved files");
  }

  void add_run() {
    CLI::App* command =
        add("run", "Run scenarios and say whether their order was forced", [this] { return run(run_); });
    take_scenarios(command, run_);
    command->add_flag("--unforced", run_.unforced, "Leave out order and inject, to see the natural failure rate");
    command->add_option("--shard", run_.shard, "Run one part of the scenarios: I/N, with I from 1");
    command->add_flag("--bisect", run_.bisect, "For git bisect run: exit 1 for the bug, and 125 for any other trouble");
  }

  void add_gate_and_report() {
    CLI::App* command =
        add("gate", "Prove a fix: the race is forced before it and gone after it", [this] { return gate(gate_); });
    take_scenarios(command, gate_);
    command->add_option("--before", gate_.gate.before.revision, "The revision without the fix");
    command->add_option("--after", gate_.gate.after.revision, "The revision with it; the working tree by default");
    command->add_option("--build", gate_.gate.build, "The shell line that builds a revision");
    command->add_option("--before-env", gate_.before_env, "NAME=VALUE, without the fix")->allow_extra_args(false);
    command->add_option("--after-env", gate_.after_env, "NAME=VALUE, with the fix")->allow_extra_args(false);
    command->add_option("--mutant", gate_.gate.mutants, "A patch that must bring the bug back")
        ->allow_extra_args(false);
    command->add_option("--hunt", gate_.hunt, "Hunt around the fix for this long; 0s for not at all")
        ->capture_default_str();
    command->add_option("--carry", gate_.gate.carried, "A path that each revision gets from the working tree")
        ->allow_extra_args(false);

    command = add("report", "Merge saved evidence, and report it", [this] { return report(run_); });
    command->add_option("DIR", run_.paths, "Folders with evidence in them")->required();
    take_reports(command, run_);
  }

  void add_hunt() {
    CLI::App* command = add("hunt", "Find an order that makes a command fail, and write it as a scenario",
                            [this] { return hunt(hunt_); });
    command->add_option("SCENARIO", hunt_.scenario, "A scenario to start from, for its agents and services");
    command->add_option("--scenario", hunt_.scenario, "The same, as an option")->excludes("SCENARIO");
    take_command(command, hunt_.command);
    command->add_option("-o,--output", hunt_.output, "The scenario to write; race.yaml by default");
    command->add_option("--like", hunt_.like, "The output of a run that failed: look for that failure");
    take_force(command, hunt_.force);
    command->add_option("--budget", hunt_.budget, "End after this long, give or take one run")->capture_default_str();
    command->add_flag("--keep-going", hunt_.keep_going, "Go on after a race, and write each different one");
    command->add_flag("--faults", hunt_.faults, "Inject errors too");
    take_jobs(command, hunt_.jobs);
    command->add_option("--shard", hunt_.shard, "Try one part of the candidates: I/N, with I from 1");
    command->add_option("--seed", hunt_.seed, "Orders the candidates of equal rank");
    command->add_flag("--json", hunt_.json, "Print one JSON document");
  }

  void add_help() {
    add("doctor", "Say what this machine or container allows", [this] {
      return doctor(flag_);
    })->add_flag("--json", flag_, "Print one JSON document");
    add("describe", "Print the manual page, or a shell's completions", [this] { return describe(app_, name_); })
        ->add_option("FORM", name_, "man, bash, zsh or fish")
        ->required()
        ->check(CLI::IsMember({"man", "bash", "zsh", "fish"}));
  }

  void add_check_and_build() {
    CLI::App* command =
        add("check", "Check scenarios without running them", [this] { return check(run_.paths, flag_); });
    command->add_option("PATH", run_.paths, "Scenario files, or folders of them")->required();
    command->add_flag("--list", flag_, "Only name the files that run would take");
    command = add("build", "Make a fake agent: one file that needs no other", [this] { return build(build_); });
    command->add_option("FILE", build_.file, "The scenario, or an entry of the library")->required();
    command->add_option("-o,--output", build_.output, "The program to write")->required();
    take_force(command, build_.force);
    command->add_option("--agent", build_.agent, "Which agent, if the file has several");
  }

  void add_trace() {
    CLI::App* command =
        add("trace", "Run a command and list its operations as selectors", [this] { return trace(trace_); });
    take_command(command, trace_.command);
    command->add_option("--scenario", trace_.scenario, "Trace an unforced run of this file instead");
    command->add_option("--call", trace_.calls, "Only these families of calls, or line or await")
        ->delimiter(',')
        ->allow_extra_args(false);
    command->add_option("--path", trace_.paths, "Only paths that match this glob")->allow_extra_args(false);
    command->add_option("--process", trace_.process, "Only processes with this in their command line");
    command->add_option("--lines", trace_.libraries, "Also the lines of this library file")->allow_extra_args(false);
    command->add_option("--timeout", trace_.timeout, "End the command after this long")->excludes("--scenario");
    command->add_flag("--all", trace_.all, "Show the system calls of runtimes and test runners too");
    take_debug(command);
  }

  void add_record() {
    CLI::App* command = add("record", "Run one real call of a program, and write an agent that replays it",
                            [this] { return record(recorded_, build_.output, build_.force); });
    command->add_option("-o,--output", build_.output, "The scenario to write")->required();
    take_force(command, build_.force);
    take_command(command, recorded_);
  }

  void add_init_and_torture() {
    CLI::App* command = add("init", "Write a first scenario from the library", [this] { return init(init_); });
    command->add_option("ENTRY", init_.entry, "NAME or DIALECT/NAME")->capture_default_str();
    command->add_option("-o,--output", init_.output, "The file to make")->capture_default_str();
    take_force(command, init_.force);
    command->add_flag("--list", init_.list, "Show the library");
    take_subject(command, init_.subject);

    command = add("torture", "Run a command against every fault in the library", [this] { return torture(torture_); });
    take_subject(command, torture_.subject);
    command->add_option("--only", torture_.only, "Only these entries")->delimiter(',')->allow_extra_args(false);
    command->add_option("--timeout", torture_.timeout, "Call it a hang after this long");
    take_jobs(command, torture_.jobs);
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
    add("fixture", "Serve a test's fixture, on stdin and stdout", [] { return serve_fixture(invoker()); });
  }

  CLI::App app_{"Forces races in unmodified programs, and fakes the agents that they drive.", "miscue"};
  int status_ = kUsageError;
  RunOptions run_;
  /// Three runs of each phase, so that one that went right by chance does not decide.
  GateOptions gate_{{.repeat = 3}};
  HuntOptions hunt_;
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
  if (const std::optional<int> status = serve_as_shim({argv, argv + argc})) return *status;
  // These two are started for every run, and have no use for a parser.
  if (argc == 2 && argv[1] == std::string_view(kKeeperCommand)) return keep();
  if (argc == 2 && argv[1] == std::string_view(kSpinCommand)) return spin();
  if (argc == 3 && argv[1] == std::string_view(kStandInCommand)) return stand_in(argv[2]);
  fill_standard_streams();
  bind_to_launcher();
  // People put it in front of the subcommand too.
  if (argc > 2 && argv[1] == std::string_view("--debug")) std::swap(argv[1], argv[2]);
  return CommandLine(argc > 1 ? argv[1] : "").perform(argc, argv);
}

}  // namespace
}  // namespace miscue::cli

int main(int argc, char** argv) {
  try {
    return miscue::cli::dispatch(argc, argv);
  } catch (const miscue::Interrupted& stop) {
    miscue::cli::die_of(stop.signal);
  } catch (const std::exception& error) {
    fprintf(stderr, "miscue: %s\n", error.what());
    return miscue::cli::kUsageError;
  }
}
