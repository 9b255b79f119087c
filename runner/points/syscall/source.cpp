#include "runner/points/syscall/source.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace miscue {
namespace {

constexpr size_t kMostClosest = 3;
/// Comparing names is slow, and in a long order it is the first armed points that a call may have been meant for.
constexpr size_t kMostCompared = 32;

class CallArrival final : public Arrival {
 public:
  CallArrival(const std::shared_ptr<Call>& call, const SyscallSpec& spec) : call_(call), spec_(spec) {}

  bool start(const Inject& inject) override {
    const std::shared_ptr<Call> call = call_.lock();
    return call && call->start(spec_, inject);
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
  const SyscallSpec& spec_;
};

}  // namespace

SystemPoints::SystemPoints(const Scenario& scenario, const Workspace& workspace, MatchCounter& counter)
    : scenario_(scenario), workspace_(workspace), counter_(counter) {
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
    return counter_.is_armed(search.point) || scenario_.points[search.point].result;
  });
}

bool SystemPoints::needs_name_of(const Operation& open) const {
  return std::ranges::any_of(searches_, [&](const Search& search) {
    return counter_.is_armed(search.point) && search.selector.needs_name_of(open);
  });
}

void SystemPoints::on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) {
  const Caller& caller = meanings.front().caller();
  std::vector<PointId> fitting;
  std::vector<const Operation*> as;
  const bool may_be_close = is_news(meanings.front());
  size_t compared = 0;
  for (Search& search : searches_) {
    if (!counter_.is_armed(search.point)) continue;
    const auto fits = [&](const Operation& one) {
      return search.selector.matches(one) && one.is_the_programs(workspace_.state().path());
    };
    const auto match =
        counter_.admits(search.point, caller.pid) ? std::ranges::find_if(meanings, fits) : meanings.end();
    if (match != meanings.end()) {
      fitting.push_back(search.point);
      as.push_back(&*match);
    }
    if (!may_be_close || (scenario_.points[search.point].every && counter_.count(search.point) > 0)) continue;
    if (++compared > kMostCompared) {
      search.was_passed_over = true;
    } else {
      consider_as_close(search, match != meanings.end() ? *match : meanings.front());
    }
  }
  if (fitting.empty()) return;

  const std::optional<PointId> became = counter_.arrive(fitting, caller.pid);
  if (!became) {
    // Followed all the same: its result may count, and if the kernel restarts it, it must not count twice.
    call->on_done = [this, fitting](int64_t result) { counter_.settle(fitting, std::nullopt, error_of(result)); };
    return;
  }
  const Operation& operation = *as[std::ranges::find(fitting, *became) - fitting.begin()];
  const auto arrival = std::make_shared<CallArrival>(call, operation.spec());
  arrival->point = *became;
  arrival->thread = caller.thread;
  arrival->seen = std::ranges::find(searches_, *became, &Search::point)->selector.record_of(operation);
  call->on_done = [this, arrival, fitting, family = operation.family()](int64_t result) {
    arrival->seen.result = describe_result(family, result);
    scheduler_->done(*arrival, counter_.settle(fitting, arrival->point, error_of(result)));
  };
  call->on_leaving = [this, arrival] { scheduler_->leave(*arrival); };
  call->on_lost = [this, arrival] { scheduler_->lose(*arrival); };
  scheduler_->arrive(arrival);
}

bool SystemPoints::is_news(const Operation& operation) {
  constexpr size_t kMostRemembered = 4096;
  if (operation.given_paths().empty()) return true;
  if (seen_.size() == kMostRemembered) seen_.clear();
  const Caller& caller = operation.caller();
  const bool writes = operation.opens_for(OpenMode::kWrite);
  return seen_
      .insert(boost::hash_value(
          std::tie(operation.given_paths(), operation.raw().number, writes, caller.pid, caller.command)))
      .second;
}

void SystemPoints::consider_as_close(Search& search, const Operation& operation) const {
  std::vector<Candidate>& closest = search.closest;
  const int likeness = search.selector.likeness(operation);
  if (likeness <= (closest.size() == kMostClosest ? closest.back().likeness : 0)) return;
  if (!operation.is_the_programs(workspace_.state().path())) return;
  OperationRecord seen = search.selector.record_of(operation);
  const auto same_again = [&seen](Candidate known) {
    known.seen.pid = seen.pid;
    return known.seen == seen;
  };
  if (std::ranges::any_of(closest, same_again)) return;
  closest.insert(std::ranges::upper_bound(closest, likeness, std::greater(), &Candidate::likeness),
                 {likeness, std::move(seen)});
  closest.resize(std::min(closest.size(), kMostClosest));
}

void SystemPoints::conclude(RunRecord& record) const {
  for (const Search& search : searches_) {
    PointRecord& point = record.points[search.point];
    if (point.matched) continue;
    for (const Candidate& candidate : search.closest) point.closest.push_back(candidate.seen);
    if (search.was_passed_over)
      point.detail =
          cat("a closer operation may have come: each is compared with the first ", kMostCompared, " points that wait");
  }
}

}  // namespace miscue
