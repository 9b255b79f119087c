#pragma once

#include <variant>

#include "runner/points/kind.h"

namespace miscue {

/// A function or a line of a native program.
struct NativeSelector {
  static constexpr KindTraits kTraits{.picked_by = "function line",
                                      .filters = {"library", R"(a point that has "function" or "line")"},
                                      .faults = {"return", R"(a point that has "function")"},
                                      .injections = "one of delay, return and signal",
                                      .is_traced = true};
  /// What a function returns, without running.
  using Fault = std::variant<int64_t, double>;

  /// The function's name, or the line's file.
  Text name;
  /// 0 for a function.
  int line = 0;
  /// A glob on the program or library that it is in.
  std::optional<Text> library;

  static NativeSelector read(Fields& point, const std::vector<Link>& links);
  void write(Node& point) const;
  std::optional<Fault> read_fault(Fields& inject) const;
  static void write_fault(const Fault& fault, Node& inject);
  static void add_sources(const Selection<NativeSelector>& points, const SourceContext& run, PointSources& sources);
  bool operator==(const NativeSelector&) const = default;
};

}  // namespace miscue
