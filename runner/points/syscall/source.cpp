#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <unordered_set>

#include "runner/log/log.h"
#include "runner/points/syscall/matcher.h"

namespace miscue {
namespace {

/// More would bury the likeliest one in a report.
constexpr size_t kMostClosest = 3;
/// Comparing names is slow, and in a long order it is the first armed points that a call may have been meant for.
constexpr size_t kMostCompared = 32;

class CallArrival final : public Arrival {
 public:
  CallArrival(const std::shared_ptr<Call>& call, const SyscallSpec& spec) : call_(call), spec_(spec) {}

  bool start(const Inject& inject) override {
    const std::shared_ptr<Call> call = call_.lock();
    const auto* given = inject.fault_of<SyscallSelector>();
    const SyscallSelector::Fault fault = given != nullptr ? *given : SyscallSelector::Fault();
    return call && call->start(spec_, {fault.error, fault.most_bytes, inject.signal});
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

/// Finds the scenario's points among the system calls of the run.
class SyscallSource final : public PointSource, CallListener {
 public:
  SyscallSource(Selection<SyscallSelector> points, const SourceContext& run) : points_(std::move(points)), run_(run) {}

  void arm() override {
    for (const auto& point : points_) searches_.push_back({point.id, {point, run_}});
    if (!points_.empty() || run_.trace != nullptr) run_.tracer.listen(*this);
  }

  void conclude(RunRecord& record) const override {
    for (const Search& search : searches_) {
      PointRecord& point = record.points[search.point];
      if (point.matched) continue;
      for (const Candidate& candidate : search.closest) point.closest.push_back(candidate.seen);
      if (search.was_passed_over)
        point.detail = cat("a closer operation may have come: each is compared with the first ", kMostCompared,
                           " points that wait");
    }
  }

 private:
  [[nodiscard]] Interest interest() const override {
    Interest interest;
    for (const Search& search : searches_) search.matcher.add_to(interest);
    for (size_t family = 0; run_.trace != nullptr && family < family_names().size(); ++family)
      interest.families.insert(static_cast<Family>(family));
    return interest;
  }

  [[nodiscard]] bool is_looking() const override {
    // A point that asks for a result may be armed again.
    return run_.trace != nullptr || std::ranges::any_of(searches_, [this](const Search& search) {
             return run_.counter.is_armed(search.point) || run_.points[search.point].result();
           });
  }

  void on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) override {
    if (run_.trace == nullptr) return match(meanings, call);
    // Listed first, since matching may let the call run.
    const auto note_end = list_call(meanings, run_.state.path(), *run_.trace);
    match(meanings, call);
    if (!note_end) return;
    call->on_done = [note_end, then = std::move(call->on_done)](int64_t result) {
      note_end(result);
      if (then) then(result);
    };
  }

  [[nodiscard]] bool needs_name_of(const Operation& open) const override {
    return run_.trace != nullptr || std::ranges::any_of(searches_, [&](const Search& search) {
             return run_.counter.is_armed(search.point) && search.matcher.needs_name_of(open);
           });
  }

  struct Candidate {
    int likeness;
    OperationRecord seen;
  };
  struct Search {
    PointId point;
    SyscallMatcher matcher;
    /// The best first.
    std::vector<Candidate> closest;
    bool was_passed_over = false;
  };

  void match(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) {
    std::vector<PointId> fitting;
    std::vector<const Operation*> as;
    const bool may_be_close = is_news(meanings.front());
    size_t compared = 0;
    for (Search& search : searches_) {
      if (!run_.counter.is_armed(search.point)) continue;
      const auto fits = [&](const Operation& one) {
        return search.matcher.mismatch(one) == nullptr && one.is_the_programs(run_.state.path());
      };
      const auto found = std::ranges::find_if(meanings, fits);
      if (found != meanings.end()) {
        fitting.push_back(search.point);
        as.push_back(&*found);
      } else if (log::is_debugging()) {
        explain(search, meanings.front());
      }
      if (!may_be_close || (run_.points[search.point].every && run_.counter.count(search.point) > 0)) continue;
      if (++compared > kMostCompared) {
        search.was_passed_over = true;
      } else {
        consider_as_close(search, found != meanings.end() ? *found : meanings.front());
      }
    }
    if (fitting.empty()) return;

    const std::optional<PointId> became = run_.count(fitting, meanings.front().caller().actor());
    if (!became) {
      // Followed all the same: its result may count, and if the kernel restarts it, it must not count twice.
      call->on_done = [this, fitting](int64_t result) { run_.counter.settle(fitting, std::nullopt, error_of(result)); };
      return;
    }
    const Operation& operation = *as[std::ranges::find(fitting, *became) - fitting.begin()];
    const auto arrival = std::make_shared<CallArrival>(call, operation.spec());
    arrival->point = *became;
    arrival->operation = std::ranges::find(searches_, *became, &Search::point)->matcher.record_of(operation);
    call->on_done = [this, arrival, fitting, family = operation.family()](int64_t result) {
      arrival->operation.result = describe_result(family, result);
      run_.scheduler.done(*arrival, run_.counter.settle(fitting, arrival->point, error_of(result)));
    };
    call->on_leaving = [this, arrival] { run_.scheduler.leave(*arrival); };
    call->on_lost = [this, arrival] { run_.scheduler.lose(*arrival); };
    run_.scheduler.arrive(arrival);
  }

  // What every program reads as it starts would drown the rest, so only what is like the point is told.
  void explain(const Search& search, const Operation& operation) const {
    const char* key = search.matcher.mismatch(operation);
    if (key != nullptr && search.matcher.likeness(operation) > 0 && operation.is_the_programs(run_.state.path()))
      run_.explain_miss(search.point, search.matcher.record_of(operation), key);
  }

  /// Whether a path was given that this process has not lately made this call with.
  bool is_news(const Operation& operation) {
    // Enough for the files of a loop. Forgetting them costs only a comparison each.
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

  void consider_as_close(Search& search, const Operation& operation) const {
    std::vector<Candidate>& closest = search.closest;
    const int likeness = search.matcher.likeness(operation);
    if (likeness <= (closest.size() == kMostClosest ? closest.back().likeness : 0)) return;
    if (!operation.is_the_programs(run_.state.path())) return;
    OperationRecord seen = search.matcher.record_of(operation);
    const auto same_again = [&seen](Candidate known) {
      known.seen.actor = seen.actor;
      return known.seen == seen;
    };
    if (std::ranges::any_of(closest, same_again)) return;
    closest.insert(std::ranges::upper_bound(closest, likeness, std::greater(), &Candidate::likeness),
                   {likeness, std::move(seen)});
    closest.resize(std::min(closest.size(), kMostClosest));
  }

  Selection<SyscallSelector> points_;
  const SourceContext& run_;
  std::vector<Search> searches_;
  std::unordered_set<size_t> seen_;
};

}  // namespace

void SyscallSelector::add_sources(const Selection<SyscallSelector>& points, const SourceContext& run,
                                  PointSources& sources) {
  sources.push_back(std::make_unique<SyscallSource>(points, run));
}

}  // namespace miscue
