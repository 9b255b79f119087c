#pragma once

#include <deque>

#include "runner/points/code/place_search.h"
#include "runner/points/code/step_log.h"

namespace miscue {

/// A spot at which adapters stop. They know it by its index, and know nothing of the points there.
struct WatchedPlace {
  size_t id = 0;
  Spot spot;
  /// As the program loaded it.
  std::string path;
  /// In the order of the scenario.
  std::set<PointId> points;
  /// Its index in the log of steps, if it has one.
  std::optional<size_t> listed;

  /// One line of the answer to `load`.
  [[nodiscard]] std::string for_adapter() const;
};

/// Decides where the adapters are to stop in each file that a program loads.
class WatchedPlaces {
 public:
  WatchedPlaces(PlaceSearches& searches, Project& project, StepLog* steps)
      : searches_(searches), project_(project), steps_(steps) {}

  /// The names, without folders, of the files that the adapter of this language must ask about.
  [[nodiscard]] std::set<std::string> names_to_watch(Language language) const;
  /// The project's own among those files.
  [[nodiscard]] std::set<std::string> own_paths(Language language) const;
  /// Whether any of them may lie in an installed library.
  [[nodiscard]] bool reaches_libraries(Language language) const;
  [[nodiscard]] bool has_awaits(Language language) const;

  /// The places in a file. `is_loaded` is false while that is only being prepared for a build.
  std::vector<const WatchedPlace*> in(const std::string& path, bool is_loaded);

  /// Null if an adapter has made the id up.
  WatchedPlace* find(std::string_view id);

 private:
  WatchedPlace& place_at(const Spot& spot, const std::string& path);

  PlaceSearches& searches_;
  Project& project_;
  StepLog* steps_;
  std::deque<WatchedPlace> places_;
  std::map<std::tuple<std::string, const SourceFile*, CodeSelector::Kind, int, const Function*>, size_t> ids_;
};

}  // namespace miscue
