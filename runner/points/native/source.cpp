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
    const auto* fault = inject.fault_of<CodeSelector>();
    return frame && breakpoints_.start(*frame, fault != nullptr ? &*fault->returns : nullptr, inject.signal);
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

OperationRecord record_in_machine_code(const Location& location, const Caller& caller) {
  OperationRecord seen = caller.record();
  seen.call = location.is_line() ? "line" : "function";
  seen.paths = {location.label};
  seen.data = location.source;
  return seen;
}

}  // namespace

NativeSource::NativeSource(PlaceSearches& searches, Project& project, StepLog* steps, const SourceContext& run)
    : searches_(searches), run_(run), symbols_(project), steps_(steps) {
  for (auto& [id, search] : searches_) {
    if (!search.query.may_be_in(Language::kNative)) continue;
    const auto* fault = search.point.fault_of<CodeSelector>();
    if (search.selector.kind == CodeSelector::Kind::kAwait || (fault != nullptr && !fault->returns))
      throw std::runtime_error(search.complaint(R"(is in native code, which has neither "await" nor "case")"));
    symbols_.add(search, run.lookup);
  }
  if (steps != nullptr && steps->request().has_native) listed_.emplace(project, *steps);
  if (listed_ || !symbols_.is_empty()) run_.tracer.use(breakpoints_);
}

std::string NativeSource::explain(const PlaceSearch& search, bool was_visited) const {
  const SymbolIndex::Account account = symbols_.account_for(search.id);
  if (account.was_inlined && search.point.optional)
    throw std::runtime_error(search.complaint("cannot be seen: " + account.text));
  return account.was_inlined || !was_visited ? account.text : "";
}

const FileHits& NativeSource::hits_in(PointId point, const proc::Mapping& mapping, bool is_program) {
  return point == listing_ ? listed_->hits(mapping) : symbols_.hits(point, mapping, is_program);
}

bool NativeSource::is_wanted(const AddressSpace::Stop& stop) const {
  return stop.first == listing_ ? steps_->is_wanted(listed_->place_of(*stop.second))
                                : run_.counter.is_armed(stop.first);
}

std::vector<PointId> NativeSource::points_in(const Caller& caller) const {
  const Strings programs = proc::program_paths(caller.thread);
  // The runner's own shell calls the C library too, and miscue itself stands in front of runtimes and of Go's tools.
  if (caller.command.empty() || programs.front() == read_link(proc::kOwnProgram)) return {};
  const bool is_runtime =
      std::ranges::any_of(programs, [](const std::string& path) { return language_run_by(path) != Language::kNative; });
  has_seen_runtime_ = has_seen_runtime_ || is_runtime;
  std::vector<PointId> points;
  for (const auto& [id, search] : searches_) {
    // A name that the project's own source defines does not mean one of the thousands inside a runtime.
    const bool is_elsewhere = is_runtime && search.query.file().empty() && !search.query.own_files().empty();
    if (search.query.may_be_in(Language::kNative) && !is_elsewhere && search.caller.matches_program(caller))
      points.push_back(id);
  }
  if (listed_ && !is_runtime) points.push_back(listing_);
  return points;
}

void NativeSource::on_ambiguity(PointId point, const Caller& caller, const std::set<std::string>& choices) {
  const PlaceSearch& search = searches_.at(point);
  if (!run_.counter.is_armed(point) || !search.caller.matches_command(caller)) return;
  // About one screen.
  constexpr size_t kMostChoices = 20;
  Strings shown(choices.begin(), choices.end());
  shown.resize(std::min(shown.size(), kMostChoices));
  throw std::runtime_error(search.complaint(
      cat("is ambiguous: ", flow(write_point(search.point, run_.points)), " fits ", choices.size(), " places in ",
          base_name(proc::program_paths(caller.thread).front()), "; write one of:\n  ", join(shown, "\n  "))));
}

std::optional<AddressSpace::Stop> NativeSource::choose(const Caller& caller, const AddressSpace::Site& site) {
  std::vector<PointId> fitting;
  std::optional<size_t> step;
  for (const AddressSpace::Stop& stop : site.points) {
    if (stop.first == listing_) {
      if (is_wanted(stop)) step = steps_->add(std::array{listed_->place_of(*stop.second)}, caller.record(), false);
    } else if (searches_.at(stop.first).admits(caller, [&] { return record_in_machine_code(*stop.second, caller); })) {
      fitting.push_back(stop.first);
    }
  }
  const std::optional<PointId> became = run_.count(fitting, caller.actor());
  if (step && !became && steps_->takes_turns(*step)) {
    held_step_ = *step;
    return site.points.back();
  }
  if (step) steps_->pass(*step);
  if (!became) return std::nullopt;
  return *std::ranges::find(site.points, *became, &AddressSpace::Stop::first);
}

void NativeSource::on_frame(PointId point, const Caller& caller, const Location& location,
                            const std::shared_ptr<Frame>& frame) {
  if (point == listing_) {
    frame->on_lost = [] {};
    const std::weak_ptr<Frame> held = frame;
    return steps_->hold(held_step_,
                        {[held] { return !held.expired(); }, [this, held](int) { breakpoints_.pass(*held.lock()); }});
  }
  const auto arrival = std::make_shared<FrameArrival>(breakpoints_, frame);
  arrival->point = point;
  arrival->operation = record_in_machine_code(location, caller);
  frame->on_done = [this, arrival] {
    arrival->operation.result = "ok";
    run_.scheduler.done(*arrival, true);
  };
  frame->on_leaving = [this, arrival] { run_.scheduler.leave(*arrival); };
  frame->on_lost = [this, arrival] { run_.scheduler.lose(*arrival); };
  run_.scheduler.arrive(arrival);
}

}  // namespace miscue
