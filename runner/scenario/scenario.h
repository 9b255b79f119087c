#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fixture/script/agent.h"
#include "runner/points/point.h"
#include "runner/scenario/checks.h"
#include "runner/scenario/entries.h"
#include "runner/secrets/secrets.h"

namespace miscue {

/// A shell line, or a list of arguments.
struct Command {
  std::string line;
  std::vector<Text> args;

  /// These very words, with nothing in them that would expand.
  static Command literal(const Strings& words);

  [[nodiscard]] bool is_shell_line() const { return args.empty(); }
  bool operator==(const Command&) const = default;
};

struct Service {
  std::string name;
  Command run;
  /// `stdout` and `stderr` are the service's own.
  Checks ready;

  bool operator==(const Service&) const = default;
};

struct SeedFile {
  Text path;
  std::string content;

  bool operator==(const SeedFile&) const = default;
};

struct Bug {
  Checks shows;
  bool open = false;

  bool operator==(const Bug&) const = default;
};

/// All that a scenario file says, as a value that code can build, change and compare. Only the reader and the writer
/// know how a file spells it.
struct Scenario {
  static constexpr int kFormat = 1;
  /// Longer than a test that anyone would run in a loop, and short enough for CI to report a hang by itself.
  static constexpr Duration kUsualTimeout = std::chrono::seconds(60);

  /// The tree that it was read from, and what the writer made of the scenario at that time.
  struct Origin {
    Node file;
    Node as_read;
  };

  std::string name;
  /// Nothing in a file that only describes agents.
  std::optional<Command> run;
  std::optional<Text> cwd;
  std::vector<std::pair<std::string, Text>> env;
  bool private_home = false;
  bool isolates_network = false;
  std::vector<SeedFile> files;
  std::vector<Command> setup;
  std::vector<Service> services;
  /// Agents, and then servers. The one agent of a file that is a bare list has no name.
  std::vector<Agent> agents;
  std::vector<Link> links;
  /// Whether pages in a browser may bring points.
  bool browser = false;
  std::vector<Point> points;
  Entries order;
  Checks expect{.exit = ExitCheck{0}};
  std::optional<Bug> bug;
  Duration timeout = kUsualTimeout;
  /// The longest hold that a correct program must put up with.
  std::optional<Duration> patience;
  Provenance<std::shared_ptr<const Origin>> origin;

  /// Every set of checks, wherever it stands.
  [[nodiscard]] std::vector<const Checks*> all_checks() const;
  /// Whether the order names the point.
  [[nodiscard]] bool orders(PointId point) const;
  [[nodiscard]] bool is_one_agent() const { return agents.size() == 1 && agents.front().name.empty(); }
  bool operator==(const Scenario&) const = default;
};

using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Puts the variables into a scenario's `env`, in place of any that it has of the same names.
void set_variables(Scenario& scenario, const Assignments& variables);

/// The secrets that are known already, and those among the variables that the scenario sets.
Secrets secrets_of(const Scenario& scenario, Secrets secrets = Secrets::of_environment());

}  // namespace miscue
