#pragma once

#include <optional>
#include <span>
#include <string>

#include "runner/points/kinds.h"

namespace miscue {

/// How an operation is changed.
struct Inject {
  Duration delay{};
  std::optional<int> signal;
  PointKinds::Fault fault;

  [[nodiscard]] bool only_delays() const { return !signal && fault.index() == 0; }
  /// Null unless it has a fault of this kind.
  template <typename Selector>
  [[nodiscard]] const typename Selector::Fault* fault_of() const {
    return std::get_if<typename Selector::Fault>(&fault);
  }
  bool operator==(const Inject&) const = default;
};

/// One operation that a scenario names.
struct Point {
  std::string name;
  PointKinds::Selector selector;

  // These pick the actor.
  std::optional<Matcher> process;
  std::optional<Text> exe;
  std::optional<Text> thread;
  std::optional<PointId> same_as;
  std::optional<PointId> other_than;
  std::optional<PointId> same_thread;
  std::optional<PointId> other_thread;

  int64_t nth = 1;
  bool every = false;
  bool optional = false;
  std::optional<Inject> inject;

  /// Null unless it is of this kind.
  template <typename Selector>
  [[nodiscard]] const Selector* as() const {
    return std::get_if<Selector>(&selector);
  }
  template <typename Selector>
  [[nodiscard]] const typename Selector::Fault* fault_of() const {
    return inject ? inject->fault_of<Selector>() : nullptr;
  }
  [[nodiscard]] const KindTraits& traits() const;
  [[nodiscard]] bool is_named() const { return as<NamedSelector>() != nullptr; }
  /// The errno that the operation must end with, or 0 for success, if the point asks for a result.
  [[nodiscard]] std::optional<int> result() const;
  bool operator==(const Point&) const = default;
};

/// A key that picks a point's actor by the actor of another point.
struct Relation {
  const char* key;
  std::optional<PointId> Point::*relative;
  bool is_of_threads;
  bool wants_same;
};

inline constexpr std::array kRelations = {Relation{"same_as", &Point::same_as, false, true},
                                          Relation{"other_than", &Point::other_than, false, false},
                                          Relation{"same_thread", &Point::same_thread, true, true},
                                          Relation{"other_thread", &Point::other_thread, true, false}};

/// Whether it has no stage `returned`.
bool never_returns(const Point& point);

/// Reads all of a point but `optional` and its relatives, which depend on the rest of the scenario.
Point read_point(const MapEntry& entry, Fields& fields, const std::vector<Link>& links);

/// `all` are the scenario's points, for the names of its relatives.
Node write_point(const Point& point, std::span<const Point> all = {});

}  // namespace miscue
