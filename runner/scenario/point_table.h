#pragma once

#include <map>

#include "fixture/script/agent.h"
#include "runner/points/point.h"

namespace miscue {

/// The names of the agents' holds and marks, each with whether it is optional wherever it stands.
std::map<std::string, bool> point_names_in(const std::vector<Agent>& agents);

/// The points of a scenario while it is read. An agent's hold or mark becomes one when something first names it.
class PointTable {
 public:
  PointTable(const std::optional<Field>& points, const std::vector<Agent>& agents, const std::vector<Link>& links);

  std::optional<PointId> find(const std::string& name);
  [[nodiscard]] const Point& at(PointId id) const { return points_[id]; }
  [[nodiscard]] Strings names() const;
  std::vector<Point> take() { return std::move(points_); }

 private:
  Point parse(const MapEntry& entry, const std::vector<Link>& links);
  std::optional<PointId> parse_relative(const std::optional<Field>& field, const std::string& own_name);

  std::vector<Point> points_;
  std::map<std::string, bool> in_agents_;
};

}  // namespace miscue
