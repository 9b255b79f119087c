#include "runner/points/code_points.h"

#include "runner/trace/proc.h"

namespace miscue {
namespace {

class FrameArrival final : public Arrival {
 public:
  FrameArrival(Probes& probes, const std::shared_ptr<Frame>& frame) : probes_(probes), frame_(frame) {}

  bool start(const Inject& inject) override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return frame && probes_.start(*frame, inject);
  }
  bool resume() override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return frame && probes_.resume(*frame);
  }
  [[nodiscard]] bool is_asleep() const override {
    const std::shared_ptr<Frame> frame = frame_.lock();
    return !frame || frame->is_asleep();
  }

 private:
  Probes& probes_;
  /// The frame owns this, through its callbacks.
  std::weak_ptr<Frame> frame_;
};

Sighting sighting_at(const Spot& spot, const Actor& actor) {
  return {.pid = actor.pid,
          .process = std::string(actor.command),
          .thread = actor.thread == actor.pid ? "" : proc::thread_name(actor.thread),
          .call = spot.is_line() ? "line" : "function",
          .paths = {spot.label}};
}

}  // namespace

CodePoints::CodePoints(const Scenario& scenario, const Workspace& workspace, Tally& tally)
    : scenario_(scenario), tally_(tally) {
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    const Point& point = scenario.points[id];
    if (!point.code) continue;
    searches_.emplace(id, Search{Selector(point, workspace.lookup())});
    atlas_.add(id, *point.code, workspace.lookup());
  }
}

std::vector<PointId> CodePoints::points_in(const Actor& actor) const {
  std::vector<PointId> points;
  for (const auto& [id, search] : searches_) {
    // The runner's own shell calls the C library too.
    if (!actor.command.empty() && search.selector.matches_program(actor)) points.push_back(id);
  }
  return points;
}

void CodePoints::on_ambiguity(PointId point, const Actor& actor, const std::set<std::string>& choices) {
  if (!tally_.is_armed(point) || !searches_.at(point).selector.matches_command(actor)) return;
  constexpr size_t kMostChoices = 20;
  Strings shown(choices.begin(), choices.end());
  shown.resize(std::min(shown.size(), kMostChoices));
  const Point& unclear = scenario_.points[point];
  throw std::runtime_error(cat("the point ", quote(unclear.name), " is ambiguous: ", unclear.selector, " fits ",
                               choices.size(), " places in ", base_name(proc::program_paths(actor.thread).front()),
                               "; write one of:\n  ", join(shown, "\n  ")));
}

std::optional<std::pair<PointId, const Spot*>> CodePoints::choose(const Actor& actor, const AddressSpace::Site& site) {
  std::vector<PointId> fitting;
  for (const auto& [id, spot] : site.points) {
    Search& search = searches_.at(id);
    if (!tally_.is_armed(id)) continue;
    if (tally_.admits(id, actor.pid) && search.selector.matches(actor)) {
      fitting.push_back(id);
    } else if (!search.turned_away) {
      search.turned_away = sighting_at(*spot, actor);
    }
  }
  const std::optional<PointId> became = tally_.arrive(fitting, actor.pid);
  if (!became) return std::nullopt;
  return *std::ranges::find(site.points, *became, &std::pair<PointId, const Spot*>::first);
}

void CodePoints::on_frame(PointId point, const Actor& actor, const Spot& spot, const std::shared_ptr<Frame>& frame) {
  const auto arrival = std::make_shared<FrameArrival>(probes_, frame);
  arrival->point = point;
  arrival->thread = actor.thread;
  arrival->sighting = sighting_at(spot, actor);
  frame->on_done = [this, arrival] {
    arrival->sighting.result = "ok";
    director_->done(*arrival, true);
  };
  frame->on_leaving = [this, arrival] { director_->leave(*arrival); };
  frame->on_lost = [this, arrival] { director_->lose(*arrival); };
  director_->arrive(arrival);
}

void CodePoints::conclude(RunRecord& record) const {
  for (const auto& [id, search] : searches_) {
    PointRecord& point = record.points[id];
    if (point.matched) continue;
    if (search.turned_away) point.closest = {*search.turned_away};
    const Atlas::Account account = atlas_.account_for(id);
    if (account.was_inlined || (!search.turned_away && point.fitting == 0)) point.detail = account.text;
    if (account.was_inlined && scenario_.points[id].optional)
      throw std::runtime_error(cat("the point ", quote(scenario_.points[id].name), " cannot be seen: ", account.text));
  }
}

}  // namespace miscue
