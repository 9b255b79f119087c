#include "runner/points/system_points.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace miscue {
namespace {

constexpr size_t kMostClosest = 3;
/// Comparing names is slow, and in a long order it is the first armed points that a call may have been meant for.
constexpr size_t kMostCompared = 32;

class CallArrival final : public Arrival {
 public:
  CallArrival(const std::shared_ptr<Call>& call, const Shape& shape) : call_(call), shape_(shape) {}

  bool start(const Inject& inject) override {
    const std::shared_ptr<Call> call = call_.lock();
    return call && call->start(shape_, inject);
  }
  bool resume() override {
    const std::shared_ptr<Call> call = call_.lock();
    return call && call->resume();
  }
  [[nodiscard]] bool is_asleep() const override {
    const std::shared_ptr<Call> call = call_.lock();
    return !call || call->is_asleep();
  }

 private:
  /// The call owns this, through its callbacks.
  std::weak_ptr<Call> call_;
  const Shape& shape_;
};

}  // namespace

SystemPoints::SystemPoints(const Scenario& scenario, const Workspace& workspace, Tally& tally)
    : scenario_(scenario), workspace_(workspace), tally_(tally) {
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    if (scenario.points[id].is_system_call()) searches_.push_back({id, {scenario.points[id], workspace.lookup()}});
  }
}

Interest SystemPoints::interest() const {
  Interest interest;
  for (const Search& search : searches_) search.selector.add_to(interest);
  return interest;
}

bool SystemPoints::is_looking() const {
  // A point that asks for a result may be armed again.
  return std::ranges::any_of(searches_, [this](const Search& search) {
    return tally_.is_armed(search.point) || scenario_.points[search.point].result;
  });
}

bool SystemPoints::needs_name_of(const Operation& open) const {
  return std::ranges::any_of(searches_, [&](const Search& search) {
    return tally_.is_armed(search.point) && search.selector.needs_name_of(open);
  });
}

void SystemPoints::on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) {
  const Actor& actor = meanings.front().actor();
  std::vector<PointId> fitting;
  std::vector<const Operation*> as;
  const bool may_be_close = is_news(meanings.front());
  size_t compared = 0;
  for (Search& search : searches_) {
    if (!tally_.is_armed(search.point)) continue;
    const auto fits = [&](const Operation& one) {
      return search.selector.matches(one) && one.is_the_programs(workspace_.state().path());
    };
    const auto match = tally_.admits(search.point, actor.pid) ? std::ranges::find_if(meanings, fits) : meanings.end();
    if (match != meanings.end()) {
      fitting.push_back(search.point);
      as.push_back(&*match);
    }
    if (!may_be_close || (scenario_.points[search.point].every && tally_.count(search.point) > 0)) continue;
    if (++compared > kMostCompared) {
      search.was_passed_over = true;
    } else {
      consider_as_close(search, match != meanings.end() ? *match : meanings.front());
    }
  }
  if (fitting.empty()) return;

  const std::optional<PointId> became = tally_.arrive(fitting, actor.pid);
  if (!became) {
    // Followed all the same: its result may count, and if the kernel restarts it, it must not count twice.
    call->on_done = [this, fitting](int64_t result) { tally_.settle(fitting, std::nullopt, error_of(result)); };
    return;
  }
  const Operation& operation = *as[std::ranges::find(fitting, *became) - fitting.begin()];
  const auto arrival = std::make_shared<CallArrival>(call, operation.shape());
  arrival->point = *became;
  arrival->thread = actor.thread;
  arrival->sighting = std::ranges::find(searches_, *became, &Search::point)->selector.sighting_of(operation);
  call->on_done = [this, arrival, fitting, family = operation.family()](int64_t result) {
    arrival->sighting.result = describe_result(family, result);
    director_->done(*arrival, tally_.settle(fitting, arrival->point, error_of(result)));
  };
  call->on_leaving = [this, arrival] { director_->leave(*arrival); };
  call->on_lost = [this, arrival] { director_->lose(*arrival); };
  director_->arrive(arrival);
}

bool SystemPoints::is_news(const Operation& operation) {
  constexpr size_t kMostRemembered = 4096;
  if (operation.given_paths().empty()) return true;
  if (seen_.size() == kMostRemembered) seen_.clear();
  const Actor& actor = operation.actor();
  const bool writes = operation.opens_for(OpenMode::kWrite);
  return seen_
      .insert(boost::hash_value(
          std::tie(operation.given_paths(), operation.raw().number, writes, actor.pid, actor.command)))
      .second;
}

void SystemPoints::consider_as_close(Search& search, const Operation& operation) const {
  std::vector<Candidate>& closest = search.closest;
  const int likeness = search.selector.likeness(operation);
  if (likeness <= (closest.size() == kMostClosest ? closest.back().likeness : 0)) return;
  if (!operation.is_the_programs(workspace_.state().path())) return;
  Sighting sighting = search.selector.sighting_of(operation);
  const auto same_again = [&sighting](Candidate known) {
    known.sighting.pid = sighting.pid;
    return known.sighting == sighting;
  };
  if (std::ranges::any_of(closest, same_again)) return;
  closest.insert(std::ranges::upper_bound(closest, likeness, std::greater(), &Candidate::likeness),
                 {likeness, std::move(sighting)});
  closest.resize(std::min(closest.size(), kMostClosest));
}

void SystemPoints::conclude(RunRecord& record) const {
  for (const Search& search : searches_) {
    PointRecord& point = record.points[search.point];
    if (point.matched) continue;
    for (const Candidate& candidate : search.closest) point.closest.push_back(candidate.sighting);
    if (search.was_passed_over)
      point.detail =
          cat("a closer operation may have come: each is compared with the first ", kMostCompared, " points that wait");
  }
}

}  // namespace miscue
