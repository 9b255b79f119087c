#pragma once

#include <string>

#include "fixture/base/surroundings.h"
#include "fixture/journal/state_folder.h"
#include "runner/points/source.h"
#include "runner/run/request.h"
#include "runner/run/server_ports.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// Whether a test runner sets this variable to shard or filter a test, or to get its report. miscue is that test, so
/// the programs that it runs do not get it.
bool is_meant_for_miscue(std::string_view variable);

/// The folders and the environment of one run.
class Workspace {
 public:
  /// Makes the folders.
  Workspace(const Scenario& scenario, const Request& request);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() = default;

  /// Makes the environment, with what `extend` adds before the scenario's own `env`. Then it writes the scenario's
  /// files and agents into the folders.
  void furnish(const Scenario& scenario, const Request& request, const std::function<void(Environment&)>& extend);

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& cwd() const { return cwd_; }
  [[nodiscard]] const StateFolder& state() const { return state_; }

  /// That of the state folder, through a link from /tmp if it would be too long for a socket or need quotes.
  [[nodiscard]] std::string plain_state_path() const;

  /// `path` itself if it is absolute, and otherwise under `$MISCUE_TMP`.
  [[nodiscard]] std::string in_scratch(const std::string& path) const;

  /// For the system under test, which finds the fakes first on its PATH.
  [[nodiscard]] const Environment& program_environment() const { return surroundings_.program; }
  /// For the runner's own commands, which do not.
  [[nodiscard]] const Environment& own_environment() const { return surroundings_.own; }
  [[nodiscard]] Surroundings& surroundings() { return surroundings_; }
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  [[nodiscard]] const Lookup& lookup() const { return lookup_; }

  [[nodiscard]] std::vector<std::pair<std::string, std::string>> named_folders() const;

  /// Whether the disk of the run's folder has no room left.
  [[nodiscard]] bool is_full() const;

  void start_servers(Children& children) { server_ports_.start(children, root_ + "/servers"); }

 private:
  void write_files(const Scenario& scenario, const Request& request) const;
  void build_agents(const Scenario& scenario, const Request& request) const;

  std::string root_;
  StateFolder state_;
  /// The run's `TMPDIR`, which may lead to its folder through a link.
  std::string temporary_;
  std::string cwd_;
  Surroundings surroundings_;
  Environment& program_ = surroundings_.program;
  Lookup lookup_;
  ServerPorts server_ports_;
};

/// A path for a new run's folder, which nobody can guess.
std::string unused_run_folder();

/// Removes a run's folder, also where the program has taken away permissions. It follows no link out of it, and enters
/// no mount. Returns what went wrong, or nothing.
std::string remove_folder(const std::string& path);

}  // namespace miscue
