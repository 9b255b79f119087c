#include <map>

#include "runner/linux/breakpoints/breakpoints.h"
#include "runner/linux/proc.h"
#include "runner/log/log.h"
#include "runner/points/caller_matcher.h"
#include "runner/points/native/symbol_index.h"

namespace miscue {
namespace {

class FrameArrival final : public Arrival {
 public:
  FrameArrival(Breakpoints& breakpoints, const std::shared_ptr<Frame>& frame)
      : breakpoints_(breakpoints), frame_(frame) {}

  bool start(const Inject& inject) override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return frame && breakpoints_.start(*frame, inject.fault_of<NativeSelector>(), inject.signal);
  }
  bool resume() override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return frame && breakpoints_.resume(*frame);
  }
  [[nodiscard]] bool is_asleep() const override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return !frame || frame->is_asleep();
  }

 private:
  Breakpoints& breakpoints_;
  /// The frame owns this, through its callbacks.
  std::weak_ptr<Frame> frame_;
};

OperationRecord record_at(const Location& location, const Caller& caller) {
  OperationRecord seen = caller.record();
  seen.call = location.is_line() ? "line" : "function";
  seen.paths = {location.label};
  return seen;
}

/// Finds the scenario's function and line points among the threads that hit a trap.
class NativeSource final : public PointSource, CodeListener {
 public:
  NativeSource(Selection<NativeSelector> points, const SourceContext& run) : points_(std::move(points)), run_(run) {}

  void arm() override {
    for (const auto& point : points_) {
      searches_.emplace(point.id, Search{{point.id, run_}});
      symbols_.add(point.id, point.selector, run_.lookup);
    }
    if (!points_.empty()) run_.tracer.use(breakpoints_);
  }

  /// Throws if a point would pass for removed though it was only inlined.
  void conclude(RunRecord& record) const override {
    for (const auto& [id, search] : searches_) {
      PointRecord& point = record.points[id];
      if (point.matched) continue;
      if (search.turned_away) point.closest = {*search.turned_away};
      const SymbolIndex::Account account = symbols_.account_for(id);
      if (account.was_inlined || (!search.turned_away && point.fitting == 0)) point.detail = account.text;
      if (account.was_inlined && run_.points[id].optional)
        throw std::runtime_error(cat("the point ", quote(run_.points[id].name), " cannot be seen: ", account.text));
    }
  }

 private:
  const FileHits& hits_in(PointId point, const proc::Mapping& mapping, bool is_program) override {
    return symbols_.hits(point, mapping, is_program);
  }
  [[nodiscard]] std::vector<PointId> points_in(const Caller& caller) const override {
    std::vector<PointId> points;
    for (const auto& [id, search] : searches_) {
      // The runner's own shell calls the C library too.
      if (!caller.command.empty() && search.caller.matches_program(caller)) points.push_back(id);
    }
    return points;
  }

  [[nodiscard]] bool is_wanted(PointId point) const override { return run_.counter.is_armed(point); }
  void on_ambiguity(PointId point, const Caller& caller, const std::set<std::string>& choices) override {
    if (!run_.counter.is_armed(point) || !searches_.at(point).caller.matches_command(caller)) return;
    // About one screen.
    constexpr size_t kMostChoices = 20;
    Strings shown(choices.begin(), choices.end());
    shown.resize(std::min(shown.size(), kMostChoices));
    const Point& unclear = run_.points[point];
    throw std::runtime_error(cat("the point ", quote(unclear.name),
                                 " is ambiguous: ", flow(write_point(unclear, run_.points)), " fits ", choices.size(),
                                 " places in ", base_name(proc::program_paths(caller.thread).front()),
                                 "; write one of:\n  ", join(shown, "\n  ")));
  }

  std::optional<std::pair<PointId, const Location*>> choose(const Caller& caller,
                                                            const AddressSpace::Site& site) override {
    std::vector<PointId> fitting;
    for (const auto& [id, location] : site.points) {
      Search& search = searches_.at(id);
      if (!run_.counter.is_armed(id)) continue;
      const char* key = search.caller.mismatch(caller);
      if (key == nullptr) fitting.push_back(id);
      if (key != nullptr && !search.turned_away) search.turned_away = record_at(*location, caller);
      if (key != nullptr && log::is_debugging()) run_.explain_miss(id, record_at(*location, caller), key);
    }
    const std::optional<PointId> became = run_.count(fitting, caller.actor());
    if (!became) return std::nullopt;
    return *std::ranges::find(site.points, *became, &std::pair<PointId, const Location*>::first);
  }

  void on_frame(PointId point, const Caller& caller, const Location& location,
                const std::shared_ptr<Frame>& frame) override {
    const auto arrival = std::make_shared<FrameArrival>(breakpoints_, frame);
    arrival->point = point;
    arrival->operation = record_at(location, caller);
    frame->on_done = [this, arrival] {
      arrival->operation.result = "ok";
      run_.scheduler.done(*arrival, true);
    };
    frame->on_leaving = [this, arrival] { run_.scheduler.leave(*arrival); };
    frame->on_lost = [this, arrival] { run_.scheduler.lose(*arrival); };
    run_.scheduler.arrive(arrival);
  }

  struct Search {
    CallerMatcher caller;
    /// The first thread that came to it and did not fit its filters.
    std::optional<OperationRecord> turned_away;
  };

  Selection<NativeSelector> points_;
  const SourceContext& run_;
  std::map<PointId, Search> searches_;
  SymbolIndex symbols_;
  Breakpoints breakpoints_{*this};
};

}  // namespace

void NativeSelector::add_sources(const Selection<NativeSelector>& points, const SourceContext& run,
                                 PointSources& sources) {
  sources.push_back(std::make_unique<NativeSource>(points, run));
}

}  // namespace miscue
