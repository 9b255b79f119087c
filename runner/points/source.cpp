#include "runner/points/source.h"

#include "runner/log/log.h"

namespace miscue {

std::optional<PointId> SourceContext::count(std::span<const PointId> fitting, const Actor& actor) const {
  const std::optional<PointId> became = counter.arrive(fitting, actor);
  for (const PointId id : log::is_debugging() ? fitting : fitting.first(0)) {
    if (id == became) continue;
    log::debug(cat("point ", quote(points[id].name), ": an operation fits, but ",
                   became ? cat("it goes to ", quote(points[*became].name))
                          : cat("nth is ", points[id].nth, " and the count is ", counter.count(id))));
  }
  return became;
}

void SourceContext::explain_miss(PointId point, const OperationRecord& operation, std::string_view key) const {
  const Node selector = write_point(points[point], points);
  log::debug(cat("point ", quote(points[point].name), ": ", phrases.operation(operation), " by ",
                 phrases.process(operation.process, operation.thread), " does not fit ", key, ": ",
                 flow(*selector.find(key))));
}

PointSources make_sources(const SourceContext& run) {
  PointSources sources;
  PointKinds::for_each([&]<typename Selector>(const Selector&) {
    Selection<Selector> own;
    for (PointId id = 0; id < run.points.size(); ++id) {
      if (const auto* selector = run.points[id].as<Selector>()) own.push_back({id, run.points[id], *selector});
    }
    Selector::add_sources(own, run, sources);
  });
  return sources;
}

}  // namespace miscue
