#pragma once

#include "fixture/script/message_filter.h"
#include "runner/points/kind.h"
#include "runner/points/link/link.h"

namespace miscue {

/// Something that passes on a link.
struct LinkSelector {
  static constexpr KindTraits kTraits{
      .picked_by = "link", .injections = "one of delay, drop, duplicate, cut and reset", .has_actor = false};
  using Fault = LinkFault;

  std::string link;
  Traffic kind = Traffic::kRequest;
  std::optional<Side> from;
  /// The method, path, query and headers are those of the request that it belongs to.
  MessageFilter filter;
  std::optional<int> status;
  /// The type of a server-sent event.
  std::optional<Text> event;

  static LinkSelector read(Fields& point, const std::vector<Link>& links);
  void write(Node& point) const;
  std::optional<Fault> read_fault(Fields& inject) const;
  /// For an `inject` that is one word.
  [[nodiscard]] Fault read_fault_word(const Field& word) const;
  static void write_fault(const Fault& fault, Node& inject);
  static void add_sources(const Selection<LinkSelector>& points, const SourceContext& run, PointSources& sources);
  bool operator==(const LinkSelector&) const = default;
};

}  // namespace miscue
