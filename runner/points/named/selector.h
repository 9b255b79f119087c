#pragma once

#include "runner/points/kind.h"

namespace miscue {

/// An agent's hold or mark, or an explicit point in the program. It is known by the name of its point alone.
struct NamedSelector {
  static constexpr KindTraits kTraits{};
  struct Fault {
    bool operator==(const Fault&) const = default;
  };

  static NamedSelector read(Fields& /*point*/, const std::vector<Link>& /*links*/) { return {}; }
  void write(Node& /*point*/) const {}
  static std::optional<Fault> read_fault(Fields& /*inject*/) { return std::nullopt; }
  static void write_fault(const Fault& /*fault*/, Node& /*inject*/) {}
  static void add_sources(const Selection<NamedSelector>& points, const SourceContext& run, PointSources& sources);
  bool operator==(const NamedSelector&) const = default;
};

}  // namespace miscue
