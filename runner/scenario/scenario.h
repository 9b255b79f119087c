#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fixture/script/agent.h"
#include "runner/points/point.h"
#include "runner/scenario/checks.h"
#include "runner/scenario/entries.h"

namespace miscue {

/// A shell line, or a list of arguments.
struct Command {
  std::string line;
  std::vector<Text> args;

  [[nodiscard]] bool is_shell_line() const { return args.empty(); }
};

struct Service {
  std::string name;
  Command run;
  /// `stdout` and `stderr` are the service's own.
  Checks ready;
};

struct SeedFile {
  Text path;
  std::string content;
};

struct Bug {
  Checks shows;
  bool open = false;
};

/// A whole scenario file.
struct Scenario {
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
  /// The one agent of a file that is a bare list has no name.
  std::vector<Agent> agents;
  std::vector<Link> links;
  /// Whether pages in a browser may bring points.
  bool browser = false;
  std::vector<Point> points;
  Entries order;
  Checks expect;
  std::optional<Bug> bug;
  Duration timeout = std::chrono::seconds(60);
  /// The longest hold that a correct program must put up with.
  std::optional<Duration> patience;

  /// Every set of checks, wherever it stands.
  [[nodiscard]] std::vector<const Checks*> all_checks() const;
};

/// Whether the file is only the script of one agent, which has no name.
bool is_one_agent(const Node& root);

/// The result means something only if no problem was added.
Scenario parse_scenario(const Node& root, Problems& problems);

}  // namespace miscue
