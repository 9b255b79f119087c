#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "fixture/script/field.h"
#include "runner/model/chain.h"

/// What each kind of point provides. A kind is a folder here, and its selector is listed in kinds.h. That struct has:
///
///     static constexpr KindTraits kTraits;
///     struct Fault;                                             // what only this kind can inject
///     static Selector read(Fields& point, const std::vector<Link>&);
///     void write(Node& point) const;
///     std::optional<Fault> read_fault(Fields& inject) const;
///     static void write_fault(const Fault&, Node& inject);
///     static void add_sources(const Selection<Selector>&, const SourceContext&, PointSources&);
namespace miscue {

struct Link;
struct Point;
class PointSource;
struct SourceContext;
using PointSources = std::vector<std::unique_ptr<PointSource>>;

/// What code that is common to all kinds must know of one. The lists of keys are separated by spaces.
struct KindTraits {
  /// Keys that only this kind takes, and how the error for using one elsewhere goes on after "is for".
  struct OwnKeys {
    std::string_view keys;
    std::string_view are_for;
  };

  /// A point is of this kind if it has one of these.
  std::string_view picked_by;
  OwnKeys filters;
  OwnKeys faults;
  /// All that its `inject` may have, as an error lists it.
  std::string_view injections = "one of delay, error, short and signal";
  /// Whether its operations have an actor, which `process` and its kin can pick and a signal can reach.
  bool has_actor = true;
  /// Whether it needs the program to run under ptrace.
  bool is_traced = false;
};

/// One of the scenario's points, as the source of its kind is given it.
template <typename Selector>
struct Selected {
  PointId id;
  const Point& point;
  const Selector& selector;
};

template <typename Selector>
using Selection = std::vector<Selected<Selector>>;

}  // namespace miscue
