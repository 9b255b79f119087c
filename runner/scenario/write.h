#pragma once

#include "runner/scenario/scenario.h"

/// The one writer. Reading what it writes gives an equal `Scenario`.
///
/// If the scenario was read from a file, whatever has not been changed since is written as that file had it, so that
/// users find their own words and line numbers in reports.
namespace miscue {

Node write_tree(const Scenario& scenario);

/// As a YAML file. With `hidden`, that text stands for each value of an `env`.
std::string write_scenario(const Scenario& scenario, std::string_view hidden = {});

/// Whether the reader's limits let the scenario in, when its file has so many bytes of comments too.
bool fits_in_a_file(const Scenario& scenario, size_t comments);

Node write_command(const Command& command);

/// The parts of a scenario as its file has them, for messages.
class Spelling {
 public:
  explicit Spelling(const Scenario& scenario) : tree_(write_tree(scenario)) {}

  [[nodiscard]] std::string whole() const { return flow(tree_); }
  [[nodiscard]] std::string selector(const Point& point) const;
  [[nodiscard]] std::string entry(EntryId entry) const;
  [[nodiscard]] bool has(std::string_view key) const { return tree_.find(key) != nullptr; }
  /// Where the deepest of these nested keys is that the file has.
  [[nodiscard]] Place place_of(const Strings& keys) const;

 private:
  Node tree_;
};

}  // namespace miscue
