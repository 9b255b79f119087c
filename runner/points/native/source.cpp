#include "runner/points/native/source.h"

#include "runner/linux/proc.h"

namespace miscue {
namespace {

class FrameArrival final : public Arrival {
 public:
  FrameArrival(Breakpoints& breakpoints, const std::shared_ptr<Frame>& frame)
      : breakpoints_(breakpoints), frame_(frame) {}

  bool start(const Inject& inject) override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return frame && breakpoints_.start(*frame, inject);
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
  return {.pid = caller.pid,
          .process = std::string(caller.command),
          .thread = caller.thread == caller.pid ? "" : proc::thread_name(caller.thread),
          .call = location.is_line() ? "line" : "function",
          .paths = {location.label}};
}

}  // namespace

CodePoints::CodePoints(const Scenario& scenario, const Workspace& workspace, MatchCounter& counter)
    : scenario_(scenario), counter_(counter) {
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    const Point& point = scenario.points[id];
    if (!point.code) continue;
    searches_.emplace(id, Search{Selector(point, workspace.lookup())});
    symbols_.add(id, *point.code, workspace.lookup());
  }
}

std::vector<PointId> CodePoints::points_in(const Caller& caller) const {
  std::vector<PointId> points;
  for (const auto& [id, search] : searches_) {
    // The runner's own shell calls the C library too.
    if (!caller.command.empty() && search.selector.matches_program(caller)) points.push_back(id);
  }
  return points;
}

void CodePoints::on_ambiguity(PointId point, const Caller& caller, const std::set<std::string>& choices) {
  if (!counter_.is_armed(point) || !searches_.at(point).selector.matches_command(caller)) return;
  constexpr size_t kMostChoices = 20;
  Strings shown(choices.begin(), choices.end());
  shown.resize(std::min(shown.size(), kMostChoices));
  const Point& unclear = scenario_.points[point];
  throw std::runtime_error(cat("the point ", quote(unclear.name), " is ambiguous: ", unclear.selector, " fits ",
                               choices.size(), " places in ", base_name(proc::program_paths(caller.thread).front()),
                               "; write one of:\n  ", join(shown, "\n  ")));
}

std::optional<std::pair<PointId, const Location*>> CodePoints::choose(const Caller& caller,
                                                                      const AddressSpace::Site& site) {
  std::vector<PointId> fitting;
  for (const auto& [id, location] : site.points) {
    Search& search = searches_.at(id);
    if (!counter_.is_armed(id)) continue;
    if (counter_.admits(id, caller.pid) && search.selector.matches(caller)) {
      fitting.push_back(id);
    } else if (!search.turned_away) {
      search.turned_away = record_at(*location, caller);
    }
  }
  const std::optional<PointId> became = counter_.arrive(fitting, caller.pid);
  if (!became) return std::nullopt;
  return *std::ranges::find(site.points, *became, &std::pair<PointId, const Location*>::first);
}

void CodePoints::on_frame(PointId point, const Caller& caller, const Location& location,
                          const std::shared_ptr<Frame>& frame) {
  const auto arrival = std::make_shared<FrameArrival>(breakpoints_, frame);
  arrival->point = point;
  arrival->thread = caller.thread;
  arrival->seen = record_at(location, caller);
  frame->on_done = [this, arrival] {
    arrival->seen.result = "ok";
    scheduler_->done(*arrival, true);
  };
  frame->on_leaving = [this, arrival] { scheduler_->leave(*arrival); };
  frame->on_lost = [this, arrival] { scheduler_->lose(*arrival); };
  scheduler_->arrive(arrival);
}

void CodePoints::conclude(RunRecord& record) const {
  for (const auto& [id, search] : searches_) {
    PointRecord& point = record.points[id];
    if (point.matched) continue;
    if (search.turned_away) point.closest = {*search.turned_away};
    const SymbolIndex::Account account = symbols_.account_for(id);
    if (account.was_inlined || (!search.turned_away && point.fitting == 0)) point.detail = account.text;
    if (account.was_inlined && scenario_.points[id].optional)
      throw std::runtime_error(cat("the point ", quote(scenario_.points[id].name), " cannot be seen: ", account.text));
  }
}

}  // namespace miscue
