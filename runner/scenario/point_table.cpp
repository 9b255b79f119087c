#include "runner/scenario/point_table.h"

#include <algorithm>

namespace miscue {

std::map<std::string, bool> point_names_in(const std::vector<Agent>& agents) {
  std::map<std::string, bool> optional;
  for (const Agent& agent : agents) {
    for (const PointName& name : agent.point_names) optional.emplace(name.name, true).first->second &= name.optional;
  }
  return optional;
}

PointTable::PointTable(const std::optional<Field>& points, const std::vector<Agent>& agents,
                       const std::vector<Link>& links)
    : in_agents_(point_names_in(agents)) {
  // Every operation is compared with every point that is armed.
  constexpr size_t kMostPoints = 1000;
  if (!points) return;
  const std::vector<MapEntry> entries = points->entries();
  if (entries.size() > kMostPoints) {
    points->fail(cat("there are more points than the limit of ", kMostPoints));
    return;
  }
  // Names first, because a point may refer to one further down.
  for (const MapEntry& entry : entries) points_.push_back({.name = entry.key.string()});
  for (size_t id = 0; id < entries.size(); ++id) {
    Point point = parse(entries[id], links);
    points_[id] = std::move(point);
  }
}

Point PointTable::parse(const MapEntry& entry, const std::vector<Link>& links) {
  Fields fields(entry.value);
  Point point = read_point(entry, fields, links);
  if (point.traits().has_actor) {
    for (const Relation& relation : kRelations)
      point.*relation.relative = parse_relative(fields.find(relation.key), point.name);
  }
  if (const auto in_agent = in_agents_.find(point.name); in_agent != in_agents_.end()) {
    point.optional = in_agent->second;
    if (!point.is_named()) entry.key.fail("an agent has a hold or a mark of this name", "rename one of the two");
  }
  if (const auto optional = fields.find("optional")) point.optional = optional->boolean();
  return point;
}

std::optional<PointId> PointTable::parse_relative(const std::optional<Field>& field, const std::string& own_name) {
  if (!field) return std::nullopt;
  const std::optional<PointId> id = find(field->string());
  if (!id) {
    field->problems().add_unknown(
        field->node(), cat(field->label(), " names ", quote(field->node().text), ", but no point has that name"),
        names());
  } else if (field->is(own_name)) {
    field->fail(field->label() + " needs another point than this one");
  }
  return id;
}

std::optional<PointId> PointTable::find(const std::string& name) {
  const auto declared = std::ranges::find(points_, name, &Point::name);
  if (declared != points_.end()) return declared - points_.begin();
  if (!in_agents_.contains(name)) return std::nullopt;
  points_.push_back({.name = name, .optional = in_agents_[name]});
  return points_.size() - 1;
}

Strings PointTable::names() const {
  Strings names = names_of(points_);
  for (const auto& [name, optional] : in_agents_) {
    if (!is_among(names, name)) names.push_back(name);
  }
  return names;
}

}  // namespace miscue
